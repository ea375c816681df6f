"""The clusterer as a stateful transform, for streaming runners."""

import io
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam import coders
from apache_beam.transforms.userstate import BagStateSpec, ReadModifyWriteStateSpec
from apache_beam.transforms.window import GlobalWindows

from ldatransforms.articles.order import time_order
from ldatransforms.clustering.blocks import Content
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import step
from ldatransforms.store.shards import columns_of, extend
from ldatransforms.store.temporary import temporary_folder
from ldatransforms.transforms.clusters import weigh_terms
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import with_one_key

_LEAST_BYTES_BETWEEN_SNAPSHOTS = 1 << 20
_PIECE_BYTES = 1 << 20  # runners limit the size of one stored value

# A random name for the last step, the size of the snapshot, and the size of the changes since it.
_MARK = beam.DoFn.StateParam(
    ReadModifyWriteStateSpec(
        "mark", coders.TupleCoder([coders.StrUtf8Coder(), coders.VarIntCoder(), coders.VarIntCoder()])
    )
)
# Pieces of files, as name, offset and bytes.
_SNAPSHOT = beam.DoFn.StateParam(
    BagStateSpec(
        "snapshot", coders.TupleCoder([coders.StrUtf8Coder(), coders.VarIntCoder(), coders.BytesCoder()])
    )
)
_CHANGES = beam.DoFn.StateParam(
    BagStateSpec("changes", coders.TupleCoder([coders.VarIntCoder(), coders.BytesCoder()]))
)


class ClusterStream(beam.PTransform):
    """Clusters the batches of `InferTopics` as they arrive. Gives {"articles": ..., "merges": ...}.

    Articles get the columns of `ClusterArticles` at once, in the global window, and are not revisited.
    When two stories grow together, "merges" gives a table of `level`, `id` and `merged_into`. Batches are
    taken in the order they arrive, and each one's rows in time order. Repeats are not dropped.

    The state lives under one key in the runner's own store, so it is as durable as that, and a bundle
    that is retried starts from the state before it.
    """

    def __init__(self, model: ModelSource, settings: ClusterSettings | None = None) -> None:
        super().__init__()
        self._model = as_argument(model)
        self._settings = settings or ClusterSettings()

    def expand(self, articles: beam.PCollection) -> dict[str, beam.PCollection]:
        outputs = (
            articles
            | weigh_terms(self._model, self._settings, None)
            | beam.WindowInto(GlobalWindows())
            | beam.Map(with_one_key).with_output_types(tuple[int, Any])
            | "Step" >> beam.ParDo(_Step(self._settings)).with_outputs("merges", main="articles")
        )
        return {"articles": outputs.articles, "merges": outputs.merges}


class _Step(beam.DoFn):
    """Clusters on a copy of the state in memory, which is restored anew if another step came in between."""

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings

    def setup(self) -> None:
        self._resources = ExitStack()
        self._live: tuple[str, ClusterState] | None = None

    def teardown(self) -> None:
        self._resources.close()

    def process(
        self,
        element: tuple[int, Any],
        mark: Any = _MARK,
        snapshot: Any = _SNAPSHOT,
        changes: Any = _CHANGES,
    ) -> Iterator[Any]:
        name, snapshot_bytes, change_bytes = mark.read() or ("", 0, 0)
        live, self._live = self._live, None  # a step that fails leaves a copy that must not be reused
        state = live[1] if live and live[0] == name else self._restore(snapshot, changes)
        batch: pa.RecordBatch = element[1].take(time_order(element[1]))
        rows, change = step(state, batch)

        data = change.to_bytes()
        if change_bytes + len(data) <= max(snapshot_bytes, _LEAST_BYTES_BETWEEN_SNAPSHOTS):
            changes.add((change_bytes, data))  # a bag promises no order, so each has its place
            change_bytes += len(data)
        else:
            changes.clear()
            snapshot.clear()
            snapshot_bytes = change_bytes = 0
            for piece in _pieces(state.snapshot()):
                snapshot.add(piece)
                snapshot_bytes += len(piece[2])
        self._live = (uuid.uuid4().hex, state)
        mark.write((self._live[0], snapshot_bytes, change_bytes))

        yield extend(batch, "", columns_of(rows))
        if change.merges.num_rows:
            yield beam.pvalue.TaggedOutput("merges", change.merges)

    def _restore(self, snapshot: Any, changes: Any) -> ClusterState:
        self._resources.close()
        scratch = self._resources.enter_context(temporary_folder())
        ordered = (data for _, data in sorted(changes.read()))
        folder = self._resources.enter_context(temporary_folder())
        state = ClusterState.restore(self._settings, scratch, _joined(snapshot.read(), folder), ordered)
        return self._resources.enter_context(closing(state))


def _pieces(snapshot: Mapping[str, Content]) -> Iterator[tuple[str, int, bytes]]:
    for name, content in snapshot.items():
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
            for offset in range(0, max(1, file.seek(0, io.SEEK_END)), _PIECE_BYTES):
                file.seek(offset)
                yield name, offset, file.read(_PIECE_BYTES)


def _joined(pieces: Iterable[tuple[str, int, bytes]], folder: str) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for name, offset, data in pieces:
        with open(Path(folder, name), "r+b" if name in paths else "wb") as file:
            file.seek(offset)
            file.write(data)
        paths[name] = Path(folder, name)
    return paths
