"""Which characters a search takes to be the same. Text is handled as arrays of UTF-16 code units."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from ldatransforms.text.cache import Arrays, cached_arrays
from ldatransforms.text.jieba_data import package_folder

SPACE = ord(" ")
# The kinds of character. A Latin term matches only where it does not continue a run of its own kind.
OTHER, LETTER, DIGIT, HAN = range(4)

_HAN = range(0x3400, 0xA000)
_FIRST_WITHOUT_SPACES = 0x0E00  # Thai: from here on, most scripts put no spaces between words
_LOOKALIKES = {"‘": "'", "’": "'", "“": '"', "”": '"', "•": "·", "‧": "·", "・": "·", "‑": "-", "–": "-"}


def to_units(text: str) -> np.ndarray:
    """The UTF-16 code units of `text`."""
    return np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)


def to_text(units: np.ndarray) -> str:
    """The inverse of `to_units`. Half of a character at either end is dropped."""
    return units.tobytes().decode("utf-16-le", "ignore")


def folded(text: str) -> str:
    """`text` in lower case, half-width and simplified, with single spaces."""
    return " ".join(to_text(fold_table()[to_units(text)]).split())


def fold_table() -> np.ndarray:
    """For each code unit, the one that stands for it in a search."""
    return _tables()[0]


def kind_table() -> np.ndarray:
    """For each code unit, its kind."""
    return _tables()[1]


@cache
def _tables() -> Arrays:
    installed = str(os.path.getmtime(package_folder("opencc"))).encode()
    return cached_arrays("folding", [Path(__file__).read_bytes(), installed], _build_tables)


def _build_tables() -> Arrays:
    import opencc

    same = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | _LOOKALIKES
    characters = [chr(code) for code in range(1 << 16)]
    same |= {each: " " for each in characters if each.isspace()}
    same |= {each: each.lower() for each in characters[:_FIRST_WITHOUT_SPACES] if each.isupper()}
    han = characters[_HAN.start : _HAN.stop]
    for configuration in ("hk2s", "tw2s", "t2s"):
        converted = opencc.OpenCC(configuration).convert("\n".join(han)).split("\n")
        same |= {old: new for old, new in zip(han, converted, strict=True) if old != new}

    table = np.arange(1 << 16, dtype=np.uint16)
    for old, new in same.items():
        if len(to_units(new)) == 1:
            table[ord(old)] = ord(new)
    # A full-width capital takes two steps, as do a few traditional characters.
    table = table[table[table]]

    kinds = np.zeros(1 << 16, np.uint8)
    kinds[:_FIRST_WITHOUT_SPACES] = [LETTER * each.isalpha() for each in characters[:_FIRST_WITHOUT_SPACES]]
    kinds[ord("0") : ord("9") + 1] = DIGIT
    kinds[_HAN.start : _HAN.stop] = HAN
    return [table, kinds[table]]
