"""Telling a file's format from its first bytes, since names such as .json, .txt and .xls often mislead."""

import re
import zipfile
from collections import Counter
from typing import TYPE_CHECKING

from ldatransforms.articles.formats import TEXT_SUFFIXES, Format, press
from ldatransforms.articles.formats.csv import LONG_DELIMITER, fields_in_header
from ldatransforms.articles.formats.json import PRINTED_DICTS
from ldatransforms.articles.formats.labelled import labelled_articles
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.pages import WHOLE_PAGE
from ldatransforms.articles.paths import suffix
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

_MAGIC = {
    re.compile(pattern, re.DOTALL): format
    for pattern, format in {
        rb"PAR1": Format.PARQUET,
        rb"PK\x03\x04|PK\x05\x06": Format.ZIP,
        rb"\xd0\xcf\x11\xe0": Format.WORKBOOK,
        rb"SQLite format 3\0": Format.SQLITE,
        rb"WARC/[01]\.": Format.WARC,
        rb".{257}ustar[\0 ]": Format.TAR,
        rb"(?:From: <|MIME-Version:).{0,2000}multipart/related": Format.MHTML,
    }.items()
}
_SQL = (
    "an SQL dump of a database. Load it into that database and export the table of articles as CSV, or "
    "for an SQLite dump run: sqlite3 news.db < DUMP"
)
_BSON = "a BSON dump of a MongoDB collection. Convert it with: bsondump --outFile news.jsonl DUMP"
# What cannot be read but is often given, by its first bytes, with what to do instead.
_REFUSED = {
    re.compile(start): advice
    for start, advice in {
        rb"(?:\xef\xbb\xbf)?(?:-- .{0,40}SQL.{0,20}[Dd]ump|PGDMP|PRAGMA \w+=|BEGIN TRANSACTION;)": _SQL,
        rb"(?s)(?:\s|--[^\n]*+|/\*.*?\*/;?|SET [^;]*;)*+(?:CREATE|DROP|INSERT) (?:TABLE|INTO) ": _SQL,
        rb"(?s).{3}\0[\x02\x07\x10\x12]_id\0": _BSON,
        rb"\{\\rtf": "an RTF document. Open it in a word processor and save it as docx",
        rb"%PDF-": "a PDF document. Export the articles as Word, HTML or text instead",
        rb"Rar!\x1a|7z\xbc\xaf": "a RAR or 7z archive. Unpack it, and give the folder",
    }.items()
}
_REFUSED_SUFFIXES = {".sql": _SQL, ".bson": _BSON}
_JSON_START = re.compile(r'(?:[\s\[,]++|/\*.*?\*/|(?://|```).*)*+\{\s*["}]|\s*\[\s*\]\s*$')
_JSON_TEXTS = re.compile(r'\s*\[\s*"(?:[^"\\]|\\.)*+"\s*(?:,\s*"|\]\s*$)')
_JSON_ROWS = re.compile(r'\s*\[\s*\[\s*(?:"|-?[\d.]+\s*,|null)')
_FEED = re.compile(r"<(?:rss|feed|rdf:RDF|channel)[\s>]")
_DOC = re.compile(r"<doc[\s>]", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def refusal(source: "Source") -> UserError | None:
    """The error for a file of a known kind that cannot be read, such as a database dump."""
    by_start = (advice for start, advice in _REFUSED.items() if start.match(source.head, 0, 4096))
    advice = next(by_start, _REFUSED_SUFFIXES.get(suffix(source.name)))
    return UserError(f"{source.name} is {advice}.") if advice else None


def find_format(source: "Source") -> Format:
    """The format of a file. Raises `UserError` if it has none that can be read."""
    found = next((format for magic, format in _MAGIC.items() if magic.match(source.head)), None)
    if found is Format.ZIP:
        return _zip_format(source)
    if found is None and (error := refusal(source)):
        raise error
    return found or _json_format(source) or _markup_format(source) or _plain_format(source)


def _zip_format(source: "Source") -> Format:
    """Workbooks and Word documents are zip archives too, and are told by their members."""
    try:
        with source.seekable() as file:
            members = zipfile.ZipFile(file).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        kinds = (Format.WORKBOOK, Format.WORD)
        return next((kind for kind in kinds if suffix(source.name) in kind.suffixes), Format.ZIP)
    names = {member.filename for member in members}
    if "word/document.xml" in names:
        source.count_unpacked(sum(member.file_size for member in members))
        return Format.WORD
    is_workbook = any(name.startswith("xl/") for name in names) or {"content.xml", "mimetype"} <= names
    return Format.WORKBOOK if is_workbook else Format.ZIP


def _first_lines(head: str) -> list[str]:
    return [line for line in head.split("\n", 200)[:200] if line.strip()]


def _json_format(source: "Source") -> Format | None:
    head, lines = source.head_text, _first_lines(source.head_text)
    named_lines = suffix(source.name) in Format.JSON_LINES.suffixes
    whole = sum(line.startswith("{") and line.rstrip().endswith(("}", "},")) for line in lines)
    opens_list = bool(lines) and lines[0].rstrip().endswith("[")
    if (2 * whole > len(lines) > 1 and not opens_list) or head.startswith(PRINTED_DICTS):
        return Format.JSON_LINES
    if _JSON_START.match(head):
        pretty = lines[0].strip() == "{" or (lines[0].lstrip().startswith("[") and not whole)
        return Format.JSON_LINES if named_lines and not pretty else Format.JSON
    if not named_lines and _JSON_TEXTS.match(head):
        return Format.JSON
    return Format.JSON_ROWS if _JSON_ROWS.match(head) else None


def _markup_format(source: "Source") -> Format | None:
    head = source.head_text
    if not head.lstrip().startswith("<"):
        return None
    is_page = re.match(WHOLE_PAGE, head)
    if _FEED.search(head, 0, 4096) and not is_page:
        return Format.FEED
    if press.is_export(head):
        return Format.PRESS
    if _DOC.search(head, 0, 4096) and not is_page:
        return Format.DOCS
    if _is_html_table(source):
        return Format.HTML_TABLE
    return Format.PAGE if is_page and not source.settings.columns else None


def _is_html_table(source: "Source") -> bool:
    """Whether a page is a table of articles, rather than an article that has a table."""
    before, table, _ = source.head_text.lower().partition("<table")
    if not table or suffix(source.name) in Format.WORKBOOK.suffixes:
        return bool(table)
    if "<p" in before:
        return False
    from ldatransforms.articles.formats.html import table_rows

    # Old pages are laid out as tables, so among many pages one cell that says "Title" is not enough.
    return Sheet(table_rows(source.head_text), source.settings).known > source.one_of_many


def _is_delimited(lines: list[str], delimiter: str) -> bool:
    """Whether nearly every line has the same number of delimiters inside it."""
    inside, count = Counter(line.strip().count(delimiter) for line in lines).most_common(1)[0]
    return inside > 0 and count >= max(3, 0.9 * len(lines))


def _plain_format(source: "Source") -> Format:
    head, settings, extension = source.head_text, source.settings, suffix(source.name)
    lines = _first_lines(head)
    if not lines and not source.one_of_many:
        return Format.JSON_LINES
    for format in (Format.JSON_LINES, Format.JSON, Format.CSV):
        if extension in format.suffixes:
            return format
    if extension in Format.FEED.suffixes and "<item" in head:
        return Format.FEED
    if press.is_export(head) and not settings.columns:
        return Format.PRESS
    if labelled_articles(head) > 1 and not settings.columns:
        return Format.LABELLED
    if source.one_of_many:  # here a text with tabs in it is still prose
        return Format.CSV if lines and fields_in_header(lines[0], settings) > 1 else Format.TEXT
    binary = len(_CONTROL.findall(head, 0, 4096)) > 2 + min(len(head), 4096) // 50
    short_header = len(lines[0]) < 60 and ", " not in lines[0] and fields_in_header(lines[0], settings)
    if not binary and (
        settings.columns
        or short_header
        or fields_in_header(head, settings) > 1
        or _is_delimited(lines, "\t")
        or _is_delimited(lines, LONG_DELIMITER)
    ):
        return Format.CSV
    if binary or extension not in TEXT_SUFFIXES:
        raise UserError(
            f"{source.name} is in no format that can be read. Give JSON, CSV, Excel, Parquet, SQLite, RSS, "
            "web pages, WARC, text or Word files, or a zip or tar archive of them."
        )
    return Format.TEXT
