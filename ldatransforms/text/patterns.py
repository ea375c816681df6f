"""Matching patterns that are written in simplified Chinese against traditional text too."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.text.cache import Arrays, cached_arrays
from ldatransforms.text.jieba_data import package_folder

_CLASS_OR_CHARACTER = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|[一-鿿]")
_RANGE_OR_CHARACTER = re.compile(r"[一-鿿]-[一-鿿]|[一-鿿]")


def matches(strings: pa.StringArray, pattern: str) -> np.ndarray:
    """A mask of the strings that hold `pattern`, in either script."""
    return pc.match_substring_regex(strings, in_both_scripts(pattern)).to_numpy(zero_copy_only=False)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """`re.compile` for a pattern that is to match either script."""
    return re.compile(in_both_scripts(pattern))


@cache
def in_both_scripts(pattern: str) -> str:
    """`网站|[图表]` gives `[网網]站|[图圖表錶]`, which is far quicker than converting every headline."""
    forms = _traditional_forms()

    def widen(match: re.Match[str]) -> str:
        both = _RANGE_OR_CHARACTER.sub(lambda found: found[0] + forms.get(found[0], ""), match[0])
        return f"[{both}]" if match[0] in forms else both

    return _CLASS_OR_CHARACTER.sub(widen, pattern)


@cache
def simplified_codes() -> np.ndarray:
    """For each code point below 0x10000, that of its simplified form, or its own."""
    codes = np.arange(0x10000)
    traditional, simplified = _pairs()
    codes[traditional] = simplified
    return codes


@cache
def _traditional_forms() -> dict[str, str]:
    """Each simplified character, with all the traditional ones that become it."""
    forms: dict[str, str] = {}
    for old, new in zip(*(map(chr, codes.tolist()) for codes in _pairs()), strict=True):
        forms[new] = forms.get(new, "") + old
    return forms


def _pairs() -> Arrays:
    """The code points of the traditional characters that OpenCC changes, and of what they become."""

    def build() -> Arrays:
        # Imported here because it loads numba, which reading the cached table does not need.
        from ldatransforms.text.segmenting.traditional import AMBIGUOUS, simplified_characters

        pairs = simplified_characters() | AMBIGUOUS
        return [np.array(list(map(ord, side)), np.uint32) for side in (pairs, pairs.values())]

    sources = (path.read_bytes() for path in sorted(package_folder("opencc").rglob("TS*.ocd2")))
    return cached_arrays("scripts", sources, build)
