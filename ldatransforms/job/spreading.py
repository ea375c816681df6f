"""Clustering a whole corpus on many workers, with the same result as `stages.add_clusters` on one.

Five steps take turns, and pass their work on in files. One worker links reprints and cuts the slices. All
merge the slices. One joins their groups into stories, and packs whole stories into bundles. All divide those
into sub-topics. One gives the ids. A step only adds files, so it can be retried.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa

from ldatransforms.clustering import packing
from ldatransforms.clustering.blocks import Content
from ldatransforms.clustering.change import Change
from ldatransforms.clustering.features import ARTICLE_INPUTS, HAS_TERMS, REPRINT_INPUTS, read_articles
from ldatransforms.clustering.merging.rounds import Rule, fitted_rule
from ldatransforms.clustering.merging.slices import Slice, cut_slices, join_slice, merge_slice
from ldatransforms.clustering.records import Articles
from ldatransforms.clustering.revising import first_members, regroup, settle_subtopics
from ldatransforms.clustering.score import load_weights
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import REPRINTS_NAME, SNAPSHOT_NAME, ClusterState
from ldatransforms.clustering.step import LINKS, add_articles, link_reprints
from ldatransforms.clustering.subtopics.dividing import by_story, divide, story_offsets
from ldatransforms.job.writing import stage_snapshot
from ldatransforms.kernels.threads import even_ranges
from ldatransforms.reprints.index import ReprintIndex
from ldatransforms.stages import with_clusters
from ldatransforms.store import files
from ldatransforms.store.shards import Shard, columns_of, extend, read_part, spill
from ldatransforms.store.staging import Staging
from ldatransforms.store.temporary import temporary_folder

BUNDLE = 8192  # about so many articles are divided in one task
_ORIGINAL = "_nt_original"


@dataclass(frozen=True)
class Spread:
    """The steps, in their order. `layer` names their working files, and the state goes to `staging`."""

    settings: ClusterSettings
    staging: Staging
    layer: str

    def link(self, shards: Sequence[Shard], _threads: int | None) -> list[Shard]:
        """From every shard of articles, in order, to at least one slice of their numbers."""
        index, linked, usable = ReprintIndex(), [], []
        firsts = list(accumulate((shard.num_rows for shard in shards), initial=0))
        for shard, first in zip(shards, firsts, strict=False):
            batch = read_part(shard, [*REPRINT_INPUTS, HAS_TERMS])
            originals, links = link_reprints(index, batch, first)
            linked.append(extend(shard, f"{self.layer}-links", links | {_ORIGINAL: pa.array(originals)}))
            has_terms = batch[HAS_TERMS].to_numpy(zero_copy_only=False)
            usable.append(first + np.flatnonzero((originals < 0) & has_terms))
        stage_snapshot(self.staging, {REPRINTS_NAME: index.snapshot()})
        _write_list(self._path("articles"), linked)

        slices = []
        for at, numbers in enumerate(cut_slices(np.concatenate(usable)) or usable[:1]):
            # A slice lists only the shards that it needs, and counts its rows from the first of them.
            start, stop = np.searchsorted(firsts, numbers[[0, -1]], "right") if len(numbers) else (1, 1)
            columns = {"number": numbers, "row": numbers - firsts[start - 1]}
            slices.append(spill(pa.record_batch(columns), self._path(f"slice-{at:08d}")))
            _write_list(f"{slices[-1].stem}.articles", linked[start - 1 : stop])
        return slices

    def merge(self, piece: Shard, threads: int | None) -> Shard:
        """Add the `owner` of each article of a slice, and write those groups beside it."""
        numbers, rows = (column.to_numpy().copy() for column in read_part(piece).columns)
        if not len(numbers):
            return piece
        articles = _articles_of(_read_list(f"{piece.stem}.articles"))
        articles = articles._replace(terms=articles.terms.copy())  # the kernels take writable arrays
        first = int(numbers[0] - rows[0])
        merged = merge_slice(articles, numbers, self._rule, self.settings.bar, threads, first=first)
        packing.write_groups(f"{piece.stem}.groups", merged.groups, merged.climate)
        return extend(piece, "owners", {"owner": pa.array(merged.owners)})

    def join(self, slices: Sequence[Shard], threads: int | None) -> list[Shard]:
        """From every merged slice, in order, to at least one bundle of whole stories."""
        with self._state({}) as state:
            tables = state.tables
            for shard in _read_list(self._path("articles")):
                add_articles(tables, _articles_of([shard]))
                tables.release()
            change = Change(state)

            def join_all(numbers: np.ndarray) -> np.ndarray:
                _expect_rows(slices, len(numbers))
                for piece in (piece for piece in slices if piece.num_rows):
                    join_slice(
                        tables, _read_slice(piece, tables.topics), self._rule, self.settings.bar, threads
                    )
                return numbers[:0]

            ordered, offsets = by_story(tables, regroup(tables, join_all)[0].originals)
            change.close()
            snapshot = state.snapshot()
            stage_snapshot(self.staging, snapshot, {SNAPSHOT_NAME, REPRINTS_NAME}, threads)
            files.upload(str(snapshot[SNAPSHOT_NAME]), self._path(SNAPSHOT_NAME))

            bundles = []
            ranges = even_ranges(offsets, len(ordered) // BUNDLE + 1) if len(ordered) else []
            for at, numbers in enumerate([ordered[offsets[a] : offsets[b]] for a, b in ranges] or [ordered]):
                bundles.append(spill(pa.record_batch({"number": numbers}), self._path(f"bundle-{at:08d}")))
                packing.write_articles(f"{bundles[-1].stem}.articles", tables.articles, numbers)
                tables.release()
        return bundles

    def divide(self, bundle: Shard, threads: int | None) -> Shard:
        """Add the `label` of each article's sub-topic within the bundle, and its `distance` from that."""
        articles = packing.read_articles(f"{bundle.stem}.articles")
        offsets = story_offsets(articles.rows["story"])
        labels, distances = divide(articles, np.arange(bundle.num_rows), offsets, self.settings, threads)
        return extend(bundle, "subtopics", {"label": pa.array(labels), "distance": pa.array(distances)})

    def finish(self, bundles: Sequence[Shard], threads: int | None) -> list[Shard]:
        """From every divided bundle, in order, to the shards of articles with their clusters."""
        with self._state({SNAPSHOT_NAME: files.read_bytes(self._path(SNAPSHOT_NAME))}) as state:
            members = first_members(state.tables)
            _expect_rows(bundles, len(members.originals))
            table = pa.Table.from_batches(map(read_part, bundles))
            sizes = np.array([bundle.num_rows for bundle in bundles])
            labels = table["label"].to_numpy() + np.repeat(sizes.cumsum() - sizes, sizes)
            numbers, distances = table["number"].to_numpy(), table["distance"].to_numpy()
            settle_subtopics(state.tables, members, numbers, labels, distances)
            stage_snapshot(self.staging, state.snapshot())
            shards = _read_list(self._path("articles"))

            def links_of(at: int) -> dict[str, pa.Array]:
                return columns_of(read_part(shards[at], LINKS))

            return with_clusters(shards, state, links_of, threads, self.layer)

    @property
    def _rule(self) -> Rule:
        return fitted_rule(load_weights(self.settings.weights))

    def _path(self, name: str) -> str:
        return self.staging.scratch(self.layer, name)

    @contextmanager
    def _state(self, snapshot: dict[str, Content]) -> Iterator[ClusterState]:
        with temporary_folder() as scratch:
            state = ClusterState.restore(self.settings, scratch, snapshot, with_terms=False)
            with closing(state):
                yield state


def _articles_of(shards: Sequence[Shard]) -> Articles:
    batches = [read_part(shard, [*ARTICLE_INPUTS, _ORIGINAL]) for shard in shards]
    batch = pa.concat_batches(batches) if len(batches) > 1 else batches[0]
    return read_articles(batch, batch[_ORIGINAL].to_numpy())


def _read_slice(piece: Shard, topics: int) -> Slice:
    rows = read_part(piece)
    groups, climate = packing.read_groups(f"{piece.stem}.groups", topics)
    return Slice(rows["number"].to_numpy(), rows["owner"].to_numpy(), groups, climate)


def _expect_rows(shards: Sequence[Shard], articles: int) -> None:
    if (found := sum(shard.num_rows for shard in shards)) != articles:
        raise RuntimeError(f"The runner gave {found:,} articles to cluster where {articles:,} were due.")


def _write_list(path: str, shards: Sequence[Shard]) -> None:
    files.write_bytes(path, b"\n".join(shard.to_json() for shard in shards))


def _read_list(path: str) -> list[Shard]:
    return list(map(Shard.from_json, files.read_bytes(path).splitlines()))
