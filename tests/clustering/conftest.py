import tempfile

import pytest

from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState


@pytest.fixture
def new_state(tmp_path):
    """Makes states, fresh or restored, each with a scratch folder of its own, and closes them."""
    made = []

    def make(settings=None, snapshot=None, changes=(), **options):
        scratch = tempfile.mkdtemp(dir=tmp_path)
        made.append(
            ClusterState.restore(settings or ClusterSettings(), scratch, snapshot or {}, changes, **options)
        )
        return made[-1]

    yield make
    for state in made:
        state.close()
