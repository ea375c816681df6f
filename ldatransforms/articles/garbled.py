"""Telling text that was decoded wrongly, whether now or before it was saved."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.values import matches

# A UTF-8 character that lacks its end, or any other byte that did not decode.
_UNDECODED = re.compile("[\udce0-\udcf4][\udc80-\udcbf]{1,2}|[\udc80-\udcff]")

_MOJIBAKE = "|".join(
    [
        r"(?:\x{fffd}.{0,3}){4}",  # any bytes read as UTF-8
        r"(?:[ä-é][\x{80}-¿Œ-™]{2}){3}|â€[™œ“”]",  # UTF-8 read as Latin-1
        r"[¡-ÿ]{10}|[a-z]¡¯[a-z]|¡°[A-Za-z]| ¡ª |\([¡-ÿ]{4}",  # GBK read as Latin-1
        r"[a-z]＊[a-z]|※[A-Za-z][ -~]*§",  # English in GBK read as Big5
        r"(?:[锛銆鐨涓鍦鏄浜鍥鏂鎴閲鐢鍚鍙鏈鈥鍏鍑锟杩璁鍒鎯鐜浠鑰鎺澶鏃骞].{0,9}){5}",  # UTF-8 read as GBK
    ]
)
_OPENING_CHARACTERS = 60


def mostly_undecoded(text: str) -> bool:
    """Whether more of `text` failed to decode than a stray byte or a cut character explains."""
    failures = len(_UNDECODED.findall(text))
    return failures >= 2 and failures > 0.02 * len(text)


def looks_garbled(strings: pa.StringArray, throughout: bool = False) -> np.ndarray:
    """Whether each string has the marks that a wrong encoding leaves: near its start, or `throughout`."""
    return matches(
        strings if throughout else pc.utf8_slice_codeunits(strings, 0, _OPENING_CHARACTERS), _MOJIBAKE
    )


def is_garbled(text: str) -> bool:
    """`looks_garbled` for one text."""
    return bool(looks_garbled(pa.array([text]))[0])
