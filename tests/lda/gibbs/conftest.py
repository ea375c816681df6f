import pytest

from ldatransforms.lda.gibbs import sampler


@pytest.fixture(params=["dense", "sparse"])
def either_sampler(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr(sampler, "MOST_DENSE_TOPICS", 0)
