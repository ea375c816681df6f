"""Headlines as terms that can be compared: pairs of Chinese characters, spaced words and figures.

Pairs of characters need no segmenting, so a name counts wherever the tokeniser would have cut it.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import mix, utf8_buffers
from ldatransforms.kernels.jit import kernel
from ldatransforms.text.bonds import is_chinese
from ldatransforms.text.lexicon import describe
from ldatransforms.text.patterns import simplified_codes
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.tokens import offsets_of, rows_of, take_rows

# The kinds of term. An OPENING is the first pair of a run of Chinese characters, and a NAME is a word with
# a capital in a headline whose other words have none.
OPENING, PAIR, SHORT_WORD, WORD, FIGURE, NAME = range(6)
_SHORT = 3


class Wording(NamedTuple):
    """Headline i has the terms `offsets[i]` to `offsets[i + 1]`, each with a uint32 hash and a kind."""

    offsets: np.ndarray
    hashes: np.ndarray
    kinds: np.ndarray

    @staticmethod
    def of(headlines: pa.StringArray) -> "Wording":
        """Case, the width of digits and the two Chinese scripts make no difference."""
        data, starts = utf8_buffers(headlines)
        room = starts[-1] - starts[0]
        found = Wording(
            np.zeros(len(headlines) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.uint8)
        )
        _cut(data, starts, simplified_codes(), *found)
        return Wording(found.offsets, *(terms[: found.offsets[-1]] for terms in found[1:]))

    @staticmethod
    def of_names(headlines: pa.StringArray, wanted: np.ndarray) -> "Wording":
        """The Chinese words that the dictionary calls names or does not know, as the only terms.

        Segmenting is slow, so a headline outside the mask `wanted` gets no terms.
        """
        wanted = wanted & ~np.asarray(pc.string_is_ascii(headlines))
        chosen = headlines.filter(wanted)
        tokens = tokenize(chosen, pa.repeat("", len(chosen)), TokenizerSettings(), 1)
        facts = describe(tokens.words)
        tokens = tokens.keep(
            ((facts.is_name | (facts.frequency == 0)) & (facts.length > 1) & is_chinese(tokens.words, facts))[
                tokens.ids
            ]
        )
        hashes = tokens.word_hashes.astype(np.uint32)[tokens.ids]
        lengths = np.zeros(len(headlines), np.int64)
        lengths[wanted] = tokens.lengths
        return Wording(offsets_of(lengths), hashes, np.full(len(hashes), NAME, np.uint8))

    def take(self, rows: np.ndarray) -> "Wording":
        """The headlines at `rows`."""
        offsets, places = take_rows(self.offsets, rows)
        return Wording(offsets, self.hashes[places], self.kinds[places])

    def uses(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each term: how many headlines of its group have it, and whether it is new to its headline.

        Group i is the headlines `groups[i]` to `groups[i + 1]`.
        """
        uses, is_new = np.zeros(len(self.hashes), np.int32), np.zeros(len(self.hashes), bool)
        slots = 1 << int(4 * np.diff(self.offsets[groups]).max(initial=1)).bit_length()
        _count(self.offsets, self.hashes, groups, np.full((slots, 4), -1, np.int64), uses, is_new)
        return uses, is_new

    @property
    def headlines(self) -> np.ndarray:
        """The headline that each term is in."""
        return rows_of(self.offsets)


@kernel
def _cut(
    data: np.ndarray,
    starts: np.ndarray,
    simplified: np.ndarray,
    offsets: np.ndarray,
    hashes: np.ndarray,
    kinds: np.ndarray,
) -> None:
    count = 0
    for row in range(len(starts) - 1):
        at, stop = starts[row], starts[row + 1]
        word = letters = digits = previous = run = 0
        is_capitalised = has_lower_case = False
        while at <= stop:
            code = np.int64(data[at]) if at < stop else 32
            size = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
            code &= 0xFF >> (size + (size > 1))
            for more in range(1, size):
                code = code << 6 | data[at + more] & 63
            at += size
            code = simplified[code] if code < len(simplified) else 32
            if 0xFF10 <= code <= 0xFF19:
                code -= 0xFF10 - 48

            if 65 <= code <= 90:
                is_capitalised |= word == 0
                code += 32

            is_digit = 48 <= code <= 57
            is_letter = 97 <= code <= 122 or 0xDF <= code < 0x2000 or 0xAC00 <= code < 0xD7A4
            is_point = code == 46 and digits > 0 and at < stop and 48 <= data[at] <= 57
            if is_digit or is_letter or is_point:
                word = (word * 131 + code) & 0xFFFFFFFFFFFF
                letters, digits = letters + is_letter, digits + is_digit
            elif word:
                hashes[count] = mix(np.uint64(word))
                kinds[count] = FIGURE if digits > letters else WORD if letters > _SHORT else SHORT_WORD
                has_lower_case |= kinds[count] == WORD and not is_capitalised
                if is_capitalised and letters > 1 and count > offsets[row]:
                    kinds[count] = NAME
                count += 1
                word = letters = digits = 0
                is_capitalised = False

            run = run + 1 if 0x3400 <= code < 0xA000 else 0
            if run > 1:
                hashes[count] = mix(np.uint64(previous << 32 | code))
                kinds[count] = OPENING if run == 2 else PAIR
                count += 1
            previous = code
        offsets[row + 1] = count
        for term in range(offsets[row], count):
            if kinds[term] == NAME and not has_lower_case:
                kinds[term] = WORD


@kernel
def _count(
    offsets: np.ndarray,
    hashes: np.ndarray,
    groups: np.ndarray,
    table: np.ndarray,
    uses: np.ndarray,
    is_new: np.ndarray,
) -> None:
    """A slot of the hash `table` holds a group, a term, the last headline that had it, and its count."""
    for group in range(len(groups) - 1):
        first, last = offsets[groups[group]], offsets[groups[group + 1]]
        mask = 1
        while mask < 2 * (last - first):
            mask = 2 * mask + 1
        for row in range(groups[group], groups[group + 1]):
            for at in range(offsets[row], offsets[row + 1]):
                slot = hashes[at] & mask
                while table[slot, 0] == group and table[slot, 1] != hashes[at]:
                    slot = (slot + 1) & mask
                if table[slot, 0] != group:
                    table[slot, 0], table[slot, 1], table[slot, 3] = group, hashes[at], 0
                is_new[at] = table[slot, 2] != row
                table[slot, 2] = row
                table[slot, 3] += is_new[at]
                uses[at] = slot
        for at in range(first, last):
            uses[at] = table[uses[at], 3]
