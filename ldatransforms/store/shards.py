"""Batches of articles kept in working files, so that only a small descriptor travels between stages.

Every stage takes a `Part`: a record batch, or a `Shard` that stands for one.
"""

import json
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TypeAlias, TypeVar, cast

import pyarrow as pa

from ldatransforms.store import files

# Rows are read in blocks of this many from a shard that was spilled `in_blocks`.
_BLOCK_ROWS = 128


@dataclass(frozen=True, order=True)
class Shard:
    """A batch as Arrow IPC files named `stem.layer`. Each layer adds columns, or replaces earlier ones.

    Stages add layers and never change one, so a retried task only writes the same file again.
    Shards sort into the order of their rows.
    """

    stem: str
    num_rows: int
    layers: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def name(self) -> str:
        """The name of its files, without folder or layer."""
        return posixpath.basename(self.stem)

    @property
    def column_names(self) -> list[str]:
        """The columns of all its layers."""
        return list(self.sources())

    def sources(self) -> dict[str, str]:
        """The file that holds each column."""
        return {name: f"{self.stem}.{layer}" for layer, names in self.layers for name in names}

    def to_json(self) -> bytes:
        """The descriptor, for `from_json`."""
        return json.dumps(asdict(self)).encode()

    @staticmethod
    def from_json(data: bytes) -> "Shard":
        """The shard that `to_json` described."""
        fields = json.loads(data)
        layers = tuple((layer, tuple(names)) for layer, names in fields["layers"])
        return Shard(fields["stem"], fields["num_rows"], layers)


Part: TypeAlias = pa.RecordBatch | Shard
P = TypeVar("P", bound=Part)


def spill(batch: pa.RecordBatch, stem: str, in_blocks: bool = False) -> Shard:
    """Write `batch` as a new shard. `in_blocks` makes reading a few rows cheap, and reading all slower."""
    return _with_layer(Shard(stem, batch.num_rows), "rows", batch, _BLOCK_ROWS if in_blocks else None)


def columns_of(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """The columns of `batch` by name."""
    return dict(zip(batch.column_names, batch.columns, strict=True))


def extend(part: P, layer: str, columns: Mapping[str, pa.Array]) -> P:
    """`part` with `columns` added or replaced. The original stays as it was."""
    if isinstance(part, Shard):
        return cast(P, _with_layer(part, layer, pa.record_batch(dict(columns)), None))
    return cast(P, pa.record_batch({**columns_of(part), **columns}))


def read_part(part: Part, columns: Iterable[str] | None = None) -> pa.RecordBatch:
    """These columns of a batch or a shard, or all."""
    names = part.column_names if columns is None else list(dict.fromkeys(columns))
    if not isinstance(part, Shard):
        return part.select(names)
    sources = part.sources()
    found: dict[str, pa.Array] = {}
    for path in {sources[name] for name in names}:
        with files.open_file(path) as file:
            stored = pa.ipc.open_file(file).schema.names
            wanted = [at for at, name in enumerate(stored) if name in names and sources[name] == path]
            options = pa.ipc.IpcReadOptions(included_fields=wanted, use_threads=False)
            batch = as_batch(pa.ipc.open_file(file, options=options).read_all())
        found |= columns_of(batch)
    return pa.record_batch({name: found[name] for name in names})


def read_rows(part: Part, start: int, stop: int) -> pa.RecordBatch:
    """A range of the rows of a batch, or of those that a shard was spilled with."""
    if not isinstance(part, Shard):
        return part.slice(start, stop - start)
    with files.open_file(f"{part.stem}.rows") as file:
        reader = pa.ipc.open_file(file)
        size = _BLOCK_ROWS if reader.num_record_batches > 1 else max(part.num_rows, 1)
        blocks = range(start // size, -(-stop // size))
        table = pa.Table.from_batches(map(reader.get_batch, blocks), reader.schema)
    return as_batch(table.slice(start % size, stop - start))


def as_batch(table: pa.Table) -> pa.RecordBatch:
    """`table` as one record batch."""
    batches = table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def delete_shard(shard: Shard) -> None:
    """Delete a shard's files."""
    for layer, _ in shard.layers:
        files.delete(f"{shard.stem}.{layer}")


def _with_layer(shard: Shard, layer: str, batch: pa.RecordBatch, block_rows: int | None) -> Shard:
    with files.replacing(f"{shard.stem}.{layer}") as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_table(pa.Table.from_batches([batch]), block_rows)
    return replace(shard, layers=(*shard.layers, (layer, tuple(batch.column_names))))
