"""Telling a file's format from its first bytes, since names such as .json, .txt and .xls often mislead."""

import posixpath
import re
from collections import Counter
from enum import Enum, auto

from ldatransforms.articles.formats.csv import LONG_DELIMITER, named_fields
from ldatransforms.articles.formats.json import PRINTED_DICTS
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.streams import COMPRESSED_SUFFIXES
from ldatransforms.errors import UserError


class Format(Enum):
    PARQUET = auto()
    WORKBOOK = auto()
    JSON_LINES = auto()
    JSON = auto()
    JSON_ROWS = auto()
    HTML_TABLE = auto()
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
_JSON_TEXTS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*(?:,\s*"|\]\s*$)')
_JSON_ROWS = re.compile(r'\s*\[\s*\[\s*(?:"|-?[\d.]+\s*,|null)')
_SENTENCE_END = re.compile(r"""。|[a-z\d][.]["”’)]?(?:\s|$)|</p>""")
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


def sentences(text: str) -> int:
    """About how many sentences end with a full stop, as headlines and the entries of lists do not."""
    return len(_SENTENCE_END.findall(text))


def _is_delimited(lines: list[str], delimiter: str) -> bool:
    """Whether nearly every line has the same number of delimiters inside it."""
    inside, count = Counter(line.strip().count(delimiter) for line in lines).most_common(1)[0]
    return inside > 0 and count >= max(3, 0.9 * len(lines))


def _is_html_table(head: str, name: str, settings: ReadSettings) -> bool:
    """Whether a page is a table of articles, rather than an article that has a table."""
    if "<table" not in head.lower():
        return False
    from ldatransforms.articles.formats.html import table_rows

    sheet = Sheet(table_rows(head), settings)
    return suffix(name) in _BINARY_SUFFIXES or (
        sheet.known and "<p" not in head.lower().partition("<table")[0]
    )


def text_format(head: str, name: str, settings: ReadSettings, one_of_many: bool = False) -> Format:
    """The format of a file that starts with `head`. Among many text files, one with tabs is still prose."""
    extension = suffix(name)
    lines = [line for line in head.split("\n", 200)[:200] if line.strip()]
    whole = sum(line.startswith("{") and line.rstrip().endswith(("}", "},")) for line in lines)
    opens_list = bool(lines) and lines[0].rstrip().endswith("[")
    if (2 * whole > len(lines) > 1 and not opens_list) or head.startswith(PRINTED_DICTS):
        return Format.JSON_LINES
    if _JSON_START.match(head):
        pretty = lines[0].strip() == "{" or (lines[0].lstrip().startswith("[") and not whole)
        return Format.JSON_LINES if extension in _LINES_SUFFIXES and not pretty else Format.JSON
    if extension not in _LINES_SUFFIXES and _JSON_TEXTS.match(head):
        return Format.JSON
    if _JSON_ROWS.match(head):
        return Format.JSON_ROWS
    if head.lstrip().startswith("<"):
        if _FEED.search(head, 0, 4096):
            return Format.FEED
        if _DOC.search(head, 0, 4096):
            return Format.DOCS
        if (not one_of_many or extension in _BINARY_SUFFIXES) and _is_html_table(head, name, settings):
            return Format.HTML_TABLE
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
        settings.columns
        or short_header
        or named_fields(head, settings) > 1
        or _is_delimited(lines, "\t")
        or _is_delimited(lines, LONG_DELIMITER)
    ):
        return Format.CSV
    if binary or extension not in TEXT_SUFFIXES:
        raise UserError(
            f"{name} is in no format that can be read. Give JSON, JSON Lines, CSV, Excel, Parquet, RSS, "
            "Atom, a <doc> dump or text files."
        )
    return Format.TEXT
