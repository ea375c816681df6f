"""What the clusterer needs to know of each article. This part is stateless, so it runs shard by shard."""

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.online.records import TERM, Articles
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.terms import hybrid_terms, vsm_terms
from ldatransforms.lda.model import TopicModel
from ldatransforms.reprints.fingerprints import FINGERPRINT_COLUMNS
from ldatransforms.text.tokens import Tokens, offsets_of

_TERMS = "_nt_terms"
CLUSTER_INPUTS = ["key", "published", "topic_mixture", _TERMS, *FINGERPRINT_COLUMNS.names]

_MICROSECONDS_A_DAY = 86_400e6


def cluster_features(
    batch: pa.RecordBatch, model: TopicModel, settings: ClusterSettings
) -> dict[str, pa.Array]:
    """The working column that `step` needs, for a batch that has token columns."""
    if settings.method == "lda-js":
        offsets, terms = np.zeros(len(batch) + 1, np.int64), np.empty(0, TERM)
    elif settings.method == "vsm":
        offsets, terms = vsm_terms(Tokens.from_batch(batch), model.vocabulary)
    else:
        offsets, terms = hybrid_terms(Tokens.from_batch(batch), settings.weights)
    buffers = [None, pa.py_buffer(offsets * TERM.itemsize), pa.py_buffer(terms.view(np.uint8))]
    return {_TERMS: pa.Array.from_buffers(pa.large_binary(), len(batch), buffers)}


def topic_count(batch: pa.RecordBatch) -> int:
    """The length of the longest mixture."""
    return int(_mixture_lengths(batch).max(initial=0))


def read_articles(batch: pa.RecordBatch, topics: int) -> Articles:
    """A batch with `CLUSTER_INPUTS` as arrays. Mixtures from a model with fewer topics are padded."""
    column = batch[_TERMS]
    _, offset_bytes, data = column.buffers()
    bounds = np.frombuffer(offset_bytes or bytes(8), np.int64)[
        column.offset : column.offset + len(column) + 1
    ]
    terms = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]].copy().view(TERM)
    times = batch["published"].cast(pa.int64()).to_numpy(zero_copy_only=False) / _MICROSECONDS_A_DAY
    mixtures = np.zeros((len(batch), topics), np.float32)
    mixtures[np.arange(topics) < _mixture_lengths(batch)[:, None]] = (
        batch["topic_mixture"].flatten().to_numpy()
    )
    return Articles(offsets_of(np.diff(bounds) // TERM.itemsize), terms, times, mixtures)


def _mixture_lengths(batch: pa.RecordBatch) -> np.ndarray:
    return batch["topic_mixture"].value_lengths().fill_null(0).to_numpy()
