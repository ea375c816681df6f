"""A briefing or a story as lines for a terminal, in columns that stay aligned around Chinese text."""

import shutil
import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from ldatransforms.results.briefing.digest import Record, developments
from pipelines.cli.terminal import inert
from pipelines.report.wording import Wording, minute

_WATCHED_SHOWN = 10
_RISING_SHOWN = 5
_SOURCE_WIDTH = 16
_LEAST_HEADLINE_WIDTH = 30


def briefing_lines(digest: Record, words: Wording) -> Iterator[str]:
    window = digest["window"]
    totals = [words("n_articles", window["articles"]), words("n_stories", window["stories"])]
    yield " · ".join([words.period(window), *totals])
    if window["undated_left_out"]:
        yield words("undated_left_out", window["undated_left_out"])
    for entry in digest["watchlist"]:
        yield from _watched(entry, words)

    yield ""
    yield words(digest["order"])
    if digest["stories"]:
        yield from _stories(digest["stories"], words)
    else:
        yield f"  {words.no_rising(digest) if digest['order'] == 'rising' else words('no_stories')}"
    if digest["more_stories"]:
        yield f"  {words('more_stories', digest['more_stories'])}"
    if (recurring := digest["recurring"])["series"]:
        examples = "; ".join(
            f"#{story['story_id']} {story['headline']}" for story in recurring["stories"][:2]
        )
        yield _fitted(f"  {words.bulletins(recurring)}: {examples}")
    if digest["order"] == "top":
        yield ""
        yield words("rising")
        rising = digest["rising"][:_RISING_SHOWN]
        rows = [[f"#{story['story_id']}", words.growth(story), story["headline"]] for story in rising]
        yield from _columns(rows, "><") if rows else [f"  {words.no_rising(digest)}"]


def story_lines(story: Record, words: Wording) -> Iterator[str]:
    yield f"#{story['story_id']} {story['headline']}"
    yield " · ".join([words.period(story["window"]), *words.counts(story)])
    yield " ".join(story["keywords"])
    if story["lead"]:
        yield story["lead"]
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
    articles = entry["articles"]
    yield ""
    yield f"★ {entry['name']} · {words.mentions(entry)}"
    rows = [
        [
            "" if article["story_id"] is None else f"#{article['story_id']}",
            minute(article["published"]),
            article["headline"],
        ]
        for article in articles[::-1][:_WATCHED_SHOWN]
    ]
    yield from _columns(rows, "><")
    if len(articles) > _WATCHED_SHOWN:
        yield f"  {words('more', len(articles) - _WATCHED_SHOWN)}"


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
