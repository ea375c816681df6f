import math
from statistics import NormalDist

import numpy as np
import pytest

from ldatransforms.results.briefing.rising import _surprise
from tests.results.briefing.folders import article, at, background, write_result


def story(counts, **columns):
    """Story 1, with these numbers of articles on the days from the first."""
    return [
        article(1, at(day, 9 + n / 10), **columns)
        for day, count in enumerate(counts, 1)
        for n in range(count)
    ]


def briefing(folder, rows, day=8):
    return write_result(folder, rows, file_rows=1000).briefing("1d", f"2020-04-{day:02}")


@pytest.mark.parametrize(
    ("counts", "rises"),
    [
        pytest.param([0, 0, 0, 0, 0, 0, 0, 6], True, id="out of nothing"),
        pytest.param([1, 1, 1, 1, 1, 1, 1, 8], True, id="above its own past"),
        pytest.param([9, 9, 9, 9, 9, 9, 9, 11], False, id="large and steady"),
        pytest.param([0, 0, 0, 0, 0, 0, 20, 10], False, id="fading since yesterday"),
        pytest.param([1, 0, 0, 0, 0, 0, 20, 12], False, id="fading after an early mention"),
        pytest.param([0, 0, 0, 0, 0, 0, 0, 3], False, id="too few to tell"),
    ],
)
def test_a_story_is_compared_with_its_own_past(tmp_path, counts, rises):
    digest = briefing(tmp_path, story(counts) + background(range(1, 9), 40))
    assert [card["story_id"] for card in digest["rising"]] == [1] * rises
    assert digest["rising_unknown"] is None


def test_a_busy_day_lifts_no_story_that_keeps_its_share(tmp_path):
    rows = story([3] * 7 + [12]) + background(range(1, 8), 20)
    assert not briefing(tmp_path / "busy", rows + background([8], 80))["rising"]
    [card] = briefing(tmp_path / "usual", rows + background([8], 11))["rising"]
    assert (card["rising_articles"], card["rising_expected"]) == (12, 3.0)


def test_reprints_alone_are_no_evidence(tmp_path):
    rows = [article(1, at(8, 1), key="wire"), *story([0] * 7 + [20], duplicate_of="wire")]
    assert not briefing(tmp_path, rows + background(range(1, 9), 40))["rising"]


def test_the_first_day_has_too_little_history(tmp_path):
    digest = briefing(tmp_path, story([30]) + background([1], 40), day=1)
    assert (digest["rising"], digest["rising_unknown"]) == ([], "too_little_history")


def test_a_thin_collection_is_compared_by_the_week(tmp_path):
    rows = story([0] * 23 + [2] * 5) + background(range(1, 29), 4)
    digest = write_result(tmp_path, rows).briefing()
    assert [card["story_id"] for card in digest["rising"]] == [1]
    assert (digest["window"]["as_of"] - digest["rising_since"]).days == 6


@pytest.mark.parametrize(
    ("now", "before", "share"), [(5, 0, 0.5), (8, 7, 0.125), (30, 40, 0.25), (6, 1, 0.5)]
)
def test_the_score_is_close_to_the_binomial_tail(now, before, share):
    total = now + before
    tail = sum(math.comb(total, k) * share**k * (1 - share) ** (total - k) for k in range(now, total + 1))
    score = _surprise(np.array(now), np.array(before), np.array(share))
    assert score == pytest.approx(-NormalDist().inv_cdf(tail), abs=0.15)
