"""The labels of the page and of `show`, in English and Chinese."""

import re
import tomllib
from datetime import datetime
from functools import cache
from importlib import resources
from typing import Any

from ldatransforms.results import Results

_SAMPLE = 500


@cache
def all_labels() -> dict[str, dict[str, Any]]:
    """By language and name. A label that is a pair has a singular and a plural."""
    stored = tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text("utf-8"))
    return {language: {name: both[language] for name, both in stored.items()} for language in ("en", "zh")}


def language_of(results: Results) -> str:
    names = results.stories["name"].drop_null()
    sample = (
        names.take(list(range(0, len(names), 1 + len(names) // _SAMPLE))).to_pylist() if len(names) else []
    )
    return "zh" if 2 * sum(bool(re.search("[一-鿿]", name)) for name in sample) > len(sample) else "en"


class Wording:
    def __init__(self, language: str) -> None:
        self._labels = all_labels()[language]

    def __call__(self, name: str, n: int | None = None, /, **values: object) -> str:
        label = self._labels[name]
        if isinstance(label, list):
            label = label[n != 1]
        shown = {
            key: f"{value:,}" if isinstance(value, int) else value
            for key, value in {"n": n, **values}.items()
        }
        return str(label.format(**shown))

    def period(self, window: dict[str, Any]) -> str:
        if window["since"] is not None:
            return self("from_to", since=minute(window["since"]), as_of=minute(window["as_of"]))
        return self("undated") if window["as_of"] is None else self("up_to", as_of=minute(window["as_of"]))

    def counts(self, cluster: dict[str, Any]) -> list[str]:
        """A story's or sub-topic's status and the counts that are not zero."""
        status = [self(cluster["status"])] if cluster["status"] else []
        names = ("articles", "sources", "reprints")
        return status + [self(f"n_{name}", cluster[name]) for name in names if cluster[name]]

    def marks(self, report: dict[str, Any], window: dict[str, Any]) -> list[str]:
        """Whether one of a story's reports is of the window, and whether it is the earliest."""
        is_new = report["in_window"] and window["since"] is not None
        return [self("new")] * is_new + [self("earliest")] * report["earliest"]

    def growth(self, story: dict[str, Any]) -> str:
        articles, expected = story["rising_articles"], story["rising_expected"]
        return (
            self("against_expected", articles, expected=f"{expected:g}")
            if expected
            else self("from_none", articles)
        )

    def mentions(self, entry: dict[str, Any]) -> str:
        return self("n_articles", len(entry["articles"])) if entry["articles"] else self("no_mentions")

    def no_rising(self, digest: dict[str, Any]) -> str:
        return self(digest["rising_unknown"] or "none_rising")

    def bulletins(self, recurring: dict[str, Any]) -> str:
        return f"{self('n_bulletins', recurring['series'])} · {self('n_articles', recurring['articles'])}"


def minute(moment: datetime | None) -> str:
    return "" if moment is None else moment.replace(tzinfo=None).isoformat(" ", "minutes")
