"""A few hundred bytes for each article, which tell whether it copies another or is a version of it."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.kernels.threads import even_ranges, map_threads, thread_count
from ldatransforms.reprints.pages import PAGE, pages
from ldatransforms.reprints.ring import copied
from ldatransforms.reprints.sketches import FINGERPRINT, UNDATED, sketch_articles
from ldatransforms.text.articles import DRAFT_HEADLINE
from ldatransforms.text.headlines import article_headlines
from ldatransforms.text.sentences import read_sentences, word_kinds
from ldatransforms.text.titles import NOT_LETTERS
from ldatransforms.text.tokens import Tokens

_RECORDS = {"_nt_fingerprint": FINGERPRINT, "_nt_version": PAGE}
FINGERPRINT_COLUMNS = pa.schema([(name, pa.binary(dtype.itemsize)) for name, dtype in _RECORDS.items()])
# Normalising is slow. It changes no letter of a headline that has only ASCII, Chinese and these marks.
_UNUSUAL = r"[^\x00-\x7f一-鿿·–—‘’“”…、。《》「」『』【】！（），：；？\x{3000}]"


def fingerprint_columns(batch: pa.RecordBatch, tokens: Tokens) -> dict[str, pa.Array]:
    """The `FINGERPRINT_COLUMNS`, for a batch with the columns of `article_schema`."""
    hashes, kinds = _headline_hashes(batch), word_kinds(tokens.spellings)
    prints = np.zeros(len(tokens), FINGERPRINT)
    _fill(prints, batch, tokens, kinds, hashes)
    return {
        field.name: pa.Array.from_buffers(field.type, len(tokens), [None, pa.py_buffer(records)])
        for field, records in zip(
            FINGERPRINT_COLUMNS, (prints, pages(batch, tokens, kinds, hashes, prints)), strict=True
        )
    }


def fingerprints(batch: pa.RecordBatch, tokens: Tokens, threads: int | None = 1) -> np.ndarray:
    """A `FINGERPRINT` for each article. `batch` needs `published`, and a headline or title."""
    records, kinds = np.zeros(len(tokens), FINGERPRINT), word_kinds(tokens.spellings)

    def fill(bounds: tuple[int, int]) -> None:
        rows = slice(*bounds)
        _fill(records[rows], batch[rows], tokens.cut(*bounds), kinds, _headline_hashes(batch[rows]))

    map_threads(fill, even_ranges(tokens.offsets, thread_count(threads)), threads)
    return records


def stored_fingerprints(batch: pa.RecordBatch) -> list[np.ndarray]:
    """The `FINGERPRINT`s and the `PAGE`s that `fingerprint_columns` put in `batch`."""
    found = []
    for name, dtype in _RECORDS.items():
        column = batch[name]
        records = np.frombuffer(column.buffers()[1] or b"", dtype, column.offset + len(column))
        found.append(copied(records[column.offset :]))
    return found


def _fill(
    records: np.ndarray, batch: pa.RecordBatch, tokens: Tokens, kinds: np.ndarray, hashes: np.ndarray
) -> None:
    records["headline"] = hashes
    records["time"] = batch["published"].cast(pa.int64()).fill_null(UNDATED).to_numpy()
    sketch_articles(tokens, kinds, read_sentences(tokens, kinds), records)


def _headline_hashes(batch: pa.RecordBatch) -> np.ndarray:
    """A hash of each headline's letters and digits, whatever their case and width."""
    known = [name for name in ("headline", DRAFT_HEADLINE) if name in batch.schema.names]
    headlines = batch[known[0]] if known else article_headlines(batch)
    rows = np.flatnonzero(pc.match_substring_regex(headlines, _UNUSUAL))
    hashes = _letter_hashes(headlines, pc.ascii_lower)
    hashes[rows] = _letter_hashes(pc.utf8_normalize(headlines.take(rows), "NFKC"), pc.utf8_lower)
    return hashes


def _letter_hashes(lines: pa.StringArray, lower: Callable[[pa.Array], pa.Array]) -> np.ndarray:
    return hash_strings(lower(pc.replace_substring_regex(lines, f"[{NOT_LETTERS}]+", "")))
