"""The quality gate: scores through the job's own stages, on generated news and on the real sets."""

import os
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.generated import generate
from benchmarks.labelled import SUBTOPICS, Corpus, b_cubed, load_records, mean_of, weeks_of
from ldatransforms import find_stories
from ldatransforms.clustering.settings import ClusterSettings

DATA = Path(os.environ.get("NEWSTOPICS_DATA", Path(__file__).parents[3] / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the labelled corpora are not here")


def f1(corpus, blank=None):
    return b_cubed(corpus.labels, corpus.run(ClusterSettings(), blank=blank)).f1


@cache
def briefs():
    """Reports so short that many of one story share few words."""
    return [row | {"aside": False} for row in pa.concat_tables(generate(3000, body_words=12)).to_pylist()]


def test_short_reports_need_their_topics_to_be_brought_together():
    corpus = Corpus(briefs())
    assert f1(corpus) > 0.87 > f1(corpus, blank="topic_mixture")


def test_like_events_need_their_dates_to_be_told_apart():
    """Half of each story's reports become a like event months later: the same words, but for one angle's."""

    def later(row):
        published = datetime.fromisoformat(row["published"]) + timedelta(200)
        return row | {"published": published.isoformat(), "label": row["label"] + " again"}

    corpus = Corpus([later(row) if row["angle"][-1] in "13" else row for row in briefs()])
    assert f1(corpus) > 0.85 > f1(corpus, blank="published")


def test_one_place_name_does_not_join_unrelated_headlines():
    titles = [
        "Eastmere bakery wins regional prize for rye bread",
        "Bus drivers in Eastmere reach pay deal after strike",
        "Eastmere school choir heads to national final",
        "Comet will be visible at dawn next week",
    ]
    assert len(find_stories([{"title": title, "published": "2024-03-01"} for title in titles]).stories) == 4


@needs_data
@pytest.mark.parametrize(
    ("name", "floor"),
    {
        "stories_dtels": 0.92,
        "stories_eventmonitor": 0.96,
        "stories_googlenews": 0.91,
        "feed_chinanews": 0.89,  # it moves by 0.01 with the seed
        "stories_ecbplus": 0.9,
        "stories_allsides": 0.76,
        "stories_allsides_dated": 0.87,
        "stories_epimine": 0.93,
        "stories_uci": 0.86,
    }.items(),
)
def test_real_stories_keep_their_score(name, floor):
    assert f1(Corpus(load_records(DATA, name))) > floor


@needs_data
def test_a_month_of_headlines_keeps_its_weekly_score():
    corpus = Corpus(
        [row for row in load_records(DATA, "stream_gnews") if "2025-06" <= row["published"] < "2025-07"]
    )
    found = corpus.run(ClusterSettings())
    assert mean_of([b_cubed(corpus.labels[week], found[week]) for week in weeks_of(corpus.days)]).f1 > 0.62


@needs_data
def test_real_subtopics_keep_their_score():
    corpora = [Corpus(load_records(DATA, name)) for name in SUBTOPICS]
    assert (
        np.mean([b_cubed(each.labels, each.run(ClusterSettings(), "subtopic_id")).f1 for each in corpora])
        > 0.54
    )
