"""Importing this follows a small feed once, so that a process forked afterwards has every kernel loaded."""

import tempfile
from pathlib import Path

from benchmarks.generated import write_generated
from pipelines.feed.follow import follow
from pipelines.feed.options import FeedOptions

with tempfile.TemporaryDirectory() as _folder:
    for _articles in (20, 60):
        write_generated(Path(_folder, "news.jsonl"), _articles)
        follow(Path(_folder, "news.jsonl"), Path(_folder, "out"), options=FeedOptions(until_idle=True))
