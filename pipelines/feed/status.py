"""A feed's figures, for people and for monitoring."""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from ldatransforms.store import files
from ldatransforms.store.manifest import PRIVATE, Manifest

STATUS_FILE = f"{PRIVATE}/status.json"


class Counts(NamedTuple):
    """What one step took in."""

    articles: int = 0
    new_stories: int = 0
    rejected: int = 0
    repeats: int = 0


def totals(manifest: Manifest) -> dict[str, Any]:
    """The folder's totals, under the names that `Status` has for them."""
    summary = manifest.notes.get("summary", {})
    return {f"{name}_total": summary.get(name, 0) for name in ("articles", "rejected", "repeats")}


@dataclass(frozen=True)
class Status:
    """The figures of the last step, and the folder's totals.

    `state` is "running", "unreachable", "stopped" or "failed". `lag_seconds` is how long the step's last
    record had been in the source, and `backlog` is what still waits there. Times are seconds since the epoch.
    """

    source: str
    backlog_unit: str
    state: str = "running"
    updated: float = 0.0
    last_step: float = 0.0
    articles: int = 0
    new_stories: int = 0
    rejected: int = 0
    repeats: int = 0
    step_seconds: float = 0.0
    lag_seconds: float = 0.0
    backlog: int = 0
    articles_total: int = 0
    rejected_total: int = 0
    repeats_total: int = 0

    def line(self) -> str:
        """The line that is printed after a step."""
        when = datetime.fromtimestamp(self.last_step or time.time()).isoformat(" ", "seconds")
        return (
            f"{when}  articles {self.articles:,}  new stories {self.new_stories:,}  "
            f"rejected {self.rejected:,}  repeats {self.repeats:,}  lag {self.lag_seconds:,.1f} s  "
            f"backlog {self.backlog:,} {self.backlog_unit}  total {self.articles_total:,}"
        )

    def to_json(self) -> str:
        """Every figure, as one line of JSON."""
        return json.dumps(vars(self))

    def to_prometheus(self) -> str:
        """Every number, in the format of Prometheus's textfile collector."""
        source = self.source.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        figures = {name: value for name, value in vars(self).items() if not isinstance(value, str)}
        lines = []
        for name, value in ({"up": int(self.state == "running")} | figures).items():
            lines.append(f"# TYPE newstopics_{name} {'counter' if name.endswith('_total') else 'gauge'}")
            lines.append(f'newstopics_{name}{{source="{source}"}} {value}')
        return "\n".join(lines)

    def write(self, path: str) -> None:
        """Replace the file in one step: for Prometheus if its name ends in .prom, and otherwise as JSON."""
        files.write_bytes(
            path, f"{self.to_prometheus() if path.endswith('.prom') else self.to_json()}\n".encode()
        )
