"""The tokens of a batch of articles, as CSR arrays of word ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.jit import kernel
from ldatransforms.kernels.llvm import inlined
from ldatransforms.text.spellings import Spellings

TOKEN_COLUMNS = pa.schema(
    [("tokens", pa.list_(pa.dictionary(pa.int32(), pa.string()))), ("sentence_ends", pa.list_(pa.int32()))]
)


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """The int64 CSR offsets of rows with these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rows_of(offsets: np.ndarray) -> np.ndarray:
    """The row that each entry of a CSR array belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def places_of(offsets: np.ndarray) -> np.ndarray:
    """Each entry's place within its row, from 0, for `offsets` that start at 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def take_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of a CSR array cut down to `rows`, and where their entries are in the whole."""
    starts = offsets[:-1][rows]
    lengths = offsets[1:][rows] - starts
    taken = offsets_of(lengths)
    places = np.repeat(starts - taken[:-1], lengths)
    places += np.arange(len(places), dtype=np.min_scalar_type(-len(places)))
    return taken, places


def as_kernel_array(array: np.ndarray, dtype: type) -> np.ndarray:
    """A contiguous, writable array of `dtype`. numba compiles a kernel again for each other layout."""
    return np.require(array, dtype, ["C", "W"])


def renumber(offsets: np.ndarray, ids: np.ndarray, new_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and entries of a CSR array of `new_ids[ids]`, without the negative ones."""
    new_offsets, kept = np.zeros(len(offsets), np.int64), np.empty(len(ids), np.int32)
    ids, new_ids = as_kernel_array(ids, np.int32), as_kernel_array(new_ids, np.int32)
    _renumber(as_kernel_array(offsets, np.int64), ids, new_ids, new_offsets, kept)
    kept.resize(new_offsets[-1], refcheck=False)
    return new_offsets, kept


@inlined
def id_at(ids: np.ndarray, at: int) -> np.uint32:
    """`ids[at]` for a kernel. As both are unsigned, numba leaves out its checks for a negative index."""
    return np.uint32(ids[np.uint64(at)])


@kernel
def _renumber(
    offsets: np.ndarray, ids: np.ndarray, new_ids: np.ndarray, new_offsets: np.ndarray, kept: np.ndarray
) -> None:
    count = 0
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            new_id = new_ids[id_at(ids, at)]
            kept[np.uint64(count)] = new_id
            count += new_id >= 0
        new_offsets[row + 1] = count


@dataclass(frozen=True, eq=False)
class Tokens:
    """Article i is `words[ids[offsets[i]:offsets[i + 1]]]`, its title first.

    `words` has no repeats, is in no particular order, and may hold words that no token uses.
    Article i's sentences end at `sentence_ends[sentence_offsets[i]:sentence_offsets[i + 1]]`, counted in
    tokens from its start. The first is the title and the last ends the article; any may be empty.
    Offsets are int64 from 0, `ids` and `sentence_ends` are int32, and all are contiguous and writable,
    so that one compiled signature fits them.
    """

    offsets: np.ndarray
    ids: np.ndarray
    words: pa.StringArray
    sentence_offsets: np.ndarray
    sentence_ends: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        """How many tokens each article has."""
        return np.diff(self.offsets)

    @property
    def title_lengths(self) -> np.ndarray:
        """How many of each article's tokens are its title's."""
        return self.sentence_ends[self.sentence_offsets[:-1]]

    @cached_property
    def spellings(self) -> Spellings:
        """What the spelling of `words` shows."""
        return Spellings(self.words)

    @property
    def word_hashes(self) -> np.ndarray:
        """The `hash_strings` of `words`."""
        return self.spellings.hashes

    def to_lists(self) -> list[list[str]]:
        """Each article's tokens as Python strings."""
        return pa.LargeListArray.from_arrays(self.offsets, self.words.take(self.ids)).to_pylist()

    def to_columns(self) -> dict[str, pa.Array]:
        """The columns of `TOKEN_COLUMNS`."""
        tokens = pa.DictionaryArray.from_arrays(self.ids, self.words, safe=False)
        return {
            "tokens": pa.ListArray.from_arrays(pa.array(self.offsets, pa.int32()), tokens),
            "sentence_ends": pa.ListArray.from_arrays(
                pa.array(self.sentence_offsets, pa.int32()), pa.array(self.sentence_ends)
            ),
        }

    def take(self, rows: np.ndarray | Sequence[int]) -> "Tokens":
        """The articles at `rows`, which are positions or a mask."""
        rows = np.asarray(rows) if len(rows) else np.empty(0, np.int64)
        offsets, tokens = take_rows(self.offsets, rows)
        sentence_offsets, sentences = take_rows(self.sentence_offsets, rows)
        ends = self.sentence_ends[sentences]
        return Tokens(offsets, self.ids[tokens], self.words, sentence_offsets, ends)._trimmed()

    def cut(self, start: int, stop: int) -> "Tokens":
        """The articles from `start` to `stop`, with the same `words`. Their tokens are not copied."""
        offsets, sentence_offsets = self.offsets[start : stop + 1], self.sentence_offsets[start : stop + 1]
        ids, ends = (
            self.ids[offsets[0] : offsets[-1]],
            self.sentence_ends[sentence_offsets[0] : sentence_offsets[-1]],
        )
        return self._sharing_words(
            Tokens(offsets - offsets[0], ids, self.words, sentence_offsets - sentence_offsets[0], ends)
        )

    def keep(self, token_mask: np.ndarray) -> "Tokens":
        """The same articles, sentences and `words`, with only the tokens where the mask is true."""
        starts = np.repeat(self.offsets[:-1], np.diff(self.sentence_offsets))
        token_offsets = np.append(0, starts + self.sentence_ends)
        # Ids are raised by one and dropped tokens set to 0. `renumber` then lowers them and removes the -1s.
        marked = self.ids + np.int32(1)
        marked *= token_mask
        kept = renumber(token_offsets, marked, np.arange(-1, len(self.words), dtype=np.int32))
        return self.with_ids(*kept)

    def with_ids(self, token_offsets: np.ndarray, ids: np.ndarray) -> "Tokens":
        """The same articles, sentences and `words`, with this CSR array of sentences by tokens."""
        return self._sharing_words(
            Tokens.from_sentences(self.sentence_offsets, token_offsets, ids, self.words)
        )

    def _sharing_words(self, other: "Tokens") -> "Tokens":
        vars(other)["spellings"] = self.spellings
        return other

    def compact(self) -> "Tokens":
        """The same tokens, without the words that none of them uses."""
        used = np.zeros(len(self.words), bool)
        used[self.ids] = True
        if used.all():
            return self
        new_ids = np.cumsum(used, dtype=np.int32) - np.int32(1)
        return replace(self, ids=new_ids[self.ids], words=self.words.filter(used))

    def _trimmed(self) -> "Tokens":
        # Later steps cost time for each of `words`, so a few rows of a large batch drop the unused ones.
        return self.compact() if len(self.ids) < 4 * len(self.words) else self

    @staticmethod
    def from_sentences(
        sentence_offsets: np.ndarray, token_offsets: np.ndarray, ids: np.ndarray, words: pa.StringArray
    ) -> "Tokens":
        """From a CSR array of sentences by tokens, and the offsets of each article's sentences in it."""
        offsets = token_offsets[sentence_offsets]
        ends = token_offsets[1:] - np.repeat(offsets[:-1], np.diff(sentence_offsets))
        return Tokens(offsets, ids, words, sentence_offsets, ends.astype(np.int32))

    @staticmethod
    def concat(parts: Sequence["Tokens"]) -> "Tokens":
        """The articles of all `parts` in order, with one list of words."""
        if len(parts) <= 1:
            return parts[0] if parts else Tokens.from_lists([])
        merged = pa.concat_arrays([part.words for part in parts]).dictionary_encode()
        new_ids = np.split(merged.indices.to_numpy(), np.cumsum([len(part.words) for part in parts[:-1]]))
        ids = [renumber(part.offsets, part.ids, new)[1] for new, part in zip(new_ids, parts, strict=True)]
        return Tokens(
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate(ids),
            merged.dictionary,
            offsets_of(np.concatenate([np.diff(part.sentence_offsets) for part in parts])),
            np.concatenate([part.sentence_ends for part in parts]),
        )

    @staticmethod
    def from_batch(batch: pa.RecordBatch | pa.Table) -> "Tokens":
        """Read the columns that `to_columns` made, from a batch, a table or a slice of either."""
        if isinstance(batch, pa.Table):
            parts = batch.select(TOKEN_COLUMNS.names).to_batches()
            return Tokens.concat([Tokens.from_batch(part) for part in parts])
        if not len(batch):
            return Tokens.from_lists([])
        tokens, sentences = batch["tokens"], batch["sentence_ends"]
        encoded = tokens.flatten().dictionary_encode()
        return Tokens(
            offsets_of(np.diff(tokens.offsets.to_numpy())),
            encoded.indices.to_numpy().astype(np.int32),
            encoded.dictionary,
            offsets_of(np.diff(sentences.offsets.to_numpy())),
            sentences.flatten().to_numpy().astype(np.int32),
        )._trimmed()

    @staticmethod
    def from_lists(
        articles: Sequence[Sequence[str]], title_lengths: Sequence[int] | np.ndarray | None = None
    ) -> "Tokens":
        """Articles that are already cut into words. Each gets a title, by default empty, and one sentence."""
        encoded = pa.array([word for words in articles for word in words], pa.string()).dictionary_encode()
        ends = np.zeros((len(articles), 2), np.int32)
        ends[:, 0] = 0 if title_lengths is None else title_lengths
        ends[:, 1] = [len(words) for words in articles]
        return Tokens(
            offsets_of(ends[:, 1]),
            encoded.indices.to_numpy().astype(np.int32),
            encoded.dictionary,
            2 * np.arange(len(articles) + 1),
            ends.ravel(),
        )
