"""A few hundred bytes for each article, from which `matching` tells whether it copies another."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.reprints.sketches import FINGERPRINT, UNDATED, sketch_articles
from ldatransforms.text.articles import DRAFT_HEADLINE
from ldatransforms.text.headlines import article_headlines
from ldatransforms.text.sentences import read_sentences, word_kinds
from ldatransforms.text.titles import NOT_LETTERS
from ldatransforms.text.tokens import Tokens

_COLUMN = "_nt_fingerprint"
FINGERPRINT_COLUMNS = pa.schema([(_COLUMN, pa.binary(FINGERPRINT.itemsize))])


def fingerprint_columns(batch: pa.RecordBatch | pa.Table, tokens: Tokens) -> dict[str, pa.Array]:
    """The `FINGERPRINT_COLUMNS`. `batch` needs `published`, and `DRAFT_HEADLINE` or `title` and `text`."""
    buffers = [None, pa.py_buffer(fingerprints(batch, tokens))]
    return {_COLUMN: pa.Array.from_buffers(FINGERPRINT_COLUMNS[0].type, len(tokens), buffers)}


def fingerprints(batch: pa.RecordBatch | pa.Table, tokens: Tokens) -> np.ndarray:
    """A `FINGERPRINT` record for each article."""
    records = np.zeros(len(tokens), FINGERPRINT)
    headlines = batch[DRAFT_HEADLINE] if DRAFT_HEADLINE in batch.schema.names else article_headlines(batch)
    letters = pc.replace_substring_regex(pc.utf8_normalize(headlines, "NFKC"), f"[{NOT_LETTERS}]+", "")
    records["headline"] = hash_strings(_whole(pc.utf8_lower(letters)))
    records["time"] = batch["published"].cast(pa.int64()).fill_null(UNDATED).to_numpy()
    kinds = word_kinds(tokens.words)
    sketch_articles(tokens, kinds, read_sentences(tokens, kinds), records)
    return records


def stored_fingerprints(batch: pa.RecordBatch | pa.Table) -> np.ndarray:
    """The records that `fingerprint_columns` put in `batch`."""
    column = _whole(batch[_COLUMN])
    records = np.frombuffer(column.buffers()[1] or b"", FINGERPRINT, column.offset + len(column))
    return records[column.offset :].copy()


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
