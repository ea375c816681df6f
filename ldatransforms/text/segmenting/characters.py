"""Decoding characters, normalising (folding) them, and sorting them into kinds such as letter or digit."""

import string
import unicodedata

import numpy as np

from ldatransforms.text.segmenting.steps import (
    DIGIT,
    FIRST_HAN,
    GAP,
    HAN,
    LAST_HAN,
    LETTER,
    PADDING,
    SENTENCE_END,
    SIGN,
    WORD,
    kernel_step,
    signed,
    unsigned,
)

# The tables end after the last Chinese character. Their last entry stands for everything beyond.
_TABLE_SIZE = 0x34000
# A character folds into as many as three, packed into a uint64.
_CODE_BITS = 21
_CODE_MASK = (1 << _CODE_BITS) - 1

_LAST_FOLDED_ASCII = ord("\t")
_FOLDED_BY_HAND = {
    **dict.fromkeys("’‘ʼ", "'"),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\0\t", " "),
    **dict(zip("æœøđðþłı", ("ae", "oe", "o", "d", "d", "th", "l", "i"), strict=True)),
    "，": "，",  # unlike its narrow form, it never groups the digits of a number
}


def raw_kinds() -> np.ndarray:
    """The kind of each code point as jieba has it: a character that it does not segment is a word alone."""
    kinds = np.full(_TABLE_SIZE, WORD, np.uint8)
    for kind, characters in ((SIGN, "+#&._%-"), (LETTER, string.ascii_letters), (DIGIT, string.digits)):
        kinds[list(characters.encode())] = kind
    kinds[FIRST_HAN : LAST_HAN + 1] = HAN
    return kinds


def normal_kinds() -> np.ndarray:
    """The kind of each code point in normalised text."""
    return np.array([_kind(chr(code)) for code in range(_TABLE_SIZE)], np.uint8)


def normal_folds(simplified: dict[str, str]) -> np.ndarray:
    """What each code point is normalised to. ASCII keeps its case, which marks acronyms and sentences."""
    folds = np.arange(_TABLE_SIZE, dtype=np.uint64)
    for code in range(_TABLE_SIZE):
        if (folded := _fold(chr(code))) != chr(code) or folded in simplified:
            parts = (ord(simplified.get(part, part)) for part in folded)
            folds[code] = sum(part << _CODE_BITS * place for place, part in enumerate(parts))
    folds[-1] = ord(" ")
    return folds


def translation(folds: np.ndarray) -> dict[int, str]:
    """`folds` as a table for `str.translate`."""
    changed = np.flatnonzero(folds != np.arange(len(folds), dtype=np.uint64))
    return {
        code: "".join(chr(packed >> bit & _CODE_MASK) for bit in range(0, packed.bit_length(), _CODE_BITS))
        for code, packed in zip(changed.tolist(), folds[changed].tolist(), strict=True)
    }


def _kind(character: str) -> int:
    if FIRST_HAN <= ord(character) <= LAST_HAN:
        return HAN
    if character in ".!?。\n":
        return SENTENCE_END
    if character in string.digits:
        return DIGIT
    if unicodedata.category(character)[0] not in "LM":
        return GAP
    return WORD if unicodedata.name(character, "").startswith("CJK") else LETTER


def _fold(character: str) -> str:
    if character in _FOLDED_BY_HAND:
        return _FOLDED_BY_HAND[character]
    category = unicodedata.category(character)
    if character.isascii() or (category in ("Cn", "Lo") and not unicodedata.decomposition(character)):
        return character
    if category == "Cf" or "\u0300" <= character <= "\u036f" or "\ufe00" <= character <= "\ufe0f":
        return ""  # invisible, or an accent
    if category == "Nd":
        return str(unicodedata.digit(character))
    folded = unicodedata.normalize("NFKC", character)
    if category[0] not in "LM" and category != "Nl":
        # Signs such as ™ and ² must not join the word before them.
        return folded if len(folded) == 1 and not (folded.isascii() and folded.isalnum()) else character
    folded = "".join(part if part.isascii() else _fold_letter(part) for part in folded)
    # The buffers have room for one character for each byte, so a fold may not be longer than that.
    return folded if len(folded) <= min(3, len(character.encode())) else character


def _fold_letter(letter: str) -> str:
    """Lower case, and for the Latin alphabet no accents."""
    lower = letter.casefold()
    bare = "".join(part for part in unicodedata.normalize("NFD", lower) if not unicodedata.combining(part))
    bare = _FOLDED_BY_HAND.get(bare, bare)
    return bare if bare.isascii() else unicodedata.normalize("NFC", lower)


@kernel_step
def _copied_as_ascii(data: np.ndarray, folding: bool, characters: np.ndarray) -> bool:
    """Copy text that needs neither decoding nor folding, in vector instructions."""
    if len(data) == 0 or data[0] >= 0x80:
        return False
    needs_more = False
    for at in range(len(data)):
        characters[at] = data[at]
        needs_more |= (data[at] >= 0x80) | (folding & (data[at] <= _LAST_FOLDED_ASCII))
    return not needs_more


@kernel_step
def decode(
    data: np.ndarray, offsets: np.ndarray, row: int, folds: np.ndarray, characters: np.ndarray, count: int
) -> int:
    """Append a row of UTF-8 to `characters[:count]`, folded unless `folds` is empty; give the new count."""
    at, stop = signed(offsets[row]), offsets[row + 1]
    if _copied_as_ascii(data[at:stop], len(folds) > 0, characters[count:]):
        return count + stop - at
    while at < stop:
        code = signed(data[unsigned(at)])
        at += 1
        if code >> 4 == 0b1110 and at + 1 < stop:
            code = (code & 15) << 12 | (data[unsigned(at)] & 63) << 6 | data[unsigned(at + 1)] & 63
            at += 2
        elif code >= 0x80:
            code &= 31
            while at < stop and data[at] >> 6 == 0b10:
                code = (code << 6 | data[at] & 63) & _CODE_MASK
                at += 1
        if len(folds):
            code = signed(folds[unsigned(min(code, _TABLE_SIZE - 1))])
            if code == 0:
                continue
        while True:
            characters[unsigned(count)] = code & _CODE_MASK
            count += 1
            code >>= _CODE_BITS
            if code == 0:
                break
    return count


@kernel_step
def classify(
    characters: np.ndarray, count: int, kind_of: np.ndarray, kinds: np.ndarray, lengths: np.ndarray
) -> None:
    """Give each character its kind and a length of 1, and put the padding after them."""
    for at in range(count):
        kinds[at] = kind_of[min(characters[at], np.uint32(_TABLE_SIZE - 1))]
        lengths[at] = 1
    for at in range(count, count + PADDING):
        characters[at], kinds[at], lengths[at] = 0, GAP, 1
