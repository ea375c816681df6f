"""The tables of a result, opened for reading."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.errors import UserError
from ldatransforms.store.manifest import ARTICLES, MERGES, REJECTED
from ldatransforms.store.merges import flatten_merges, resolve_merges
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.tables import MERGES_SCHEMA

if TYPE_CHECKING:
    from ldatransforms.lda.model import TopicModel


class ResultTables:
    """The tables of a result as one commit left them, even while a feed goes on writing.

    Articles come with merged ids resolved. While a feed runs, `stories` and `subtopics` are as it last
    rebuilt them, and so may lack its newest articles.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.folder = snapshot.folder

    def __len__(self) -> int:
        """The number of articles."""
        return self.snapshot.manifest.rows(ARTICLES)

    @property
    def summary(self) -> dict[str, Any]:
        """What was read and rejected, the settings and the timings."""
        return dict(self.snapshot.manifest.notes.get("summary", {}))

    @cached_property
    def schema(self) -> pa.Schema:
        """The columns of the articles."""
        return self.snapshot.schema(ARTICLES)

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The articles a file at a time, for results too large to hold."""
        require_columns(self.schema, columns)
        return (resolve_merges(part, self.merges) for part in self.snapshot.parts(ARTICLES, columns))

    def articles(self, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self.article_parts(columns))

    def parts_at(self, rows: np.ndarray, columns: Sequence[str]) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """The articles at the sorted `rows`, with those rows, from only the files that hold any."""
        while len(rows):
            part = next(self.snapshot.parts(ARTICLES, columns, start=int(rows[0])))
            here, rows = np.split(rows, [np.searchsorted(rows, rows[0] + len(part))])
            yield here, resolve_merges(part.take(here - here[0]), self.merges)

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """`articles(columns).take(rows)`, without holding the other articles."""
        distinct, places = np.unique(rows, return_inverse=True)
        parts = [part for _, part in self.parts_at(distinct, columns)]
        return pa.concat_tables(parts).take(places) if parts else self.schema.empty_table().select(columns)

    def live_story(self, story_id: int) -> int:
        """The id itself, or the one that it was merged into."""
        merges = self.merges.filter(pc.field("level") == "story")
        targets = dict(zip(merges["id"].to_pylist(), merges["merged_into"].to_pylist(), strict=True))
        return int(targets.get(story_id, story_id))

    def rejected(self) -> pa.Table:
        return pa.concat_tables([REJECTED_SCHEMA.empty_table(), *self.snapshot.parts(REJECTED)])

    @cached_property
    def merges(self) -> pa.Table:
        return flatten_merges(pa.concat_tables([MERGES_SCHEMA.empty_table(), *self.snapshot.parts(MERGES)]))

    @cached_property
    def stories(self) -> pa.Table:
        return self._table("stories.parquet")

    @cached_property
    def subtopics(self) -> pa.Table:
        return self._table("subtopics.parquet")

    @cached_property
    def topics(self) -> pa.Table:
        return self._table("topics.parquet")

    @cached_property
    def k_curve(self) -> pa.Table | None:
        """The scores that chose the number of topics, if they did."""
        return self._table("k_curve.parquet") if "k_curve.parquet" in self.snapshot.contents else None

    @cached_property
    def model(self) -> "TopicModel":
        from ldatransforms.lda.model import TopicModel

        contents = self.snapshot.contents.items()
        stored = {name.removeprefix("model/"): data for name, data in contents if name.startswith("model/")}
        return TopicModel.from_files(stored, self.folder)

    def _table(self, name: str) -> pa.Table:
        try:
            # Arrow's threads abort the process if they let go of Python's bytes while it is exiting.
            return pq.ParquetFile(pa.BufferReader(self.snapshot.contents[name])).read(use_threads=False)
        except pa.ArrowInvalid as error:
            raise self.snapshot.damaged(f"{name}: {error}") from error


def require_columns(schema: pa.Schema, columns: Sequence[str] | None) -> None:
    if missing := [name for name in columns or () if name not in schema.names]:
        raise UserError(f"The articles have no column {missing[0]!r}. They have {', '.join(schema.names)}.")
