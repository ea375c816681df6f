"""What every speed benchmark reports, and the corpus reader that they share."""

import gzip
import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """Our figure beside a peer's, from the same run. `target` is a ratio, or with no peer a figure."""

    work: str
    unit: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    higher_is_better: bool = True
    note: str = ""

    @property
    def ratio(self) -> float | None:
        """How many times better ours is."""
        if self.peer is None:
            return None
        return self.ours / self.peer if self.higher_is_better else self.peer / self.ours


def read_corpus(data: Path, name: str, limit: int | None = None) -> list[dict[str, Any]]:
    """The first `limit` records of `data/name.jsonl.gz`."""
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, limit)]
