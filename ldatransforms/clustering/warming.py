"""`python -m ldatransforms.clustering.warming` compiles a revision's kernels into the cache."""

from contextlib import closing

import numpy as np

from ldatransforms.clustering.records import ARTICLE, FULL, FULL_BYTE, TERM, Articles
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import add_articles
from ldatransforms.kernels.llvm import LANES
from ldatransforms.store.temporary import temporary_folder


def warm_up() -> None:
    """Cluster two articles of one word each."""
    rows, terms = np.zeros(2, ARTICLE), np.array([(1, FULL, FULL_BYTE, FULL_BYTE)], TERM)
    rows["words"], rows["original"], rows["previous"] = 1, -1, -1
    with temporary_folder() as scratch, closing(ClusterState(ClusterSettings(), scratch)) as state:
        add_articles(state.tables, Articles(rows, terms, np.zeros((2, LANES), np.uint16)))
        revise(state, 1)


if __name__ == "__main__":
    warm_up()
