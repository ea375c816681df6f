"""The run's summary, as the page shows it."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.folder import ResultTables
from ldatransforms.store.manifest import REJECTED

_MOST_INPUTS, _EXAMPLES_PER_INPUT = 200, 5
_ADDRESS = re.compile(r"(?P<scheme>[a-z][a-z0-9+]*)://(?:.*@)?(?P<rest>[^?]*).*", re.DOTALL)


def account(whole: Briefing) -> dict[str, Any]:
    """What was read, rejected and found. Pages get passed around, so no record or full path is quoted."""
    index = whole.index
    results, summary = index.results, index.results.summary
    reading = summary.get("reading", {})
    is_dated = ~np.isnan(index.time)
    is_known = whole.window.known(index.time)
    counts, examples = _rejects(results)
    skipped = reading.get("skipped") or [
        name for name in [reading.get("examples", {}).get("skipped")] if name
    ]
    names = short_names([*examples, *skipped])
    return {
        **{name: summary.get(name) for name in ("records", "rejected", "repeats", "out_of_range")},
        **{name: summary.get(name, {}) for name in ("settings", "seconds")},
        **{name: reading.get(name, {}) for name in ("reasons", "columns")},
        "articles": len(index),
        "stories": len(index.stories.ids),
        "subtopics": len(index.subtopics.ids),
        "topics": len(results.topics),
        "reprints": int(index.is_reprint.sum()),
        "unclustered": int((index.stories.of < 0).sum()),
        "undated": int((~is_dated).sum()),
        "doubtful": int((is_dated & is_known & np.isnan(whole.window.credible(index.time))).sum()),
        "later": int((is_dated & ~is_known).sum()),
        "rejected_inputs": [
            {"input": names[path], "rejected": counts[path], "examples": some}
            for path, some in examples.items()
        ],
        "more_rejected_inputs": len(counts) - len(examples),
        "skipped_files": reading.get("skipped_files", 0),
        "skipped": [names[path] for path in skipped],
    }


def _rejects(results: ResultTables) -> tuple[Counter[str], dict[str, list[dict[str, str]]]]:
    """The number of rejected records in each input, and the place and reason of the first few."""
    counts: Counter[str] = Counter()
    examples: dict[str, list[dict[str, str]]] = {}
    for part in results.snapshot.parts(REJECTED, ["input", "place", "reason"]):
        inputs = pa.table({"input": part["input"].fill_null(""), "row": np.arange(len(part))})
        grouped = inputs.group_by("input", use_threads=False).aggregate([("row", "list")])
        for path, rows in zip(grouped["input"].to_pylist(), grouped["row_list"], strict=True):
            counts[path] += len(rows)
            if path in examples or len(examples) < _MOST_INPUTS:
                kept = examples.setdefault(path, [])
                first = rows.values[: _EXAMPLES_PER_INPUT - len(kept)]
                kept += part.select(["place", "reason"]).take(first).to_pylist()
    return counts, examples


def short_names(paths: Collection[str]) -> dict[str, str]:
    """Each input's file name, with only as many of its folders as tell it from the other inputs.

    An address loses its password and its query. A file's own name keeps any @ or ? that it has.
    """
    parts = {}
    for path in paths:
        address = _ADDRESS.fullmatch(path)
        is_file = address is None or address["scheme"] == "s3"
        parts[path] = (path if address is None or is_file else address["rest"]).split("/")
    names: dict[str, str] = {}
    depth = 0
    while len(names) < len(parts):
        depth += 1
        endings = {path: "/".join(pieces[-depth:]) for path, pieces in parts.items()}
        sharers = Counter(endings.values())
        for path, ending in endings.items():
            if sharers[ending] == 1 or depth >= len(parts[path]):
                names.setdefault(path, ending)
    return names
