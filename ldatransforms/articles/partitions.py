"""The columns that Spark, Hive and pandas keep in folder names such as label=sport."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ldatransforms.articles.names import field_of
from ldatransforms.articles.records import Piece, Record
from ldatransforms.articles.values import valid_text

_FOLDERS = re.compile(r"(?:/\w+=[^/]*)+(?=/[^/]*$)")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def _columns(folders: str, own: Iterable[str]) -> dict[str, Any]:
    """The value for each folder's column. One that would compete with an `own` column gets a prefix."""
    fields = set(map(field_of, own)) - {""}
    return {
        f"partition_{name}" if field_of(name) in fields else name: None
        if value == _NULL
        else valid_text(unquote(value))
        for name, _, value in (folder.partition("=") for folder in folders[1:].split("/"))
        if name not in own
    }


def _with_columns(piece: Piece, folders: str) -> Piece:
    if isinstance(piece, Record):
        return piece._replace(values=piece.values | _columns(folders, piece.values))
    added = {name: [value] * piece.rows for name, value in _columns(folders, piece.columns).items()}
    return piece if piece.read_before else replace(piece, columns=piece.columns | added)


def with_partitions(pieces: Iterator[Piece], path: str) -> Iterator[Piece]:
    """A file's records with the columns that the folders just above it stand for."""
    folders = _FOLDERS.search(path)
    return (_with_columns(piece, folders[0]) for piece in pieces) if folders else pieces
