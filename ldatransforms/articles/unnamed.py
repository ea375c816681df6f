"""Telling a title or a time by a column's values, where its name does not settle it."""

import re
from itertools import islice
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.dates import parse_time, possible_orders
from ldatransforms.articles.values import Column, as_list, filled, matches, to_text

# These hold the headline in some exports, and a section or an author in others.
MAYBE_TITLES = frozenset(["name", "名称", "名稱", "主题", "主題"])
# Times that are not the article's own.
OTHER_TIMES = re.compile(
    "crawl|scrap|spider|fetch|download|collect|insert|ingest|import|export|retriev|access|sav|modif|updat|"
    "expir|partition|comment|repl[yi]|user|birth|[采採]集|[抓爬]取|入[库庫]|下[载載]|[导導]出|修改|更新|[评評][论論]|注册",
    re.IGNORECASE,
)
_TIME_NAME = re.compile("date|time|日期|时间|時間", re.IGNORECASE)
_HEADLINE = r"(\S+\s+){3}\S|(\p{Han}.*){6}"
_SAMPLED, _SHORTEST_TIME, _LONGEST_TIME = 20, 6, 40


def holds_headlines(values: pa.StringArray, texts: pa.StringArray) -> bool:
    """Whether values are as long as headlines, and vary with the texts as a section's name does not."""
    rows = filled(values)
    varied = 3 * len(values.filter(rows).unique()) > len(pc.unique(texts.filter(rows)))
    return bool(varied and 2 * matches(values, _HEADLINE).sum() >= rows.sum())


def holds_times(name: str, column: Column) -> bool:
    """Whether a column's first values are dates. Bare numbers count only under a name that says so."""
    cells = column if isinstance(column, list) else as_list(column.drop_null()[:_SAMPLED])
    values = list(islice(filter(None, map(to_text, cells)), _SAMPLED))
    dates = [
        text
        for text in values
        if _SHORTEST_TIME <= len(text) <= _LONGEST_TIME
        and (_TIME_NAME.search(name) or re.fullmatch(r"\d+[-/年][\d\s\-/年月日:.TZ+]+", text))
        and (parse_time(text, ZoneInfo("UTC")) or possible_orders(text))
    ]
    return 2 * len(dates) > len(values)
