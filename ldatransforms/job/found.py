"""The result of `find_stories`, which stays in memory."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.results import Results
from ldatransforms.store.manifest import ARTICLES, REJECTED, Entry, Manifest
from ldatransforms.store.snapshot import Snapshot

_QUESTIONS = ("briefing", "search", "counts", "clients", "dossier")
_STORIES_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Stories:
    """The tables that `newstopics run` would write, its model, and its summary.

    It has the methods `briefing`, `search`, `counts`, `clients` and `dossier` of `Results`.
    """

    articles: pa.Table
    stories: pa.Table
    subtopics: pa.Table
    topics: pa.Table
    rejected: pa.Table
    model: TopicModel
    summary: dict[str, Any]
    # The key of each item of the input, if the items could be told apart.
    _item_keys: pa.ChunkedArray | None = field(default=None)

    @cached_property
    def labels(self) -> pa.Table:
        """`story_id` and `subtopic_id` for each item of the input, in the order given.

        A repeat has its twin's ids. An item that was rejected, left out or in no story has nulls.
        """
        if self._item_keys is None:
            raise UserError(
                "Some records of these files are not among the articles, so labels cannot follow their "
                "order. Join `articles` on `id`, or pass the records as a list or a table."
            )
        places = pc.index_in(self._item_keys, self.articles["key"].combine_chunks())
        return self.articles.select(["story_id", "subtopic_id"]).take(places)

    @cached_property
    def results(self) -> Results:
        """The same as an opened folder, for whatever takes one. Its `folder` is empty."""
        results = Results(_HeldSnapshot({ARTICLES: self.articles, REJECTED: self.rejected}, self.summary))
        results.stories, results.subtopics, results.topics = self.stories, self.subtopics, self.topics
        results.model, results.k_curve = self.model, self.model.k_curve
        return results

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """As `Results.article_parts`, so that `evaluate` and `nearest_articles` take either."""
        return self.results.article_parts(columns)

    @property
    def schema(self) -> pa.Schema:
        """The columns of the articles."""
        return self.articles.schema

    def __getattr__(self, name: str) -> Any:
        if name not in _QUESTIONS:
            raise AttributeError(f"'Stories' object has no attribute {name!r}")
        return getattr(self.results, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_QUESTIONS]

    def __repr__(self) -> str:
        return f"<Stories: {self._sizes()}>"

    def _repr_html_(self) -> str:
        """What Jupyter shows: the totals and the largest stories."""
        largest = self.stories.sort_by([("size", "descending")]).slice(0, _STORIES_SHOWN)
        rows = [_html_row("th", ["story_id", "Articles", "Sub-topics", "First", "Last", "Name", "Keywords"])]
        for story in largest.to_pylist():
            subtopics = pc.equal(self.subtopics["story_id"], story["story_id"]).combine_chunks().true_count
            days = [
                f"{time:%Y-%m-%d}" if time else ""
                for time in (story["first_published"], story["last_published"])
            ]
            words = " ".join(story["keywords"][:5])
            rows.append(
                _html_row(
                    "td", [story["story_id"], f"{story['size']:,}", subtopics, *days, story["name"], words]
                )
            )
        # The classes keep a notebook from typesetting the text between two dollar signs.
        table = f"<table>{''.join(rows)}</table>"
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._sizes()}</p>{table}</div>'

    def _sizes(self) -> str:
        names = ("articles", "stories", "subtopics", "rejected")
        return ", ".join(f"{len(getattr(self, name)):,} {name}" for name in names)


def _html_row(tag: str, cells: Sequence[object]) -> str:
    return (
        "<tr>"
        + "".join(f'<{tag} style="text-align:left">{html.escape(str(cell))}</{tag}>' for cell in cells)
        + "</tr>"
    )


class _HeldSnapshot(Snapshot):
    """Tables in memory, in the place of a commit's files."""

    def __init__(self, tables: dict[str, pa.Table], summary: dict[str, Any]) -> None:
        entries = {f"{name}/0": Entry(0, 0, len(table)) for name, table in tables.items()}
        self.folder, self.contents, self._tables = "", {}, tables
        self.manifest = Manifest(entries=entries, notes={"summary": summary})

    def schema(self, table: str) -> pa.Schema:
        return self._tables[table].schema

    def parts(self, table: str, columns: Sequence[str] | None = None, start: int = 0) -> Iterator[pa.Table]:
        if table in self._tables:
            rows = self._tables[table].slice(start)
            yield rows if columns is None else rows.select(columns)
