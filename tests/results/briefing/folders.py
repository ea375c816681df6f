"""Result folders whose clusters are given rather than found, so that tests know every answer."""

import zlib
from collections import defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from ldatransforms.articles.schema import REJECTED_SCHEMA, article_schema
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.model import TopicModel
from ldatransforms.results import open_results
from ldatransforms.store import tables
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, MERGES, REJECTED
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.vocabulary import Vocabulary

ZONE = ZoneInfo("Asia/Shanghai")
_FIELDS = [
    *article_schema(),
    pa.field("channel", pa.string()),
    *tables.TOPIC_COLUMNS,
    *tables.CLUSTER_COLUMNS,
]
SCHEMA = pa.schema({field.name: field.type for field in _FIELDS} | {"version_of": pa.string()})
TIME = SCHEMA.field("published").type
FIRE, EXAM, BULLETIN, BRIDGE, COFFEE, TRADE = range(1, 7)
MORNING = ("--since", "24h", "--as-of", "2020-04-09T08:00")

HOSTILE = [
    '</script><img src=x onerror="window.hacked=1">',
    "=SUM(1,2)",
    "\x1b]0;title\x07\x1b[31mred\x9b2J\u202egnp.exe",
    "[click](javascript:window.hacked=1) **bold** <b>tag</b>",
    "{{ 7 * 7 }} {n} <r>rich</r>",
]
HOSTILE_URLS = [
    "javascript:window.hacked=1",
    " JaVaScRiPt:window.hacked=1//https://example.com",
    "https://example.com/\x1b[2J",
    "https://example.com/a (b)<i>",
    "external:c:\\calc.exe",
]


def at(day, hour=12.0):
    """A time on a day of April 2020."""
    return datetime(2020, 4, 1, tzinfo=ZONE) + timedelta(days=day - 1, hours=hour)


def article(story, published, headline="A headline", **columns):
    defaults = {"subtopic_id": story and story * 10, "title": headline, "keywords": headline.split()[:3]}
    return {
        "story_id": story,
        "published": published,
        "headline": headline,
        "text": "",
        "content_hash": zlib.crc32(f"{headline}{published}{columns}".encode()),
        **defaults,
        **columns,
    }


def background(days, per_day=10):
    """One-off stories, from 1000 up."""
    return [
        article(1000 + 100 * day + n, at(day, 1 + 22 * n / per_day), f"杂闻 第{day}天 之{n}")
        for day in days
        for n in range(per_day)
    ]


def newsroom():
    """Nine days in which, as of `MORNING`, each kind of story has its known place."""
    news = [
        article(
            FIRE, at(7, 20), "山火 发生 救援", key="first", source="晚报", url="https://example.com/fire"
        ),
        article(FIRE, at(7, 21), "山火 发生 转载", duplicate_of="first", source="快报"),
        *(article(FIRE, at(8, 9 + n), f"山火 扑救 进展{n}", source="晚报") for n in range(2)),
        *(
            article(FIRE, at(8, 15 + n), f"山火 起因 调查{n}", subtopic_id=11, source="日报")
            for n in range(4)
        ),
        article(FIRE, at(9, 15), "山火 扑灭 结束", subtopic_id=12),
        *(
            article(
                EXAM, at(8, 10 + n), f"高考 延期 解读{n}", url=f"https://www.exam.example/{n}", text=EXAM_TEXT
            )
            for n in range(5)
        ),
        *(article(BULLETIN, at(day, 9 + n), f"新增 病例 {n}例") for day in range(1, 9) for n in range(day)),
        article(BRIDGE, at(2), "大桥 封闭"),
        article(BRIDGE, at(8), "大桥 重开"),
        article(COFFEE, at(8, 18), "咖啡 公司 造假", text="瑞幸咖啡承认造假。"),
        *(article(TRADE, at(day, 13 + n), f"贸易 谈判 第{day}轮") for day in range(1, 9) for n in range(3)),
        *background(range(1, 9)),
    ]
    odd = [
        article(TRADE, datetime(3732, 1, 1, tzinfo=ZONE), "贸易 错误 日期"),
        article(TRADE, None, "贸易 没有 日期"),
        article(None, at(8), "……", keywords=[], topic_mixture=None, unclustered_reason="no usable words"),
    ]
    return sorted(news, key=lambda row: row["published"]) + odd


