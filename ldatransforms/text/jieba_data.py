"""jieba's dictionary and hidden Markov model, read from its files without importing it."""

import runpy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa


def package_folder(name: str) -> Path:
    """Where an installed package is, found without importing it."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return Path(spec.origin).parent


def dictionary_path() -> Path:
    """The file of jieba's dictionary."""
    return package_folder("jieba") / "dict.txt"


def hmm_path(part: str) -> Path:
    """The file of one part of jieba's model for new words: start, trans or emit."""
    return package_folder("jieba") / "finalseg" / f"prob_{part}.py"


def read_dictionary() -> pa.RecordBatch:
    """Columns `word`, `frequency` and `tag`, a row for each line. A word may have two lines."""
    from pyarrow import csv

    schema = pa.schema([("word", pa.string()), ("frequency", pa.int32()), ("tag", pa.string())])
    table = csv.read_csv(
        dictionary_path(),
        csv.ReadOptions(column_names=schema.names, use_threads=False),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=schema),
    )
    return table.combine_chunks().to_batches()[0]


def read_hmm(part: str) -> dict[str, Any]:
    """The log probabilities of `part` (start, trans or emit), by state."""
    return runpy.run_path(str(hmm_path(part)))["P"]
