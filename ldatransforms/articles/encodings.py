"""Which encoding a text has."""

import codecs
import re
from typing import BinaryIO

_READ_BYTES = 1 << 18
_WINDOW_BYTES = 1 << 14
# A longer sample was no more accurate, and is slower and more likely to hold a damaged character.
_SAMPLE_BYTES = 512
_ENOUGH = re.compile(rb"(?:[\t-~]*+[^\t-~]){%d}" % (_SAMPLE_BYTES + 8))
# The zeros are those of English in UTF-16.
_NOT_ASCII = re.compile(rb"[\x80-\xff]|\0[^\0]\0[^\0]\0")
# The middle of a stretch of ASCII. It is matched in pairs of bytes, so that UTF-16 stays aligned without it.
_PLAIN = re.compile(rb"(?<=[\t-~]{3})(?:[\t-~]{2})+(?=[\t-~]{3})")
_CHARSET = re.compile(rb"""(?i)(?:text/html; ?|<meta )charset=["']?([\w-]+)""")

# Single-byte encodings accept nearly any bytes, so each one more would claim damaged UTF-8.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5hkscs", "euc_kr", "shift_jis_2004", "euc_jis_2004", "cp1252"),
)
# Files that are said to be in one of these commonly use the characters of its superset.
_CODECS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "euc_kr": "cp949", "utf-8-sig": "utf-8"}


def text_sample(stream: BinaryIO) -> bytes:
    """The first text that is not plain ASCII, since only that tells encodings apart."""
    while block := stream.read(_READ_BYTES):
        if (not block.isascii() or 0 in block) and (first := _NOT_ASCII.search(block)):
            text = block[max(first.start() - 40, 0) & ~1 :] + stream.read(_WINDOW_BYTES)
            text = text[:_WINDOW_BYTES].replace(bytes(4), b"")  # without the holes that truncation leaves
            enough = _ENOUGH.match(text)
            return _PLAIN.sub(b"", enough[0] if enough else text)
    return b""


def choose_encoding(sample: bytes, stated: str | None, heading: bytes = b"") -> str:
    """The codec for the encoding that the user stated, or else for the one that chardet finds in `sample`.

    `heading` is the start of a web page. A charset that it declares is one more for chardet to choose from,
    and is not simply believed, since servers and templates often declare the wrong one.
    """
    if stated is None and sample:
        import chardet

        declared = (
            chardet.registry.lookup_encoding(name.decode()) for name in _CHARSET.findall(heading[:4096])
        )
        choices = (*_ENCODINGS, *(name for name in declared if name and name != "iso8859-1"))
        found = chardet.detect(
            sample, max_bytes=_SAMPLE_BYTES, include_encodings=choices, no_match_encoding="utf-8"
        )
        stated = found["encoding"]
    name = codecs.lookup(stated or "utf-8").name
    if name == "utf-16":
        return "utf-16-be" if sample.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return _CODECS.get(name, name)


def is_wide(encoding: str) -> bool:
    """Whether a line feed takes more than one byte, so that the text cannot be cut at that byte."""
    return encoding.startswith(("utf-16", "utf-32"))


def decoding_errors(encoding: str) -> str:
    """Invalid bytes are kept as surrogates where the codec allows, so that a rejected record is exact."""
    return "replace" if is_wide(encoding) else "surrogateescape"