EXAM_TEXT = "中新网4月8日电 今年高考延期一个月举行，考试时间为七月。第二句。"


def hostile():
    return [
        article(1 + n // 3, at(1, n), title, url=url, source=title, id=title, keywords=[title], text=title)
        for n, (title, url) in enumerate(zip(HOSTILE, HOSTILE_URLS, strict=True))
    ]


def write_result(
    folder, rows, *, summarised=None, merges=(), topics=3, k_curve=None, file_rows=50, story_columns=None
):
    """Commit `rows`. The stories and sub-topics describe only the first `summarised`, as in a feed.

    `story_columns` gives further columns of the stories' table, each as a dict by story id.
    """
    mixtures = np.eye(topics) * 0.7 + 0.3 / topics
    rows = [
        {"key": f"k{n}", "id": f"a{n}", "topic_mixture": mixtures[(row["story_id"] or 0) % topics], **row}
        for n, row in enumerate(rows)
    ]
    words = pa.array([f"word{n}" for n in range(4 * topics)])
    counts = np.kron(np.eye(topics), np.ones((4, 1))).astype(np.float32) * 9 + 1
    model = TopicModel(
        TokenizerSettings(),
        Vocabulary(words, np.ones(len(words), np.int64), len(rows)),
        np.empty(0, np.uint64),
        TopicCounts(counts, np.full(topics, 0.1), 0.01, 1, -1.0),
        np.full(topics, np.nan, np.float32),
    )
    rejected = [{"input": "/home/private/news.jsonl", "place": "line 7", "reason": "not JSON", "raw": b"{"}]
    summary = {"records": len(rows) + 1, "rejected": 1, "repeats": 0, "reading": {"reasons": {"not JSON": 1}}}
    with Writer(folder) as writer:
        staging = writer.begin()
        for start in range(0, len(rows), file_rows):
            staging.append(
                ARTICLES, pa.Table.from_pylist(rows[start : start + file_rows], SCHEMA), f"{start:06}"
            )
        staging.append(REJECTED, pa.Table.from_pylist(rejected, REJECTED_SCHEMA))
        staging.append(MERGES, pa.Table.from_pylist(list(merges), tables.MERGES_SCHEMA))
        stories = _summary(rows[:summarised], tables.stories_schema(TIME))
        for name, values in (story_columns or {}).items():
            column = pa.array(map(values.get, stories["story_id"].to_pylist()))
            stories = pa.table({each: stories[each] for each in stories.column_names} | {name: column})
        staging.write_table("stories.parquet", stories)
        staging.write_table("subtopics.parquet", _summary(rows[:summarised], tables.subtopics_schema(TIME)))
        staging.write_table("topics.parquet", model.topics_table())
        if k_curve is not None:
            staging.write_table("k_curve.parquet", k_curve)
        for name, data in model.files().items():
            staging.write_bytes(f"model/{name}", data)
        notes = {"summary": summary | {"settings": {"lda": {"seed": 7}}, "seconds": {"fit": 1.5}}}
        writer.commit(staging, notes, replace_all=True)
    return open_results(folder)


def append_rows(folder, rows):
    """Commit more articles, as a feed's step does."""
    with Writer(folder) as writer:
        staging = writer.begin()
        staging.append(ARTICLES, pa.Table.from_pylist(rows, SCHEMA))
        writer.commit(staging)


def _summary(rows, schema):
    """Each cluster is named for its last article, which a briefing as of an earlier time must not show."""
    clusters = defaultdict(list)
    for row in rows:
        if row["story_id"] is not None:
            clusters[row[schema.names[0]]].append(row)
    described = [
        {"name": last["headline"], "representative_key": last["key"], "size": len(others) + 1, **last}
        | {"recurring": last["headline"].startswith("新增")}
        for *others, last in clusters.values()
    ]
    return pa.Table.from_pylist(described, schema)
