"""The result of a search for K."""

from typing import NamedTuple

import pyarrow as pa

from ldatransforms.lda.counts import TopicCounts


class Choice(NamedTuple):
    """The chosen K, and the score of each K that was tried. `counts` is set if the search also fitted it."""

    topics: int
    measure: str
    scores: dict[int, float]
    counts: TopicCounts | None = None

    def curve(self, method: str) -> pa.Table:
        """The table that is saved as `k_curve.parquet`: a row for each K that was tried."""
        tried = sorted(self.scores)
        return pa.table(
            {
                "topics": pa.array(tried, pa.int32()),
                "score": pa.array([self.scores[topics] for topics in tried], pa.float64()),
                "chosen": [topics == self.topics for topics in tried],
                "method": [method] * len(tried),
                "measure": [self.measure] * len(tried),
            }
        )
