"""The formats that can be read. To add one, write its reader, list it here and teach `sniff` to tell it."""

from collections.abc import Callable, Iterator
from enum import Enum
from importlib import import_module
from typing import Any


class Format(Enum):
    """Each format's reader, as "module.function", and the extensions that its files usually have.

    A reader takes a `Source` and yields its records, singly or in blocks. Its module is imported when the
    format is first met.
    """

    TEXT = "documents.read_text", ("", ".txt", ".text", ".md", ".markdown")
    PAGE = "documents.read_page", (".html", ".htm", ".shtml", ".xhtml")
    MHTML = "documents.read_mhtml", (".mhtml", ".mht")
    WORD = "documents.read_word", (".docx",)
    PRESS = "press.read_export", ()
    LABELLED = "labelled.read_labelled", ()
    JSON_LINES = "json_lines.read_json_lines", (".jsonl", ".ndjson", ".jl", ".jsonlines")
    JSON = "json.read_json", (".json",)
    JSON_ROWS = "json.read_json_rows", ()
    CSV = "csv.read_csv", (".csv", ".tsv", ".tab", ".psv")
    HTML_TABLE = "html.read_table", ()
    WORKBOOK = "excel.read_workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    # One package up, since the rows of a rejected/ table are read again as any of these formats.
    PARQUET = ".tables.read_parquet", (".parquet", ".pq")
    SQLITE = "sqlite.read_database", (".db", ".db3", ".sqlite", ".sqlite3")
    FEED = "xml.read_feed", (".xml", ".rss", ".atom", ".rdf")
    DOCS = "xml.read_docs", (".dat",)
    WARC = "warc.read_warc", (".warc", ".wet")
    ZIP = "archives.read_zip", (".zip",)
    TAR = "archives.read_tar", (".tar", ".tgz", ".tbz2", ".txz")

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.value[1]

    @property
    def reader(self) -> Callable[[Any], Iterator[Any]]:
        module, function = self.value[0].rsplit(".", 1)
        reader: Callable[[Any], Iterator[Any]] = getattr(import_module(f".{module}", __name__), function)
        return reader


TEXT_SUFFIXES = (*Format.TEXT.suffixes, *Format.PAGE.suffixes)
SUFFIXES = tuple(extension for format in Format for extension in format.suffixes)
