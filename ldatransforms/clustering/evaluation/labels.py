"""Scoring a result's clusters against a column of labels."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.clustering.evaluation.metrics import Contingency, Scores
from ldatransforms.errors import UserError
from ldatransforms.store.merges import ID_COLUMNS


class Labelled(Protocol):
    """What `open_results` or `find_stories` gives."""

    @property
    def schema(self) -> pa.Schema: ...

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]: ...


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The scores of a result, and in `matches` each label, largest first, with its best cluster.

    `unlabelled` articles are not scored. `unclustered` ones have a label but no cluster. Each counts as a
    cluster of its own, so that leaving articles out cannot raise a score.
    """

    scores: Scores
    matches: pa.Table
    unlabelled: int
    unclustered: int


def evaluate(result: Labelled, label: str = "label", level: str = "story") -> Evaluation:
    """Score the stories, or with `level="subtopic"` the sub-topics, against the column `label`."""
    column, label = id_column(level), label_column(result, label)
    table = pa.concat_tables(result.article_parts([label, column]))
    return compare(labels_of(table, label), table[column])


def label_column(result: Labelled, label: str) -> str:
    """The stored name of the input's column `label`, ignoring case. It is never a cluster id column."""
    names = [name for name in result.schema.names if name not in ID_COLUMNS.values()]
    alike = (name for name in names if name.lower().removeprefix("input_") == label.lower())
    found = label if label in names else next(alike, None)
    if found is None:
        raise UserError(f"The input had no column {label!r}. Name one with --label: {', '.join(names)}.")
    return found


def id_column(level: str) -> str:
    """The column of ids for `level`, which is "story" or "subtopic"."""
    if level not in ID_COLUMNS:
        raise UserError(f"The level must be {' or '.join(ID_COLUMNS)}, not {level!r}.")
    return ID_COLUMNS[level]


def labels_of(table: pa.Table, label: str) -> pa.DictionaryArray:
    """The column as text, with a null for a blank or a NaN."""
    values = table[label]
    try:
        texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
        raise UserError(
            f"The column {label!r} holds {values.type}. Give a column with one label for each article."
        ) from error
    is_missing = pc.or_kleene(pc.is_null(values, nan_is_null=True), pc.equal(texts, ""))
    labels = pc.if_else(is_missing, None, texts).combine_chunks().dictionary_encode()
    if labels.null_count == len(labels):
        raise UserError(f"No article has a value in the column {label!r}. Name another with --label.")
    return labels


def compare(labels: pa.DictionaryArray, clusters: pa.ChunkedArray) -> Evaluation:
    """Score `clusters` against `labels`, a row for each article. Either may have nulls."""
    ids = clusters.filter(labels.is_valid()).fill_null(-1).to_numpy().copy()
    is_unclustered = ids < 0
    ids[is_unclustered] = -1 - np.arange(is_unclustered.sum())
    table = Contingency(labels.indices.drop_null().to_numpy(), ids)
    matches = table.matches()
    columns = asdict(matches) | {
        "label": labels.dictionary.take(matches.label),
        "cluster": pa.array(matches.cluster, mask=matches.cluster < 0),
    }
    by_size = pa.table(columns).sort_by([("label_size", "descending"), ("label", "ascending")])
    return Evaluation(table.scores(), by_size, labels.null_count, int(is_unclustered.sum()))
