"""The words that a model knows, and how many articles each was in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.kernels.threads import even_ranges
from ldatransforms.text.bags import Bags, count_bags
from ldatransforms.text.index import WordIndex
from ldatransforms.text.lexicon import is_content_word
from ldatransforms.text.spellings import Spellings
from ldatransforms.text.tokens import Tokens, renumber

__all__ = ["Bags", "Vocabulary", "build_vocabulary", "count_words"]

_TOKENS_AT_ONCE = 1 << 19


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word i is `words[i]`, and was in `document_frequency[i]` (int64) of `documents` articles.

    The vocabularies that `count_words` gives for separate shards add up to that of the whole.
    """

    words: pa.StringArray
    document_frequency: np.ndarray
    documents: int

    def __len__(self) -> int:
        return len(self.words)

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        merged = pa.concat_arrays([self.words, other.words]).dictionary_encode()
        frequencies = np.concatenate([self.document_frequency, other.document_frequency])
        summed = np.bincount(merged.indices.to_numpy(), frequencies).astype(np.int64)
        return Vocabulary(merged.dictionary, summed, self.documents + other.documents)

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex.of(self.words)

    def take(self, word_ids: np.ndarray) -> "Vocabulary":
        """A vocabulary of these words, in this order."""
        return Vocabulary(self.words.take(word_ids), self.document_frequency[word_ids], self.documents)

    def lookup(self, words: pa.StringArray | Spellings) -> np.ndarray:
        """The int32 id of each word, or -1 for an unknown one."""
        return self._index.find(words.hashes if isinstance(words, Spellings) else hash_strings(words))

    def encode(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """The int64 offsets and int32 word ids of the known tokens, in their order."""
        return renumber(tokens.offsets, tokens.ids, self.lookup(tokens.spellings))

    def bags(self, tokens: Tokens) -> Bags:
        """How often each article uses each known word."""
        return count_bags(*self.encode(tokens))


def count_words(tokens: Tokens) -> Vocabulary:
    """Every word that `tokens` uses, in no particular order."""
    frequency = np.zeros(len(tokens.words), np.int64)
    # In slices, since counting a whole sample at once would take several times its memory.
    for start, stop in even_ranges(tokens.offsets, len(tokens.ids) // _TOKENS_AT_ONCE + 1):
        offsets = tokens.offsets[start : stop + 1]
        bags = count_bags(offsets - offsets[0], tokens.ids[offsets[0] : offsets[-1]])
        frequency += np.bincount(bags.word_ids, minlength=len(frequency))
    return Vocabulary(tokens.words, frequency, len(tokens)).take(np.flatnonzero(frequency))


def build_vocabulary(
    source: Tokens | Vocabulary,
    *,
    min_documents: int | None = None,
    max_share: float = 1.0,
    max_words: int | None = 50_000,
) -> Vocabulary:
    """The content words of some tokens or summed counts: commonest first, and alphabetical among equals.

    A word must be in at least `min_documents` articles and at most `max_share` of them. By default the
    least grows from 1 to 3 with the corpus, and stays 1 where no word would be left.
    """
    counts = count_words(source) if isinstance(source, Tokens) else source
    frequency = counts.document_frequency
    usable = is_content_word(counts.words) & (frequency <= max_share * counts.documents)
    if min_documents is None:
        usual = 1 + (counts.documents >= 50) + (counts.documents >= 10_000)
        min_documents = usual if (frequency[usable] >= usual).any() else 1
    kept = counts.take(np.flatnonzero(usable & (frequency >= min_documents)))
    columns = pa.table({"frequency": kept.document_frequency, "word": kept.words})
    order = pc.sort_indices(columns, [("frequency", "descending"), ("word", "ascending")])
    return kept.take(order.to_numpy()[:max_words])
