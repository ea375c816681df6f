"""Telling a file's format from its first bytes, since names such as .json, .txt and .xls often mislead."""

import posixpath
import re
from collections import Counter
from enum import Enum, auto

from ldatransforms.articles.formats.csv import named_fields
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.streams import COMPRESSED_SUFFIXES
from ldatransforms.errors import UserError


class Format(Enum):
    PARQUET = auto()
    WORKBOOK = auto()
    JSON_LINES = auto()
    JSON = auto()
    CSV = auto()
    FEED = auto()
    DOCS = auto()
    TEXT = auto()


TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".html", ".htm", ".shtml")
_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jl", ".jsonlines")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_XML_SUFFIXES = (".xml", ".rss", ".atom", ".rdf")
_BINARY_SUFFIXES = (".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (
    *TEXT_SUFFIXES,
    *_LINES_SUFFIXES,
    *_TABLE_SUFFIXES,
    *_XML_SUFFIXES,
    *_BINARY_SUFFIXES,
    *(".json", ".dat"),
)

_MAGIC = {b"PAR1": Format.PARQUET, b"PK\x03\x04": Format.WORKBOOK, b"\xd0\xcf\x11\xe0": Format.WORKBOOK}
_JSON_START = re.compile(r'(?:[\s\[,]++|/\*.*?\*/|(?://|```).*)*+\{\s*["}]|\s*\[\s*\]\s*$')
_FEED = re.compile(r"<(?:rss|feed|rdf:RDF|channel)[\s>]")
_DOC = re.compile(r"<doc[\s>]", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def suffix(name: str) -> str:
    """A file's extension in lower case, beneath that of its compression. A number is no extension."""
    stem, extension = posixpath.splitext(name.lower())
    extension = posixpath.splitext(stem)[1] if extension in COMPRESSED_SUFFIXES else extension
    return "" if extension[1:].isdigit() else extension


def binary_format(head: bytes) -> Format | None:
    return _MAGIC.get(head[:4])


def _is_tabbed(lines: list[str]) -> bool:
    """Whether nearly every line has the same number of tabs inside it."""
    tabs, count = Counter(line.strip().count("\t") for line in lines).most_common(1)[0]
    return tabs > 0 and count >= max(3, 0.9 * len(lines))


def text_format(head: str, name: str, settings: ReadSettings, one_of_many: bool = False) -> Format:
    """The format of a file that starts with `head`. Among many text files, one with tabs is still prose."""
    extension = suffix(name)
    lines = [line for line in head.split("\n", 200)[:200] if line.strip()]
    whole = sum(line.startswith("{") and line.rstrip().endswith(("}", "},")) for line in lines)
    opens_list = bool(lines) and lines[0].rstrip().endswith("[")
    if (2 * whole > len(lines) > 1 and not opens_list) or head.startswith("{'"):
        return Format.JSON_LINES
    if _JSON_START.match(head):
        pretty = lines[0].strip() == "{" or (lines[0].lstrip().startswith("[") and not whole)
        return Format.JSON_LINES if extension in _LINES_SUFFIXES and not pretty else Format.JSON
    if head.lstrip().startswith("<"):
        if _FEED.search(head, 0, 4096):
            return Format.FEED
        if _DOC.search(head, 0, 4096):
            return Format.DOCS
    if extension in _LINES_SUFFIXES or not lines and not one_of_many:
        return Format.JSON_LINES
    if extension == ".json":
        return Format.JSON
    if extension in _TABLE_SUFFIXES:
        return Format.CSV
    if extension in _XML_SUFFIXES and "<item" in head:
        return Format.FEED
    if one_of_many:
        return Format.CSV if lines and named_fields(lines[0], settings) > 1 else Format.TEXT
    binary = len(_CONTROL.findall(head, 0, 4096)) > 2 + min(len(head), 4096) // 50
    short_header = len(lines[0]) < 60 and ", " not in lines[0] and named_fields(lines[0], settings)
    if not binary and (
        settings.columns or short_header or named_fields(head, settings) > 1 or _is_tabbed(lines)
    ):
        return Format.CSV
    if binary or extension not in TEXT_SUFFIXES:
        raise UserError(
            f"{name} is in no format that can be read. Give JSON, JSON Lines, CSV, Excel, Parquet, RSS, "
            "Atom, a <doc> dump or text files."
        )
    return Format.TEXT
