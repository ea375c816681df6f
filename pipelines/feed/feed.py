"""A result folder that takes in one delivery after another, each in one commit."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from ldatransforms.articles.layout import conform
from ldatransforms.articles.schema import article_schema
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.tally import Tally
from ldatransforms.clustering.change import Change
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
from pipelines.aliases import stage_aliases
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


class Feed:
    """The clusterer's state, the stored keys and the folder that they belong to.

    After an error it must not be given another delivery. `is_ahead` says that its memory holds changes which
    the folder lacks. If an error leaves it so, it must not commit anything either. The first `settled_rows`
    articles were there at the start, or at the last revision or correction.
    """

    def __init__(self, writer: Writer, start: Start, scratch: str, options: FeedOptions) -> None:
        self.writer, self.settings, self.note = writer, start.settings, start.note
        self._keep_rejecting = options.keep_rejecting
        self.journal = Journal(writer.folder, writer.manifest, self.settings.clusters, f"{scratch}/clusters")
        self.tally = Tally.from_dict(writer.manifest.notes.get("summary", {}).get("reading", {}))
        self.rows = self.settled_rows = writer.manifest.rows(ARTICLES)
        self._given_model = start.model
        self._keys = KeySet(f"{scratch}/keys")
        self._schema: pa.Schema | None = None
        self._scratch = scratch
        self._pipeline: StepPipeline | None = None
        self.is_ahead = self.has_backlog = False
        if self.rows:
            self._schema = open_results(writer.folder).schema
        self._classifier = classifier_for(writer.folder, self._schema, options)
        if self.rows and (self.journal.is_outdated or start.read_before):
            self._reread(start.read_before or self.settings.reading)
        if writer.manifest.entries:
            add_stored_keys(self._keys, Snapshot(writer.folder))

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

    def take(self, source: str, delivery: Delivery) -> Counts:
        """Commit a delivery's new records, the clusterer's change and the source's marks together."""
        articles, rejected, tally = admit(delivery.chunks, self._keys, self._schema, source)
        self.has_backlog = bool(delivery.backlog)
        streak = next_streak(self.note.streak, tally)
        if not self._keep_rejecting:
            check_streak(streak, tally)
        if not self.rows and (articles.num_rows or not self.writer.manifest.entries):
            self._found(articles)

        staging, manifest = self.writer.begin(), self.writer.manifest
        part, last_story = next_part(manifest), self.journal.clusters.stories
        change, placeholders, notes, self.is_ahead = None, [], {}, True
        if articles.num_rows:
            rows, change = self._cluster(articles)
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

    def _cluster(self, articles: pa.RecordBatch) -> tuple[pa.Table, Change]:
        """Cluster `articles` in their order, and give the rows to store."""
        if self._pipeline is None:
            job = Job(self.settings, SavedModel.at(self.writer.folder), self._classifier)
            self._pipeline = StepPipeline(job, self._scratch)
        batch = self._pipeline.run(articles)
        rows, change = step(self.journal.clusters, batch.select(CLUSTER_INPUTS))
        return stored_rows(extend(batch, "", columns_of(rows))), change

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
            self._pipeline = None


def _is_placeholder(name: str, rows: int) -> bool:
    """Whether a file of a result with no articles is replaced when the first ones come."""
    is_empty_table = name.rpartition("/")[0] in TABLES and not rows
    return is_empty_table or name.startswith("model/") or name == "k_curve.parquet"
