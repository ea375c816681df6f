"""The tables of a result, opened for reading."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import map_threads
from ldatransforms.store.changes import end_position, first_position
from ldatransforms.store.manifest import ARTICLES, CHANGES, MERGES, MOVES, REJECTED
from ldatransforms.store.merges import flatten_merges, resolve_merges
from ldatransforms.store.moves import MOVED_COLUMNS, MOVES_SCHEMA, Rewritten, one_for_each_row, with_values
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.tables import (
    CLUSTER_COLUMNS,
    MERGES_SCHEMA,
    STORY_HISTORY,
    SUBTOPIC_HISTORY,
    with_defaults,
)

if TYPE_CHECKING:
    from ldatransforms.lda.model import TopicModel

T = TypeVar("T")

_CHANGES_AT_ONCE = 10_000


class ResultTables:
    """The tables of a result as one commit left them, even while a feed goes on writing.

    Articles come with their current ids: revisions and corrections are applied. While a feed runs, `stories`
    and `subtopics` are as it last rebuilt them, and so may lack its latest changes. Work on the
    tables uses up to `threads` threads, or by default all cores.
    """

    def __init__(self, snapshot: Snapshot, threads: int | None = None) -> None:
        self.snapshot, self.threads = snapshot, threads
        self.folder = snapshot.folder

    def __len__(self) -> int:
        """The number of articles."""
        return self.snapshot.bounds(ARTICLES)[-1]

    @property
    def summary(self) -> dict[str, Any]:
        """What was read and rejected, the settings and the timings."""
        return dict(self.snapshot.manifest.notes.get("summary", {}))

    @property
    def lineage(self) -> str:
        """Changes when the whole result is replaced. Until then, an article keeps its row and its text."""
        return self.snapshot.manifest.lineage

    @property
    def position(self) -> int:
        """The position of the first change that these tables do not include."""
        return end_position(self.snapshot.manifest)

    @cached_property
    def schema(self) -> pa.Schema:
        """The columns of the articles. Those that an earlier release did not write are null."""
        schema = self.snapshot.schema(ARTICLES)
        for before, column in pairwise(CLUSTER_COLUMNS):
            if column.name not in schema.names:
                schema = schema.insert(schema.get_field_index(before.name) + 1, column)
        return schema

    def article_parts(self, columns: Sequence[str] | None = None, start: int = 0) -> Iterator[pa.Table]:
        """The articles from row `start`, a file at a time, for results too large to hold."""
        require_columns(self.schema, columns)
        return self._current(self.schema.names if columns is None else list(dict.fromkeys(columns)), start)

    def _current(self, columns: list[str], start: int) -> Iterator[pa.Table]:
        has_ids = not set(columns).isdisjoint(MOVED_COLUMNS)
        for part in self.snapshot.parts(ARTICLES, columns, start):
            for name in set(columns) - set(part.column_names):
                part = part.append_column(name, pa.nulls(len(part), self.schema.field(name).type))
            if has_ids:
                part = resolve_merges(with_values(part, start, self.unwritten_moves), self.unwritten_merges)
            start += len(part)
            yield part.select(columns)

    def articles(self, columns: Sequence[str] | None = None, start: int = 0) -> pa.Table:
        """The articles from row `start`, as one table."""
        return self._gathered(np.arange(start, len(self)), self.schema.names if columns is None else columns)

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """`articles(columns).take(rows)`, without holding the other articles."""
        distinct, places = np.unique(rows, return_inverse=True)
        return self._gathered(distinct, columns).take(places)

    def _gathered(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table:
        parts = self.map_parts(lambda _, part: part, columns, rows)
        return pa.concat_tables(parts) if parts else self.schema.empty_table().select(columns)

    def parts_at(self, rows: np.ndarray, columns: Sequence[str]) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """The articles at the sorted `rows`, with those rows, from only the files that hold any."""
        while len(rows):
            part = next(self.article_parts(columns, int(rows[0])))
            count = rows.searchsorted(rows[0] + len(part))
            here, rows = rows[:count], rows[count:]
            is_whole = count == len(part) and (np.diff(here) == 1).all()
            yield here, part if is_whole else part.take(here - here[0])

    def map_parts(
        self,
        work: Callable[[np.ndarray, pa.Table], T],
        columns: Sequence[str],
        rows: np.ndarray | None = None,
    ) -> list[T]:
        """`work` of each pair that `parts_at` gives, by default of all rows, on several threads."""
        require_columns(self.schema, columns)
        rows = np.arange(len(self)) if rows is None else rows
        cuts = sorted({*rows.searchsorted(self.snapshot.bounds(ARTICLES)).tolist(), 0, len(rows)})
        done = map_threads(
            lambda cut: [work(*pair) for pair in self.parts_at(rows[slice(*cut)], columns)],
            pairwise(cuts),
            self.threads,
        )
        return [each for some in done for each in some]

    def rows_with(self, values: Sequence[object] | np.ndarray, *columns: str) -> np.ndarray:
        """The sorted rows of the articles that have one of `values` in any of `columns`."""
        wanted = pa.array(values, self.schema.field(columns[0]).type)

        def found(rows: np.ndarray, part: pa.Table) -> np.ndarray:
            return rows[np.any([pc.is_in(column, wanted).to_numpy() for column in part.columns], axis=0)]

        return np.concatenate(
            [np.empty(0, np.int64), *(self.map_parts(found, columns) if len(wanted) else ())]
        )

    def live_story(self, story_id: int) -> int:
        """The id itself, or the one that it was merged into."""
        return self.merged_into("story").get(story_id, story_id)

    def merged_into(self, level: str) -> dict[int, int]:
        """The live id that each ended id leads to. `level` is "story" or "subtopic"."""
        merges = self.merges.filter(pc.equal(self.merges["level"], level))
        return dict(zip(merges["id"].to_pylist(), merges["merged_into"].to_pylist(), strict=True))

    def changes(self, position: int | None = None) -> Iterator[dict[str, Any]]:
        """What `newstopics changes` prints: the changes from `position` on, or all that the result has.

        Raises UserError for a position that is not this result's, as after `run --overwrite`.
        """
        first = first_position(self.snapshot.manifest)
        if position is not None and not first <= position <= self.position:
            cause = "has been replaced since" if 0 <= position < first else "has no"
            raise UserError(
                f"{self.folder} {cause} position {position}. Read its tables afresh, and go on from "
                f"{self.position}."
            )
        return self._changes(first if position is None else position, first)

    def _changes(self, position: int, first: int) -> Iterator[dict[str, Any]]:
        for part in self.snapshot.parts(CHANGES, start=position - first):
            for events in part.to_batches(_CHANGES_AT_ONCE):
                articles = iter(self.take(events["rows"].flatten().to_numpy(), ["key", "id"]).to_pylist())
                for event in events.drop_columns("rows").to_pylist():
                    placed = [next(articles) | {"subtopic_id": id} for id in event.pop("subtopic_ids")]
                    yield {"position": position, **event, "articles": placed}
                    position += 1

    def rejected(self) -> pa.Table:
        """The records that could not be read."""
        return self.snapshot.table(REJECTED, REJECTED_SCHEMA)

    @cached_property
    def merges(self) -> pa.Table:
        """`level`, `id` and `merged_into` for every id that is no longer live."""
        return flatten_merges(self.snapshot.table(MERGES, MERGES_SCHEMA))

    @cached_property
    def unwritten_merges(self) -> pa.Table:
        """The `merges` whose ended ids the article files may still hold."""
        start = Rewritten.noted(self.snapshot.manifest).merges
        return flatten_merges(self.snapshot.table(MERGES, MERGES_SCHEMA, start))

    @cached_property
    def unwritten_moves(self) -> pa.Table:
        """`row` and the current ids of the articles whose files still hold earlier ones."""
        start = Rewritten.noted(self.snapshot.manifest).moves
        return one_for_each_row(self.snapshot.table(MOVES, MOVES_SCHEMA, start), latest=True)

    @cached_property
    def stories(self) -> pa.Table:
        """A row for each story."""
        return with_defaults(self._table("stories.parquet"), STORY_HISTORY)

    @cached_property
    def subtopics(self) -> pa.Table:
        """A row for each sub-topic."""
        return with_defaults(self._table("subtopics.parquet"), SUBTOPIC_HISTORY)

    @cached_property
    def topics(self) -> pa.Table:
        """A row for each topic of the model."""
        return self._table("topics.parquet")

    @cached_property
    def k_curve(self) -> pa.Table | None:
        """The scores that chose the number of topics, if they did."""
        return self._table("k_curve.parquet") if "k_curve.parquet" in self.snapshot.contents else None

    @cached_property
    def model(self) -> "TopicModel":
        """The topic model."""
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
    """Raise UserError unless the articles' `schema` has all these columns."""
    if missing := [name for name in columns or () if name not in schema.names]:
        raise UserError(f"The articles have no column {missing[0]!r}. They have {', '.join(schema.names)}.")
