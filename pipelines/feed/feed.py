"""A result folder that takes in one delivery after another, each in one commit."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pyarrow as pa

from ldatransforms.articles.layout import conform
from ldatransforms.articles.schema import article_schema
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.tally import Tally
from ldatransforms.clustering.features import CLUSTER_INPUTS
from ldatransforms.clustering.step import step
from ldatransforms.job import writing
from ldatransforms.job.executor import run_stages
from ldatransforms.job.models import SavedModel
from ldatransforms.job.plan import MODELLING, Job
from ldatransforms.results import open_results
from ldatransforms.stages import stored_rows
from ldatransforms.store.appending import next_part, stage_append
from ldatransforms.store.changes import stage_arrivals
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES, MERGES, MOVES, REJECTED, TABLES, Manifest
from ldatransforms.store.shards import as_batch, columns_of, extend
from ldatransforms.store.snapshot import Snapshot
from ldatransforms.store.staging import Staging
from ldatransforms.store.tables import CLUSTER_COLUMNS, TOPIC_COLUMNS
from pipelines.aliases import ALIASES, stage_aliases, stored_aliases
from pipelines.feed.admission import admit, bounded, check_streak, next_streak
from pipelines.feed.journal import Journal
from pipelines.feed.keys import KeySet, add_stored_keys
from pipelines.feed.marks import noted_partings
from pipelines.feed.migration import rebuild_state
from pipelines.feed.options import FeedOptions
from pipelines.feed.resuming import Start, classifier_for
from pipelines.feed.sources.interface import Delivery
from pipelines.feed.status import Counts
from pipelines.feed.step import StepPipeline


@dataclass(frozen=True)
class Prepared:
    """Staged work that waits for its commit.

    `note` has the fields of the `FeedNote` that it changes, and `notes` the manifest's other notes.
    `at_commit` stages whatever has to be made from the very latest manifest.
    """

    staging: Staging
    note: Mapping[str, Any] = field(default_factory=dict)
    remove: Sequence[str] = ()
    compacted: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    at_commit: Callable[[Manifest], None] = lambda manifest: None


class Admitted(NamedTuple):
    """A delivery's new records, ready to be clustered and stored. `streak` is as in `FeedNote`."""

    source: str
    delivery: Delivery
    articles: pa.RecordBatch
    rejected: pa.RecordBatch
    tally: Tally
    streak: tuple[int, int]


