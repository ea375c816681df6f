"""A briefing, a story or a search as lines for a terminal, in columns aligned around Chinese text."""

import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size

from pipelines.inert import inert
from pipelines.report.wording import (
    CLIENT_ARTICLES,
    RISING_SHOWN,
    Record,
    Wording,
    developments,
    minute,
    period_name,
)

_BAR_WIDTH = 30
_SOURCE_WIDTH = 16
_LEAST_HEADLINE_WIDTH = 30


def briefing_lines(digest: Record, words: Wording) -> Iterator[str]:
    """The watchlist, the ranked stories and those that are rising."""
    window = digest["window"]
    totals = [words("n_articles", window["articles"]), words("n_stories", window["stories"])]
    yield " · ".join([words.period(window), *totals])
    if window["undated_left_out"]:
        yield words("undated_left_out", window["undated_left_out"])
    for entry in digest["watchlist"]:
        yield from _watched(entry, words)

    for heading, listed in words.lists(digest):
        yield from ("", heading)
        if listed["stories"]:
            yield from _stories(listed["stories"], words)
        else:
            yield f"  {words.no_rising(digest) if digest['order'] == 'rising' else words('no_stories')}"
        if listed["more_stories"]:
            yield f"  {words('more_stories', listed['more_stories'])}"
    if (recurring := digest["recurring"])["series"]:
        examples = "; ".join(
            f"#{story['story_id']} {story['headline']}" for story in recurring["stories"][:2]
        )
        yield _fitted(f"  {words.bulletins(recurring)}: {examples}")
    if digest["order"] == "top":
        yield ""
        yield words("rising")
        rising = digest["rising"][:RISING_SHOWN]
        rows = [[f"#{story['story_id']}", words.growth(story), story["headline"]] for story in rising]
        yield from _columns(rows, "><") if rows else [f"  {words.no_rising(digest)}"]


def story_lines(story: Record, words: Wording) -> Iterator[str]:
    """A story's lead and related stories, then each sub-topic with its reports."""
    yield f"#{story['story_id']} {story['headline']}"
    yield " · ".join([words.period(story["window"]), *words.counts(story)])
    yield " ".join(story["keywords"])
    if story["lead"]:
        yield story["lead"]
    if story["related"]:
        yield from ("", words("related"))
        rows = [
            [f"#{each['story_id']}", words("n_articles", each["total_articles"]), each["headline"]]
            for each in story["related"]
        ]
        yield from _columns(rows, ">>")
    for subtopic in story["subtopics"]:
        yield ""
        heading = f"{words('subtopic')} {subtopic['subtopic_id']}: {subtopic['headline']}"
        yield " · ".join([heading, *(words.counts(subtopic) or [words("before_window")])])
        rows = []
        for article in subtopic["reports"]:
            marks = words.marks(article, story["window"])
            marks += [f"+{words('n_reprints', len(article['reprints']))}"] * bool(article["reprints"])
            headline = " ".join([*(f"[{mark}]" for mark in marks), article["headline"] or ""])
            rows.append(
                [minute(article["published"]), _cut(article["source"] or "", _SOURCE_WIDTH), headline]
            )
            if article["url"]:
                rows.append(["", "", article["url"]])
        yield from _columns(rows, "<<", fit=False)
        if subtopic["more_reports"]:
            yield f"  {words('more', subtopic['more_reports'])}"


def search_lines(found: Record, words: Wording) -> Iterator[str]:
    """The totals, a bar for each period, the stories with most matches, and the newest matches."""
    totals = [found["query"], words.period(found["window"]), words("n_articles", found["articles"])]
    if found["articles"]:
        totals += [
            words("share_of_all", share=f"{found['share']:.1%}"),
            words("n_stories", found["story_count"]),
        ]
    yield " · ".join([*totals, words("n_hidden", found["hidden"])] if found["hidden"] else totals)
    if found["suggestion"]:
        yield words("try_query", query=found["suggestion"])
    if not found["articles"]:
        yield words("no_hits")
        return
    if found["periods"]:
        yield from ("", words(f"by_{found['by']}"), *_bars(found["periods"], found["by"]))
        if found["undated"]:
            yield f"  {words('n_in_no_period', found['undated'])}"
    yield from ("", words("stories"))
    rows = [
        [f"#{each['story_id']}", f"{each['matches']:,}/{each['articles']:,}", each["headline"]]
        for each in found["stories"]
    ]
    yield from _columns(rows, ">>")
    if more := found["story_count"] - len(rows):
        yield f"  {words('more_stories', more)}"
    yield from ("", words("newest_hits"), *_hits(found["hits"], [""] * len(found["hits"])))
    if more := found["articles"] - len(found["hits"]):
        yield f"  {words('more', more)}"


