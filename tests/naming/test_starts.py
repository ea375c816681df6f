import numpy as np
import pytest

from ldatransforms.naming.starts import set_aside_dates


def set_aside(*subtopics):
    """The days that are set aside in one story, whose sub-topics have articles on these days."""
    days = np.concatenate(subtopics).astype(float)
    ids = np.repeat(np.arange(len(subtopics)), [len(part) for part in subtopics])
    order = np.random.default_rng(0).permutation(len(days))
    mask = set_aside_dates(np.zeros(len(days), int), ids[order], days[order] * 86_400)
    return sorted(days[order][mask].tolist())


def test_a_verdict_dated_on_the_day_of_the_crime():
    assert set_aside([0.5, 1, 1, 2, 3], [0, 230, 230, 231, 233]) == [0]


def test_lone_dates_long_before_the_story():
    assert set_aside([-900], [-400], np.arange(30) / 4, [np.nan]) == [-900, -400]


@pytest.mark.parametrize(
    "days",
    [[0], [0, 400], [0, 400, 401], np.arange(12) * 31, [0, 1, 2, *np.arange(100, 140)], [0, 20, 20, 21, 22]],
    ids=["alone", "pair", "too few to judge", "monthly", "an earlier wave", "a short silence"],
)
def test_dates_that_stand(days):
    assert set_aside(days) == []


def test_a_few_close_dates_do_not_open_a_large_story():
    assert set_aside([-900, -899, -898, *np.arange(400) / 10]) == [-900, -899, -898]


def test_no_dated_or_clustered_article():
    ids = np.array([-1, 1])
    assert not set_aside_dates(ids, ids, np.array([0, np.nan])).any()
