import time
from datetime import date

import numpy as np
import pytest

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.window import DAY, Window, credible_span
from tests.results.briefing.folders import ZONE, at


def seconds(*moments):
    return np.array([moment.timestamp() for moment in moments])


MIDNIGHTS = seconds(*(at(day, 0) for day in range(1, 21)))


def test_bare_dates_cover_whole_days_in_the_articles_zone():
    times = seconds(at(1, 23.99), at(2, 0), at(3, 23.99), at(4, 0))
    assert Window.of(times, ZONE, "2020-04-02", date(2020, 4, 3)).holds(times).tolist() == [0, 1, 1, 0]


def test_a_stated_zone_is_respected():
    assert Window.of(MIDNIGHTS, ZONE, as_of="2020-04-02T00:00Z").end == at(2, 8).timestamp()


def test_daily_windows_share_no_article_and_lose_none():
    windows = [Window.of(MIDNIGHTS, ZONE, "24h", f"2020-04-{day:02}T00:00") for day in range(1, 21)]
    assert np.array_equal([window.holds(MIDNIGHTS) for window in windows], np.eye(20))


def test_a_length_counts_back_from_the_newest_believable_article():
    times = np.append(MIDNIGHTS, [np.nan, 5.56e10, at(2000).timestamp()])
    assert np.flatnonzero(Window.of(times, ZONE, "1w").holds(times)).tolist() == list(range(13, 20))
    assert Window.of(times, ZONE).holds(times).all()


def test_strays_do_not_set_the_span_but_a_second_burst_does():
    assert credible_span(np.append(MIDNIGHTS, 0)) == (MIDNIGHTS[0], MIDNIGHTS[-1])
    assert credible_span(np.append(MIDNIGHTS, MIDNIGHTS + 400 * DAY))[1] == MIDNIGHTS[-1] + 400 * DAY


def test_the_first_article_after_a_long_silence_counts_if_it_is_from_today():
    now = time.time() // 1
    assert credible_span(np.append(MIDNIGHTS, now))[1] == now


@pytest.mark.parametrize(
    ("since", "as_of", "message"),
    [
        ("last week", None, "--since takes"),
        ("0d", None, "--since takes"),
        (None, "24h", "--as-of takes"),
        (None, "9999-12-31", "--as-of takes"),
        ("2020-04-05", "2020-04-01", "is after"),
        ("2021-01-01", None, "after the newest article, of 2020-04-20 00:00"),
    ],
)
def test_bad_bounds_are_refused(since, as_of, message):
    with pytest.raises(UserError, match=message):
        Window.of(MIDNIGHTS, ZONE, since, as_of)


def test_undated_articles_have_no_window():
    with pytest.raises(UserError, match="No article has a date"):
        Window.of(np.full(3, np.nan), ZONE, "24h")
