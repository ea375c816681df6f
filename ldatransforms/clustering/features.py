"""What the clusterer needs to know of each article. This part is stateless, so it runs shard by shard."""

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.compiling import kernel_entry
from ldatransforms.clustering.records import ARTICLE, FULL, GRAM, KIND_SHIFT, TERM, Articles
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.terms import hybrid_terms, vsm_terms
from ldatransforms.kernels.simd import padded
from ldatransforms.lda.model import TopicModel
from ldatransforms.reprints.fingerprints import FINGERPRINT_COLUMNS
from ldatransforms.text.tokens import Tokens

TERMS_COLUMN, HAS_TERMS = "_nt_terms", "_nt_has_terms"
ARTICLE_INPUTS = ["published", "topic_mixture", TERMS_COLUMN]
REPRINT_INPUTS = ["key", *FINGERPRINT_COLUMNS.names]
CLUSTER_INPUTS = [*REPRINT_INPUTS, *ARTICLE_INPUTS]

_MICROSECONDS_A_DAY = 86_400e6


def cluster_features(
    batch: pa.RecordBatch, model: TopicModel, settings: ClusterSettings
) -> dict[str, pa.Array]:
    """The working columns that the clusterer needs, for a batch that has token columns."""
    if settings.method == "lda-js":
        offsets, terms = np.zeros(len(batch) + 1, np.int64), np.empty(0, TERM)
    elif settings.method == "vsm":
        offsets, terms = vsm_terms(Tokens.from_batch(batch), model.vocabulary)
    else:
        offsets, terms = hybrid_terms(Tokens.from_batch(batch))
    buffers = [None, pa.py_buffer(offsets * TERM.itemsize), pa.py_buffer(terms.view(np.uint8))]
    column = pa.Array.from_buffers(pa.large_binary(), len(batch), buffers)
    return {TERMS_COLUMN: column, HAS_TERMS: pa.array(np.diff(offsets) > 0)}


def read_articles(batch: pa.RecordBatch, originals: np.ndarray) -> Articles:
    """A batch with `ARTICLE_INPUTS` as arrays.

    `originals` has the number of each reprint's original, and -1 for the others. A reprint follows its
    original, so its terms and its mixture are left out.
    """
    is_original = originals < 0
    column = batch[TERMS_COLUMN] if is_original.all() else batch[TERMS_COLUMN].filter(is_original)
    _, offset_bytes, data = column.buffers()
    bounds = np.frombuffer(offset_bytes or bytes(8), np.int64)[
        column.offset : column.offset + len(column) + 1
    ]
    terms = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]].view(TERM)
    offsets = (bounds - bounds[0]) // TERM.itemsize

    rows = np.zeros(len(batch), ARTICLE)
    rows["time"] = batch["published"].cast(pa.int64()).to_numpy(zero_copy_only=False) / _MICROSECONDS_A_DAY
    rows["original"], rows["previous"], rows["distance"] = originals, -1, np.nan
    terms.flags.writeable = False  # numba compiles a kernel again for an array that is writable
    _place_terms(terms, offsets, np.flatnonzero(is_original), rows)

    shares = batch["topic_mixture"].filter(is_original)
    lengths = np.zeros(len(batch), np.int64)
    lengths[is_original] = shares.value_lengths().fill_null(0).to_numpy()
    mixtures = np.zeros((len(batch), padded(int(lengths.max(initial=1)))), np.uint16)
    mixtures[np.arange(mixtures.shape[1]) < lengths[:, None]] = np.rint(shares.flatten().to_numpy() * FULL)
    return Articles(rows, terms, mixtures)


@kernel_entry
def _place_terms(terms: np.ndarray, offsets: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    """Note in each of `rows[places]` where its terms start, and how many are words and how many grams."""
    for at in range(len(places)):
        row, start, stop = rows[places[at]], offsets[at], offsets[at + 1]
        while stop > start and terms[stop - 1].hash >> KIND_SHIFT == GRAM:
            stop -= 1
        row.start, row.words, row.grams = start, stop - start, offsets[at + 1] - stop