class Feed:
    """The clusterer's state, the stored keys and the folder that they belong to.

    Each delivery goes through `admit` and then `take`, in order. Once the folder has `rows`, the next one
    may be admitted on another thread while this one is taken.

    After an error it must not be given another delivery. `is_ahead` says that its memory holds changes which
    the folder lacks. If an error leaves it so, it must not commit anything either. The first `settled_rows`
    articles were there at the start, or at the last revision or correction.
    """

    def __init__(self, writer: Writer, start: Start, scratch: str, options: FeedOptions) -> None:
        self.writer, self.settings, self.note = writer, start.settings, start.note
        self._keep_rejecting = options.keep_rejecting
        self._keys = KeySet(f"{scratch}/keys")
        results = open_results(writer.folder) if writer.manifest.entries else None
        with ThreadPoolExecutor(1) as pool:
            keys_added = results is not None and pool.submit(add_stored_keys, self._keys, results)
            self.journal = Journal(
                writer.folder, writer.manifest, self.settings.clusters, f"{scratch}/clusters"
            )
        if keys_added:
            keys_added.result()
        self.tally = Tally.from_dict(writer.manifest.notes.get("summary", {}).get("reading", {}))
        self.rows = self.settled_rows = writer.manifest.rows(ARTICLES)
        self._given_model = start.model
        self._schema: pa.Schema | None = results.schema if results is not None and self.rows else None
        self._scratch = scratch
        self._pipeline: StepPipeline | None = None
        self._model = SavedModel.at(writer.folder) if self.rows else None
        self._streak = self.note.streak
        self.is_ahead = self.has_backlog = False
        self._classifier = classifier_for(writer.folder, self._schema, options)
        if self.rows and (self.journal.is_outdated or start.read_before):
            self._reread(start.read_before or self.settings.reading)
        if writer.manifest.under(ALIASES):
            for aliases in stored_aliases(Snapshot(writer.folder)):
                self._keys.add(aliases["key"].combine_chunks())

    def _reread(self, read_before: ReadSettings) -> None:
        """Commit what another way of reading, or a newer release, needs to know of the stored articles."""
        staging, results = self.writer.begin(), open_results(self.writer.folder)
        stage_aliases(
            staging, results.snapshot, read_before, replace(self.settings.reading, since=None, until=None)
        )
        if not self.journal.is_outdated:
            self.commit(Prepared(staging))
            return
        rebuild_state(staging, results, self.settings, self.journal.clusters)
        replaced = self.journal.stage_checkpoint(staging, self.writer.manifest)
        note = {"placed_moves": self.writer.manifest.rows(MOVES)}
        # The summaries are rebuilt whole, since they now count an article's versions once.
        self.commit(Prepared(staging, note, replaced, notes={"summarised": None}))

    def admit(self, source: str, delivery: Delivery) -> Admitted:
        """Drop a delivery's repeats, and give its articles every column that the clusterer needs."""
        articles, rejected, tally = admit(delivery.chunks, self._keys, self._schema, source)
        self._streak = next_streak(self._streak, tally)
        if not self._keep_rejecting:
            check_streak(self._streak, tally)
        if not self.rows and (articles.num_rows or not self.writer.manifest.entries):
            self._found(articles)
        if articles.num_rows:
            job = Job(self.settings, self._model, self._classifier)
            if self._pipeline is None or self._pipeline.job.model != job.model:
                self._pipeline = StepPipeline(job, self._scratch)
            articles = self._pipeline.run(articles)
        return Admitted(source, delivery, articles, rejected, tally, self._streak)

    def take(self, admitted: Admitted) -> Counts:
        """Commit a delivery's new records, the clusterer's change and the source's marks together."""
        source, delivery, articles, rejected, tally, streak = admitted
        self.has_backlog = bool(delivery.backlog)
        staging, manifest = self.writer.begin(), self.writer.manifest
        part, last_story = next_part(manifest), self.journal.clusters.stories
        change, placeholders, notes, self.is_ahead = None, [], {}, True
        if articles.num_rows:
            ids, change = step(self.journal.clusters, articles.select(CLUSTER_INPUTS))
            rows = stored_rows(extend(articles, "", columns_of(ids)))
            self._schema = self._schema or rows.schema
            stage_append(staging, manifest, ARTICLES, pa.table(conform(as_batch(rows), self._schema)))
            stage_arrivals(staging, manifest, rows, last_story, change.merges)
            placeholders = [] if self.rows else list(manifest.under(ARTICLES))
            if change.merges.num_rows:
                staging.append(MERGES, change.merges, part)
                notes = noted_partings(self.writer, self.journal.clusters, change, self.settled_rows)
        if rejected.num_rows:
            stage_append(staging, manifest, REJECTED, pa.table(rejected))
        self.journal.stage_step(staging, part, source, delivery.marks, change.to_bytes() if change else None)
        self.rows, self.tally = self.rows + articles.num_rows, bounded(self.tally + tally)
        self.commit(Prepared(staging, {"streak": streak}, placeholders, notes=notes))
        repeats = tally.articles - articles.num_rows
        return Counts(articles.num_rows, change.new_stories if change else 0, rejected.num_rows, repeats)

    def _found(self, articles: pa.RecordBatch) -> None:
        """Commit a whole result with no articles yet, whose model is the given one or is fitted to these."""
        settings = self.settings
        model = run_stages(Job(settings, self._given_model), [articles], MODELLING)[0].topic_model
        fitted = len(articles) if self._given_model is None else 0
        staging = self.writer.begin()
        columns = pa.schema([*article_schema(settings.reading.timezone), *CLUSTER_COLUMNS, *TOPIC_COLUMNS])
        writing.stage_empty_result(staging, stored_rows(as_batch(columns.empty_table())), model)
        manifest = self.writer.manifest
        stale = [name for name, entry in manifest.entries.items() if _is_placeholder(name, entry.rows)]
        self.commit(
            Prepared(
                staging, {"model_rows": fitted, "refreshed": time.time()}, stale, notes=writing.first_notes(0)
            )
        )

    def commit(self, prepared: Prepared) -> None:
        """Commit staged work, with the feed's own notes and totals."""
        prepared.at_commit(self.writer.manifest)
        self.note, self.is_ahead = replace(self.note, **prepared.note), True
        summary = writing.summary(self.tally, self.rows, self.settings, {})
        notes = {"summary": summary, "feed": self.note.to_dict(), **prepared.notes}
        self.writer.commit(prepared.staging, notes, remove=prepared.remove, compacted=prepared.compacted)
        self.is_ahead = False
        if "refreshed" in prepared.note:
            self._model = SavedModel.at(self.writer.folder)


def _is_placeholder(name: str, rows: int) -> bool:
    """Whether a file of a result with no articles is replaced when the first ones come."""
    is_empty_table = name.rpartition("/")[0] in TABLES and not rows
    return is_empty_table or name.startswith("model/") or name == "k_curve.parquet"
