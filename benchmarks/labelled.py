"""Labelled corpora, prepared once, and the ways of clustering them that quality.py compares."""

import gzip
import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from ldatransforms import stages
from ldatransforms.articles.order import in_order
from ldatransforms.articles.read import read_data
from ldatransforms.clustering.evaluation.metrics import Scores, score
from ldatransforms.clustering.features import CLUSTER_INPUTS
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import step
from ldatransforms.fitting import fit_model, training_tokens
from ldatransforms.job.settings import Settings
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.refresh import refresh_topics
from ldatransforms.store.merges import resolve_merges

_FIRST_MODEL = 4  # the articles that a cold feed's first model has seen


def _portal_labels() -> dict[str, str]:
    lines = Path(__file__).with_name("portal_labels.txt").read_text().splitlines()
    stories = " ".join(line for line in lines if not line.startswith("#")).split()
    return {article: story for story in stories for article in story.split(",")}


class Corpus:
    """`name` is a file's, followed by "/titles" or "/undated" to take its bodies or its dates away."""

    def __init__(self, data: Path, name: str) -> None:
        stem, _, variant = name.partition("/")
        with gzip.open(data / f"{stem}.jsonl.gz", "rt", encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines]
        labels = (
            _portal_labels() if stem == "feed_chinanews" else {row["id"]: row["label"] for row in records}
        )
        # The clusterer never sees the labels, and of the ids only a hash.
        hidden = {"label", {"titles": "text", "undated": "published"}.get(variant)}
        records = [{field: value for field, value in row.items() if field not in hidden} for row in records]
        self._parts = in_order(chunk.articles for chunk in read_data(records, Settings().reading))
        articles = pa.Table.from_batches(self._parts)
        self.labels = np.array([labels.get(article) or "" for article in articles["id"].to_pylist()])
        self.titles: list[str] = articles["title"].to_pylist()
        self.level = "subtopic_id" if stem.startswith("subtopics") else "story_id"
        self._modelled = cache(self._model)

    def _model(self, paper_presets: bool) -> tuple[list[pa.RecordBatch], TopicModel]:
        settings = Settings.of(method="lda-js" if paper_presets else "hybrid").for_fitting()
        parts = [stages.add_tokens(part, settings.words) for part in self._parts]
        model = fit_model(parts, settings.lda, settings.words)
        return [stages.add_topics(part, model).drop_columns("text") for part in parts], model

    def run(self, settings: ClusterSettings) -> pa.Table:
        """As `newstopics run`."""
        parts, model = self._modelled(settings.paper_presets)
        parts = [stages.add_features(part, model, settings) for part in parts]
        return _with_state(settings, lambda state: pa.Table.from_batches(stages.add_clusters(parts, state)))

    def cold_feed(self, settings: ClusterSettings) -> pa.Table:
        """The single pass alone, under a model that starts from a few articles and takes in each doubling."""
        usual = Settings()
        articles = stages.add_tokens(pa.concat_batches(self._parts), usual.words)

        def follow(state: ClusterState) -> pa.Table:
            model, rows = fit_model([articles.slice(0, _FIRST_MODEL)], usual.lda, usual.words), []
            while state.articles < len(articles):
                part = articles.slice(state.articles, max(_FIRST_MODEL, state.articles))
                ready = stages.add_features(stages.add_topics(part, model), model, settings)
                rows.append(step(state, ready.select(CLUSTER_INPUTS))[0])
                model = refresh_topics(model, *training_tokens([part], None, model.tokenizer))
            return resolve_merges(pa.Table.from_batches(rows), state.merges())

        return _with_state(settings, follow)

    def clusters(self, rows: pa.Table) -> np.ndarray:
        """Each article's id at the level that the labels are for. An unclustered one stands alone."""
        ids = rows[self.level].fill_null(0).to_numpy()
        return np.where(ids > 0, ids, -np.arange(len(ids)))

    def score(self, rows: pa.Table) -> Scores:
        labelled = self.labels != ""
        return score(self.labels[labelled], self.clusters(rows)[labelled])


def _with_state(settings: ClusterSettings, use: Callable[[ClusterState], pa.Table]) -> pa.Table:
    with tempfile.TemporaryDirectory() as scratch, closing(ClusterState(settings, scratch)) as state:
        return use(state)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", flush=True)
