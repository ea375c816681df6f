"""From titles and texts to tokens."""

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.kernels.threads import even_ranges, map_threads, thread_count
from ldatransforms.text.languages import without_function_words
from ldatransforms.text.markup import plain_text
from ldatransforms.text.rules import Rules, rules_of
from ldatransforms.text.segmenting.segment import segment
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens, renumber

_MOST_BYTES_AT_ONCE = 16 << 20
_LEAST_BYTES_FOR_A_THREAD = 256 << 10


def tokenize(
    titles: pa.StringArray, texts: pa.StringArray, settings: TokenizerSettings, threads: int | None = None
) -> Tokens:
    """Cut articles into words. A null counts as empty, and no article's tokens depend on another's.

    Unless `settings.raw`, markup is removed and the text normalised, and punctuation and stop words are
    dropped. Numbers and single characters are kept: `lexicon.is_content_word` tells them apart.
    """
    if len(titles) != len(texts):
        raise ValueError(f"There are {len(titles)} titles but {len(texts)} texts.")
    rules = rules_of(settings)
    titles, texts = _as_strings(titles), _as_strings(texts)

    def tokenize_range(bounds: tuple[int, int]) -> Tokens:
        rows = slice(*bounds)
        return _tokenize(titles[rows], texts[rows], rules, settings)

    offsets = utf8_buffers(titles)[1].astype(np.int64) + utf8_buffers(texts)[1]
    size = int(offsets[-1] - offsets[0])
    parts = max(
        min(thread_count(threads), size // _LEAST_BYTES_FOR_A_THREAD), size // _MOST_BYTES_AT_ONCE + 1
    )
    ranges = even_ranges(offsets, parts) if parts > 1 else [(0, len(titles))]
    return Tokens.concat(map_threads(tokenize_range, ranges, threads))


def _as_strings(column: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    strings = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    strings = strings if strings.type == pa.string() else strings.cast(pa.string())
    return strings.fill_null("") if strings.null_count else strings


def _tokenize(
    titles: pa.StringArray, texts: pa.StringArray, rules: Rules, settings: TokenizerSettings
) -> Tokens:
    if not settings.raw:
        titles, texts = plain_text(titles), plain_text(texts)
    sentence_offsets, token_offsets, ids, words = segment(titles, texts, rules.tables, rules.entries)
    if settings.raw:
        return Tokens.from_sentences(sentence_offsets, token_offsets, ids, words)
    if settings.builtin_stop_words:
        words = without_function_words(token_offsets[sentence_offsets], ids, words, rules.user_spellings)
    new_ids, words = rules.final_words(words)
    return Tokens.from_sentences(sentence_offsets, *renumber(token_offsets, ids, new_ids), words)
