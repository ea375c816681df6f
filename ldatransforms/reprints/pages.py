"""What is kept of each article to recognise its later versions. A change needs a new format in `index`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.publishers import publishers
from ldatransforms.kernels.hashing import hash_strings, utf8_buffers
from ldatransforms.kernels.jit import kernel
from ldatransforms.text.sentences import FIGURE
from ldatransforms.text.tokens import Tokens

SLOTS, FIGURES, SUBJECTS = 32, 8, 6
# The lengths in bytes of the beginnings that are hashed. Each is about 1.4 times the one before.
OPENINGS = np.round(8 * 1.4 ** np.arange(16)).astype(np.int64)
_FACTOR = 0x9E3779B97F4A7C15
# Modulo 2 ** 64, byte i weighs _FACTOR ** -i, and the sum of n bytes is scaled by _FACTOR ** n.
_WEIGHTS = np.uint64(pow(_FACTOR, -1, 2**64)) ** np.arange(OPENINGS[-1], dtype=np.uint64)
_SCALES = np.uint64(_FACTOR) ** OPENINGS.astype(np.uint64)

# A hash of 0 stands for a missing value.
PAGE = np.dtype(
    [
        ("url", "<u8"),
        ("id", "<u8"),
        ("headline", "<u8"),
        ("title_words", "<u8"),  # a bit for each word of the title that is no figure
        ("time", "<i8"),
        ("publisher", "<u4"),
        ("length", "<i4"),  # of the title and the text, in bytes
        ("figures", "<u4", FIGURES),  # this and the next two are the first entries of the fingerprint's
        ("subjects", "<u2", SUBJECTS),
        ("sketch", "u1", SLOTS),
        ("openings", "u1", len(OPENINGS)),
        ("subject_count", "u1"),
        ("has_body", "?"),
        ("has_own_id", "?"),  # false for an id that looks derived from the content
        ("has_path", "?"),  # false for the address of a whole site
    ]
)

_COLUMNS = ("id", "title", "text", "source", "url")
# The scheme, tracking parameters, a last slash and a place within the page.
_NOT_OF_THE_PAGE = (
    r"^(?i:(?:https?:)?//(?:www\.)?)|[?&](?:utm_[a-z]+|spm|fbclid|gclid)=[^&#]*|/?(?:#[^/!]*)?$"
)


def pages(
    batch: pa.RecordBatch, tokens: Tokens, kinds: np.ndarray, headlines: np.ndarray, prints: np.ndarray
) -> np.ndarray:
    """A `PAGE` for each article, given its word `kinds`, the hash of its headline and its fingerprint."""
    records = np.zeros(len(batch), PAGE)
    none = pa.nulls(len(batch), pa.string())
    batch = pa.record_batch({name: batch[name] if name in batch.schema.names else none for name in _COLUMNS})
    ids = batch["id"].fill_null("")
    urls = pc.replace_substring_regex(batch["url"], _NOT_OF_THE_PAGE, "").fill_null("")
    for name, values in ("url", urls), ("id", ids), ("publisher", publishers(batch)):
        records[name] = (hash_strings(values) | 1) * np.asarray(pc.not_equal(values, ""))
    records["has_own_id"] = ~np.asarray(pc.match_substring_regex(ids, "^(?:[0-9a-f]{16})?$"))
    records["has_path"] = np.asarray(pc.match_substring(urls, "/"))
    records["headline"], records["time"], records["has_body"] = headlines, prints["time"], prints["shingles"]
    for name, count in ("figures", FIGURES), ("subjects", SUBJECTS), ("sketch", SLOTS):
        records[name] = prints[name][:, :count]
    records["subject_count"] = np.minimum(prints["subject_count"], SUBJECTS) * prints["subjects_in_body"]
    bits = np.where(kinds == FIGURE, np.uint64(0), np.uint64(1) << tokens.word_hashes % np.uint64(64))
    _hash_title_words(tokens.offsets, tokens.ids, tokens.title_lengths, bits, records)
    _hash_openings(*utf8_buffers(batch["title"]), *utf8_buffers(batch["text"]), _WEIGHTS, _SCALES, records)
    return records


@kernel
def _hash_title_words(
    offsets: np.ndarray, ids: np.ndarray, title_lengths: np.ndarray, bits: np.ndarray, records: np.ndarray
) -> None:
    for row in range(len(records)):
        for at in range(offsets[row], offsets[row] + title_lengths[row]):
            records[row]["title_words"] |= bits[ids[at]]


@kernel
def _hash_openings(
    titles: np.ndarray,
    title_ends: np.ndarray,
    texts: np.ndarray,
    text_ends: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    records: np.ndarray,
) -> None:
    """Set `length`, and hash the first `OPENINGS[i]` bytes of `title + text` into `openings[i]`.

    The hash is the top byte of `value = (value + byte) * _FACTOR`, taken over the bytes. It is worked out as
    a weighted sum, whose terms do not wait for each other.
    """
    for row in range(len(records)):
        title_length = title_ends[row + 1] - title_ends[row]
        length = title_length + text_ends[row + 1] - text_ends[row]
        records[row]["length"] = length
        title, text = (
            titles[title_ends[row] : title_ends[row + 1]],
            texts[text_ends[row] : text_ends[row + 1]],
        )
        total, start = np.uint64(0), 0
        for level in range(len(OPENINGS)):
            stop = OPENINGS[level]
            if stop > length:
                break
            for at in range(start, min(stop, title_length)):
                total += np.uint64(title[np.uint64(at)]) * weights[np.uint64(at)]
            for at in range(max(start, title_length), stop):
                total += np.uint64(text[np.uint64(at - title_length)]) * weights[np.uint64(at)]
            records[row]["openings"][level] = total * scales[level] >> np.uint64(56)
            start = stop
