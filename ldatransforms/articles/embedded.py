"""Fields that sit inside other fields: all of them in a whole page, and the time in a source cell."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.dates import parse_time
from ldatransforms.articles.fields import Fields
from ldatransforms.articles.pages import WHOLE_PAGE, read_pages
from ldatransforms.articles.values import matches

_DAY = r"(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?"
_TIME = re.compile(
    rf"(?:[发發][布佈表])?(?:时间|時間|日期)?[:：]?\s*({_DAY}(?:[\sT]*\d\d?:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?)?)"
)
_AROUND_SOURCE = re.compile(r"^[\s|·,，/-]*(?:[来來]源[:：]?\s*)?|[\s|·,，/-]*$|[(（]\s*[)）]")


def _in_rows(rows: np.ndarray, values: list[str], others: pa.StringArray | None = None) -> pa.StringArray:
    """A column with `values` in the rows that are true, and `others` or nulls in the rest."""
    others = pa.nulls(len(rows), pa.string()) if others is None else others
    return pc.replace_with_mask(others, pa.array(rows), pa.array(values, pa.string()))


def with_pages(
    fields: Fields, texts: pa.StringArray, threads: int | None
) -> tuple[pa.StringArray, np.ndarray]:
    """`texts` with each whole page replaced by its article, and which rows were such pages.

    The pages' other fields are offered to `fields`.
    """
    rows = matches(texts, WHOLE_PAGE) & (not fields.block.read_before)
    if not rows.any():
        return texts, rows
    pages = read_pages(texts.filter(rows).to_pylist(), threads)
    for field in ("title", "published", "source", "url"):
        fields.offer(field, f"(the page's {field})", _in_rows(rows, [getattr(page, field) for page in pages]))
    return _in_rows(rows, [page.text for page in pages], texts), rows


def without_times(fields: Fields, sources: pa.StringArray) -> pa.StringArray:
    """The outlets of cells such as "青岚日报 2024-03-01 08:30". Their times are offered to `fields`."""
    rows = matches(sources, _DAY) & (not fields.block.read_before)
    rows &= ~matches(sources, "://", rows)
    if not rows.any():
        return sources
    outlets, times = [], []
    for cell in sources.filter(rows).to_pylist():
        found = _TIME.search(cell)
        time = found[1] if found and parse_time(found[1]) else ""
        outlets.append(_AROUND_SOURCE.sub("", _TIME.sub("", cell, 1)) if time else cell)
        times.append(time)
    fields.offer("published", "(the time in the source)", _in_rows(rows, times))
    return _in_rows(rows, outlets, sources)