def _bars(periods: Sequence[Record], by: str) -> Iterator[str]:
    """A run of periods with no match takes one line."""
    most, rows = max(period["articles"] for period in periods), []
    for has_matches, run in groupby(periods, lambda period: period["articles"] > 0):
        members = list(run)
        if not has_matches and len(members) > 2:
            rows.append(["…", "0", "", ""])
            continue
        for period in members:
            count, share = period["articles"], period["share"]
            bar = "█" * math.ceil(_BAR_WIDTH * count / max(most, 1))
            rows.append(
                [period_name(period["start"], by), f"{count:,}", f"{share:.1%}" if count else "", bar]
            )
    return map(str.rstrip, _columns(rows, "<>>"))


def _stories(stories: Sequence[Record], words: Wording) -> Iterator[str]:
    names = ("id", "articles", "sources", "reprints", "status", "latest", "headline")
    rows = [[words(f"{name}_column") for name in names]]
    for story in stories:
        counts = [f"{story[name]:,}" for name in ("articles", "sources", "reprints")]
        status = (words(story["status"]) if story["status"] else "") + "↑" * (
            story["rising_score"] is not None
        )
        pinned = "★ " * bool(story["watched"])
        latest = minute(story["last_published"])[:10]
        rows.append([f"#{story['story_id']}", *counts, status, latest, pinned + story["headline"]])
        rows += [[""] * 6 + [f"  + {subtopic['headline']}"] for subtopic in developments(story)[:2]]
    for column in range(1, 6):
        if all(row[column] in ("", "0") for row in rows[1:]):
            for row in rows:
                row[column] = ""
    return _columns(rows, ">>>><<")


def _watched(entry: Record, words: Wording) -> Iterator[str]:
    yield from ("", f"★ {entry['name']} · {words.mentions(entry)}")
    articles = entry["articles"][:CLIENT_ARTICLES]
    yield from _hits(articles, [words.mention(each) for each in articles])
    if entry["count"] > len(articles):
        yield f"  {words('more', entry['count'] - len(articles))}"


def _hits(articles: Sequence[Record], labels: Sequence[str]) -> Iterator[str]:
    """Each article's headline, and under it the sentence that matched, which is never cut short."""
    rows = [
        [
            "" if each["story_id"] is None else f"#{each['story_id']}",
            minute(each["published"]),
            label,
            each["headline"],
        ]
        for each, label in zip(articles, labels, strict=True)
    ]
    for line, article in zip(_columns(rows, "><<"), articles, strict=True):
        yield line
        if article["sentence"] and article["sentence"] != article["headline"]:
            yield f"      {article['sentence']}"


def _columns(rows: list[list[str]], alignments: str, fit: bool = True) -> Iterator[str]:
    """Pad all cells but the last of each row, "<" on the right and ">" on the left. Empty columns vanish."""
    rows = [[inert(cell or "") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for *cells, last in rows:
        line = ""
        for cell, width, alignment in zip(cells, widths, alignments, strict=False):
            padding = " " * (width - cell_len(cell))
            line += ("  " + (cell + padding if alignment == "<" else padding + cell)) * bool(width)
        yield _fitted(f"{line}  {last}", cell_len(line) + _LEAST_HEADLINE_WIDTH) if fit else f"{line}  {last}"


def _fitted(line: str, least: int = 0) -> str:
    """Cut to the width of the terminal, but never in a pipe or a file."""
    return _cut(line, max(least, shutil.get_terminal_size().columns)) if sys.stdout.isatty() else line


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"
