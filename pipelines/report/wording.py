"""The labels of the page and of `show`, in English and Chinese."""

import tomllib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from ldatransforms.results.folder import ResultTables

Record = dict[str, Any]

# How many of each client's articles, and of the rising stories, a table or a message lists.
CLIENT_ARTICLES, RISING_SHOWN = 10, 5
_SAMPLE = 500


@cache
def all_labels() -> dict[str, dict[str, Any]]:
    """By language and name. A label that is a pair has a singular and a plural."""
    stored = tomllib.loads(Path(__file__).with_name("wording.toml").read_text("utf-8"))
    return {language: {name: both[language] for name, both in stored.items()} for language in ("en", "zh")}


def language_of(results: ResultTables) -> str:
    """Either "zh", if most stories have Chinese names, and otherwise "en"."""
    names = results.stories["name"].drop_null()
    sample = (
        names.take(list(range(0, len(names), 1 + len(names) // _SAMPLE))).to_pylist() if len(names) else []
    )
    return (
        "zh" if 2 * sum(any("一" <= each <= "鿿" for each in name) for name in sample) > len(sample) else "en"
    )


def developments(story: Record) -> list[Record]:
    """A story's new sub-topics, except any that has the story's own headline."""
    return [subtopic for subtopic in story["new_subtopics"] if subtopic["headline"] != story["headline"]]


class Wording:
    """Calling it gives a label in its language, with the blanks filled. `n` also chooses the plural."""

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
        """The dates that a window covers."""
        if window.get("since_last"):
            return f"{self.period(window | {'since_last': False})} · {self('since_last')}"
        if window["since"] is not None:
            return self("from_to", since=minute(window["since"]), as_of=minute(window["as_of"]))
        return self("undated") if window["as_of"] is None else self("up_to", as_of=minute(window["as_of"]))

    def counts(self, cluster: dict[str, Any]) -> list[str]:
        """A story's or sub-topic's status and the counts that are not zero."""
        status = [self(cluster["status"])] if cluster["status"] else []
        names = ("articles", "sources", "reprints")
        return status + [self(f"n_{name}", cluster[name]) for name in names if cluster[name]]

    def marks(self, report: dict[str, Any], window: dict[str, Any]) -> list[str]:
        """The labels of one of a story's reports: of the window, the earliest, or wrongly dated."""
        is_new = report["in_window"] and window["since"] is not None
        marks = {"new": is_new, "earliest": report["earliest"], "date_set_aside": report["date_set_aside"]}
        return [self(name) for name, holds in marks.items() if holds]

    def growth(self, story: dict[str, Any]) -> str:
        """A rising story's articles beside the number expected."""
        articles, expected = story["rising_articles"], story["rising_expected"]
        return (
            self("against_expected", articles, expected=f"{expected:g}")
            if expected
            else self("from_none", articles)
        )

    def mentions(self, entry: dict[str, Any]) -> str:
        """A client's counts in this period and the one before."""
        parts = [self("n_articles", entry["count"]), self("n_about", entry["about"])]
        parts = parts if entry["count"] else [self("no_mentions")]
        if entry["previous"] is not None:
            parts.append(self("n_previous", entry["previous"]))
        return " · ".join([*parts, self("doubtful_name")] if entry["doubtful"] else parts)

    def mention(self, article: dict[str, Any]) -> str:
        """Whether an article is about a client, and whether it may use the name in another sense."""
        label = self("about" if article["about"] else "in_passing")
        return f"{label} · {self('unsure')}" if article["unsure"] else label

    def lists(self, digest: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
        """The headings of a briefing's lists of stories, each with its `stories` and `more_stories`."""
        if not digest["sections"]:
            return [
                (
                    self("new_only" if digest["new_only"] and digest["order"] == "top" else digest["order"]),
                    digest,
                )
            ]
        return [
            (f"{section['name'] or self('no_section')} · {self('n_articles', section['articles'])}", section)
            for section in digest["sections"]
        ]

    def no_rising(self, digest: dict[str, Any]) -> str:
        """Why the list of rising stories is empty."""
        return self(digest["rising_unknown"] or "none_rising")

    def bulletins(self, recurring: dict[str, Any]) -> str:
        """How many recurring bulletins were folded away."""
        return f"{self('n_bulletins', recurring['series'])} · {self('n_articles', recurring['articles'])}"


def minute(moment: datetime | None) -> str:
    """A time as 2024-03-01 08:00, or "" for None."""
    return "" if moment is None else moment.replace(tzinfo=None).isoformat(" ", "minutes")


def period_name(start: datetime, by: str) -> str:
    """The start of an hour, a day, a week or a month, with no more digits than that needs."""
    return minute(start)[: {"hour": 16, "month": 7}.get(by, 10)]
