"""Asking the offline page's scripts and the server the same questions."""

import json
from datetime import UTC, datetime

import httpx
import pytest

from pipelines.report.page import script_names, script_of

_TIMES = {"since", "as_of", "start", "published", "first_published", "last_published", "rising_since"}
_LENGTHS = {"day": "24h", "week": "7d"}
# What the offline answers hold for the scripts' own use, and what a file carries for only some articles.
_NOT_COMPARED = {"article", "lead"}


class Twins:
    """The backend of an open report.html, and a server of the same folder."""

    def __init__(self, page, address):
        self._page, self._client = page, httpx.Client(base_url=f"{address}api/", trust_env=False, timeout=120)
        page.run(f"{script_of(script_names('offline'))}; overview = data.overview; window.twin = backend;")

    def compare(self, route, **asked):
        """Assert that both give the same answer, and return the server's."""
        offline = json.loads(self._page.value(f"JSON.stringify(await twin.{route}({json.dumps(asked)}))"))
        if (period := asked.pop("period", None)) in _LENGTHS:
            asked["since"] = _LENGTHS[period]
        path = f"stories/{asked.pop('story')}" if route == "story" else route
        response = self._client.get(path, params={name: v for name, v in asked.items() if v is not None})
        assert response.status_code in (200, 404), response.text
        served = None if response.status_code == 404 else response.json()
        _assert_same(offline, served, f"{path} {asked}", "")
        return served


def _assert_same(offline, served, where, name):
    """The server says more than the page shows, so only what the offline answer has is compared."""
    if isinstance(offline, dict) and isinstance(served, dict):
        for inner in offline.keys() - _NOT_COMPARED:
            if name not in ("outline", "new_subtopics", "stories") or inner in served:
                _assert_same(offline[inner], served[inner], f"{where}.{inner}", inner)
    elif isinstance(offline, list) and isinstance(served, list):
        assert len(offline) == len(served), where
        for place, pair in enumerate(zip(offline, served, strict=True)):
            _assert_same(*pair, f"{where}[{place}]", name)
    elif name in _TIMES and served is not None:
        assert offline == datetime.fromisoformat(served).replace(tzinfo=UTC).timestamp(), where
    elif name == "key":
        assert offline == served[:10], where
    else:
        assert offline == (pytest.approx(served) if isinstance(served, float) else served), (
            where,
            offline,
            served,
        )
