"""Kill a feed at random moments, then check its folder: `python -m benchmarks.kills [KILLS]`.

Each life is forked from a process that has loaded everything, so that the kills land in real work: resuming,
steps, revisions, refreshes, compaction, checkpoints and summaries, which are all made far more frequent than
usual. Between some lives, an editor merges two stories or takes that back.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.crawlers import CRAWLERS, Crawler
from benchmarks.generated import generate
from ldatransforms.results import open_results
from pipelines.feed.options import FeedOptions

_MESSAGES_A_LIFE = 60
_KILLS_BETWEEN_CORRECTIONS = 5


def _live(address: str, out: Path, options: FeedOptions, stepped: Any) -> None:
    from ldatransforms.store import appending, compaction
    from pipelines.feed import follow, journal, revisions, upkeep

    for module, constants in {
        appending: {"FULL_BYTES": 100_000},
        compaction: {"_FILES_AT_ONCE": 3},
        follow: {"_LEAST_STEP_SECONDS": 0, "_POLL_SECONDS": 0.01},
        journal: {"_LEAST_BYTES_BETWEEN_CHECKPOINTS": 0},
        revisions: {"_MOST_SECONDS_UNREVISED": 0, "_SHARE_OF_TIME": 1e9},
        upkeep: {"_LEAST_SECONDS_BETWEEN_SUMMARIES": 0.2},
    }.items():
        patch.multiple(module, **constants).start()
    follow.follow(address, out, options=options, on_step=lambda _: stepped.send(None))


def start_life(address: str, out: Path, options: FeedOptions) -> tuple[Any, Any]:
    """A process that follows `address`, and a pipe on which it reports each step."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.warmed"])
    steps, stepped = context.Pipe(duplex=False)
    life = context.Process(target=_live, args=(address, out, options, stepped), daemon=True)
    life.start()
    return life, steps


def survive_kills(crawler: Crawler, out: Path, kills: int, seed: int, model: str | None = None) -> list[dict]:
    """Feed `crawler` while its follower is killed and restarted. Gives the articles in the order sent.

    Every 20th message is broken, and some articles are sent twice.
    """
    chance = random.Random(seed)
    records = pa.concat_tables(generate(_MESSAGES_A_LIFE * (kills + 1), 48, seed)).to_pylist()
    messages = []
    for number, record in enumerate(records):
        messages.append(json.dumps(record, ensure_ascii=False).encode())
        messages += [b"broken %d" % number] * (number % 20 == 0) + messages[:1] * (number % 7 == 0)
    waiting = iter(messages)
    for kill in range(1, kills + 1):
        life, steps = start_life(crawler.address, out, FeedOptions(model=model))
        # Most kills wait for a step first, so that a slow machine does not put them all into start-up.
        steps_wanted, delay, deadline = chance.choice([0, 1, 1, 2]), chance.uniform(0, 0.4), None
        budget = _MESSAGES_A_LIFE
        while life.is_alive() and time.monotonic() < (deadline or float("inf")):
            if budget and (batch := [message for _, message in zip(range(5), waiting, strict=False)]):
                crawler.send(batch)
                budget -= 5
            if steps.poll(0.03):
                steps.recv()
                steps_wanted -= 1 if budget else steps_wanted
            if deadline is None and steps_wanted <= 0:
                deadline = time.monotonic() + delay
        if not life.is_alive():
            raise AssertionError(f"The feed ended by itself, with exit code {life.exitcode}.")
        os.kill(life.pid, signal.SIGKILL)
        life.join()
        if kill % _KILLS_BETWEEN_CORRECTIONS == 0:
            _correct(out, chance)
    crawler.send(list(waiting))
    life, steps = start_life(crawler.address, out, FeedOptions(model=model, until_idle=True))
    life.join()
    if life.exitcode:
        raise AssertionError(f"The last life ended with exit code {life.exitcode}.")
    return records


def _correct(out: Path, chance: random.Random) -> None:
    from pipelines.editing import Editor

    editor = Editor(out, report=False)
    if any(edit["state"] != "undone" for edit in editor.list()) and chance.random() < 0.5:
        editor.undo()
    elif len(stories := open_results(out).articles(["story_id"])["story_id"].drop_null().unique()) > 1:
        editor.merge(*chance.sample(stories.to_pylist(), 2))


def faults(out: Path, records: list[dict]) -> dict[str, int]:
    """Counts of what is wrong with the folder, read as any Parquet reader would. All should be zero."""
    stored = Counter(pq.read_table(out / "articles", columns=["id"])["id"].to_pylist())
    stored.update(pq.read_table(out / "rejected", columns=["raw"])["raw"].to_pylist())
    sent = Counter(record["id"] for record in records)
    sent.update(b"broken %d" % number for number in range(0, len(records), 20))
    results = open_results(out)
    sizes = Counter(results.articles(["story_id"])["story_id"].drop_null().to_pylist())
    listed = Counter({row["story_id"]: row["size"] for row in results.stories.to_pylist()})
    ids = ["key", "story_id", "subtopic_id"]
    plain, ours = (
        {tuple(row.values()) for row in table.to_pylist()}
        for table in (pq.read_table(out / "articles", columns=ids), results.articles(ids))
    )
    return {
        "other ids in plain Parquet": len(plain - ours),
        "lost": (sent - stored).total(),
        "doubled": (stored - sent).total(),
        "miscounted": abs(results.summary["records"] - sent.total() - len(range(0, len(records), 7))),
        "not in stories.parquet": (sizes - listed).total() + (listed - sizes).total(),
    }


def main(kills: int, seed: int) -> None:
    for number, (name, open_crawler) in enumerate(CRAWLERS.items()):
        share = len(range(number, kills, len(CRAWLERS)))
        with tempfile.TemporaryDirectory() as folder, open_crawler(Path(folder)) as crawler:
            records = survive_kills(crawler, Path(folder, "out"), share, seed + number)
            found = faults(Path(folder, "out"), records)
        print(f"{name}: {share} kills, {len(records):,} articles, {found}", flush=True)
        if any(found.values()):
            raise SystemExit(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__)
    parser.add_argument("kills", type=int, nargs="?", default=100)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
