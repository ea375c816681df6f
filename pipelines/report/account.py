"""The run's summary, as the page shows it."""

from typing import Any

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.store.manifest import REJECTED

_EXAMPLES = 20


def account(whole: Briefing) -> dict[str, Any]:
    """Pages get passed around, so this names input files without their folders and quotes no record."""
    index = whole.index
    results, summary = index.results, index.results.summary
    reading = summary.get("reading", {})
    is_dated = ~np.isnan(index.time)
    first = next(results.snapshot.parts(REJECTED, ["input", "place", "reason"]), None)
    examples = [] if first is None else first.slice(0, _EXAMPLES).to_pylist()
    return {
        **{name: summary.get(name) for name in ("records", "rejected", "repeats", "out_of_range")},
        **{name: summary.get(name, {}) for name in ("settings", "seconds")},
        **{name: reading.get(name, {}) for name in ("reasons", "columns")},
        "articles": len(index),
        "stories": len(index.stories.ids),
        "subtopics": len(index.subtopics.ids),
        "reprints": int(index.is_reprint.sum()),
        "unclustered": int((index.stories.of < 0).sum()),
        "undated": int((~is_dated).sum()),
        "doubtful": int((is_dated & whole.known & np.isnan(whole.window.credible(index.time))).sum()),
        "later": int((is_dated & ~whole.known).sum()),
        "examples": [example | {"input": _file_name(example["input"])} for example in examples],
    }


def _file_name(path: str | None) -> str:
    return (path or "").rpartition("/")[2].rpartition("@")[2].partition("?")[0]
