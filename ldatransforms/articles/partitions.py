"""The columns that Spark, Hive and pandas keep in folder names such as label=sport."""

import re
from dataclasses import replace
from urllib.parse import unquote

from ldatransforms.articles.names import field_of
from ldatransforms.articles.records import Block
from ldatransforms.articles.values import Column, valid_text

_FOLDERS = re.compile(r"(?:/\w+=[^/]*)+(?=/[^/]*$)")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(block: Block, path: str) -> Block:
    """`block` with the columns that the folders just above its file stand for, unless it has its own."""
    if block.read_before or not (folders := _FOLDERS.search(path)):
        return block
    own = set(map(field_of, block.columns)) - {""}
    columns: dict[str, Column] = {}
    for name, _, value in (folder.partition("=") for folder in folders[0][1:].split("/")):
        if name not in block.columns:
            cell = None if value == _NULL else valid_text(unquote(value))
            columns[f"partition_{name}" if field_of(name) in own else name] = [cell] * block.rows
    return replace(block, columns=block.columns | columns)
