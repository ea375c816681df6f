import pytest

from ldatransforms.results.search import texts


@pytest.fixture(autouse=True)
def text_cache(tmp_path_factory, monkeypatch):
    """The folder that holds the copies of results' text, kept out of the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(texts, "cache_folder", lambda: folder / "tables")
    return folder / "texts"
