"""A feed given repeats, bad records and renamed fields."""

import json
import random

import pyarrow.parquet as pq
import pytest

from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.results import open_results
from tests.news import write_records
from tests.pipelines.feed.feeding import append, catch_up, ids, lines, records, small_steps, stored_ids


def test_repeats_and_bad_lines_are_stored_once(crawl, out):
    append(crawl, lines(records()[:30]) + b"broken\n" + lines(records()[:5]))
    catch_up(crawl.parent, out)
    crawl.write_bytes(lines(records()[10:40]) + b"broken\n")
    results = catch_up(crawl.parent, out)
    assert stored_ids(results) == ids(records()[:40])
    assert [results.summary[kind] for kind in ("records", "articles", "rejected", "repeats")] == [
        66,
        40,
        1,
        25,
    ]
    assert results.rejected()["raw"].to_pylist() == [b"broken"]


def renamed(some):
    return [{"id": record["id"], "title": record["title"], "zw": record["text"]} for record in some]


def test_a_renamed_field_stops_the_feed_and_loses_nothing(crawl, continued):
    append(crawl, lines(renamed(records()[300:330])))
    assert len(catch_up(crawl.parent, continued).rejected()) == 30
    append(crawl, lines(renamed(records()[330:360])))
    with pytest.raises(UserError, match="nearly every record.*'zw'"):
        catch_up(crawl.parent, continued)
    assert json.loads((continued / "_newstopics/status.json").read_text())["state"] == "failed"
    assert len(catch_up(crawl.parent, continued, Settings.of(fields={"text": "zw"})).articles()) == 330
    results = catch_up(continued / "rejected", continued)
    texts = {row["id"]: row["text"] for row in results.articles().to_pylist()}
    assert texts == {record["id"]: record["text"] for record in records()[:360]}
    assert len(results.rejected()) == 30


@pytest.mark.parametrize(
    ("odd", "mend"),
    [
        ({"sj": "2024-03-01 08:00"}, {"fields": {"published": "sj"}}),
        ({"bt": "台风", "published": "2024-03-01 08:00"}, {"fields": {"title": "bt"}}),
        ({"meta": {"lai": "晚报"}}, {"fields": {"source": "meta.lai"}}),
        ({"bh": 7, "url": "https://example.com/7"}, {"fields": {"id": "bh"}}),
        ({"source": "晚报"}, {"fields": {"source": ""}}),
        ({"published": "01/02/2024"}, {"date_order": "dmy"}),
    ],
)
def test_articles_that_come_again_after_a_mend_are_repeats(crawl, continued, odd, mend):
    plain = [{"text": records()[300 + n]["text"], "published": f"2024-03-01 09:0{n}"} for n in range(5)]
    news = [*plain, {"text": "沿海地区发布预警。", **odd}]
    append(crawl, lines(news))
    assert len(catch_up(crawl.parent, continued)) == 306
    append(crawl, lines([*news, {"text": "预警已经解除。", **odd}]))
    assert len(catch_up(crawl.parent, continued, Settings.of(**mend))) == 307
    append(crawl, lines(news))
    results = catch_up(crawl.parent, continued)
    assert (len(results), len(results.rejected())) == (307, 0)


def test_a_feed_may_start_with_nothing_but_bad_records(crawl, out):
    append(crawl, b"broken\n" * 60)
    with pytest.raises(UserError, match="nearly every record"):
        catch_up(crawl.parent, out)
    assert not out.exists()
    results = catch_up(crawl.parent, out, keep_rejecting=True)
    assert (len(results.articles()), len(results.rejected())) == (0, 60)
    append(crawl, lines(records()[:20]))
    assert catch_up(crawl.parent, out).model.topics > 1
    assert pq.read_table(out / "articles")["label"].null_count == 0


def test_wrong_dates_do_not_end_live_stories(tmp_path, batch_result):
    news = records()[:400]
    odd = [
        {"id": f"odd{n}", "title": f"Quenmore{n} Zorblat{n}", "published": published}
        for n, published in enumerate(["3732-05-01", None, "1971-01-01", "2031-01-01"] * 3)
    ]
    stories = []
    for name, some in {"plain": news, "odd": [*news[:200], *odd, *news[200:]]}.items():
        results = catch_up(
            write_records(tmp_path / f"{name}.jsonl", some), tmp_path / name, model=batch_result
        )
        rows = results.articles().to_pylist()
        assert all(row["story_id"] for row in rows)
        stories.append([row["story_id"] for row in rows if not row["id"].startswith("odd")])
    assert score(*stories).bcubed_f1 > 0.97


ODD_VALUES = [{}, [], [[]], [{}], {"a": {"b": []}}, None, 2**70, -1, 1.5, True, "\ud800", "", [1, "a"], "\0"]


@pytest.mark.parametrize("seed", range(2))
def test_no_message_is_poison(crawl, out, seed):
    chance, names = random.Random(seed), ["id", "published", "url", "text", "a", "A", "story_id", "", "extra"]
    for start in range(0, 60, 20):
        odd = [
            {**record, **{name: chance.choice(ODD_VALUES) for name in chance.sample(names, 3)}}
            for record in records()[start : start + 20]
        ]
        append(crawl, "".join(f"{json.dumps(value)}\n" for value in [*odd, 7, None, "text"]).encode())
        results = catch_up(crawl.parent, out)
    assert len(pq.read_table(out / "articles")) + len(results.rejected()) == 69
    assert len(results) > 50


def test_bad_input_in_a_backlog_stops_the_feed_after_the_steps_before_it(crawl, continued, monkeypatch):
    small_steps(monkeypatch, 60)
    append(crawl, lines([*records()[300:500], *renamed(records()[500:700])]))
    with pytest.raises(UserError, match="nearly every record"):
        catch_up(crawl.parent, continued)
    assert sorted(stored_ids(open_results(continued))) == sorted(ids(records()[:500]))
