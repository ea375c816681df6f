import pytest

from ldatransforms.articles.tally import Tally
from ldatransforms.errors import UserError
from pipelines.feed.admission import bounded, check_streak, next_streak


def feed(*steps):
    streak = (0, 0)
    for good, bad in steps:
        tally = Tally(good + bad, good, bad, reasons={"broken": bad} if bad else {})
        check_streak(streak := next_streak(streak, tally), tally)


@pytest.mark.parametrize(
    "steps", [[(10_000, 0), (1, 60)], [(5, 0), *[(0, 1)] * 50], [(0, 49), (1, 0), (0, 1)]]
)
def test_a_run_of_bad_records_stops_the_feed(steps):
    with pytest.raises(UserError, match="broken"):
        feed(*steps)


def test_a_steady_share_of_bad_records_does_not():
    feed(*[(1, 3)] * 100, *[(0, 30), (10, 0)] * 10)
    assert next_streak((50, 50), Tally(10, 10)) == (0, 0)


def test_pages_without_words_count_as_bad():
    tally = Tally(60, 60, wordless=60)
    with pytest.raises(UserError, match="no title or text"):
        check_streak(next_streak((0, 0), tally), tally)


def test_reasons_are_bounded_and_still_add_up():
    total = Tally()
    for number in range(200):
        total = bounded(total + Tally(1, 0, 1, reasons={str(number): 1}, examples={str(number): "here"}))
    assert len(total.reasons) < 25 and len(total.examples) < 25 and sum(total.reasons.values()) == 200
