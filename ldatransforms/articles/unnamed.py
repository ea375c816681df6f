"""Telling a title, a time or an address by a column's values, where its name does not settle it."""

import re
from itertools import islice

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
# Addresses that are not the article's own.
_OTHER_ADDRESSES = re.compile(
    "im(?:a?g|age)|pic|photo|thumb|cover|icon|logo|avatar|head|video|audio|media|user|author|profile|account|"
    "comment|parent|sub|list|categor|channel|refer|start|feed|home|site|next|external|amp|"
    "[图圖]|封面|[头頭][像条]|[视視][频頻]|用[户戶]|作者|主[页頁]|[评評][论論]|[栏欄]目|列表",
    re.IGNORECASE,
)
_ADDRESS_NAME = re.compile(
    "(?:ur[li]|link|href|[链鏈]接|[连連][结結]|[网網]址|地址|详情页)s?$", re.IGNORECASE
)
_TIME_NAME = re.compile("date|time|日期|时间|時間", re.IGNORECASE)
_HEADLINE = r"(\S+\s+){3}\S|(\p{Han}.*){6}"
_SAMPLED, _SHORTEST_TIME, _LONGEST_TIME = 20, 6, 40


def holds_headlines(values: pa.StringArray, texts: pa.StringArray) -> bool:
    """Whether values are as long as headlines and differ from text to text, unlike a section's name."""
    rows = filled(values)
    varied = 3 * len(values.filter(rows).unique()) > len(pc.unique(texts.filter(rows)))
    return bool(varied and 2 * matches(values, _HEADLINE).sum() >= rows.sum())


def holds_addresses(name: str, column: Column) -> bool:
    """Whether a column has a name such as `detail_url`, and web addresses as its first values."""
    if not _ADDRESS_NAME.search(name) or _OTHER_ADDRESSES.search(name):
        return False
    values = _first_values(column)
    return 2 * sum(value.startswith(("http://", "https://", "//")) for value in values) > len(values)


def _first_values(column: Column) -> list[str]:
    cells = column if isinstance(column, list) else as_list(column.drop_null()[:_SAMPLED])
    return list(islice(filter(None, map(to_text, cells)), _SAMPLED))


def holds_times(name: str, column: Column) -> bool:
    """Whether a column's first values are dates. Bare numbers count only under a name that says so."""
    values = _first_values(column)
    dates = [
        text
        for text in values
        if _SHORTEST_TIME <= len(text) <= _LONGEST_TIME
        and (_TIME_NAME.search(name) or re.fullmatch(r"\d+[-/年][\d\s\-/年月日:.TZ+]+", text))
        and (parse_time(text) or possible_orders(text))
    ]
    return 2 * len(dates) > len(values)
