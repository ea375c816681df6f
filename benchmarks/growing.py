"""How a feed, and all that reads or corrects a result, slow down as the archive grows tenfold.

The archives are generated articles, clustered by `run` under one model. They take 2 GB of temporary files.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import pyarrow.compute as pc

from benchmarks.generated import write_generated
from benchmarks.processes import Usage, newstopics
from benchmarks.resuming import seconds_for
from benchmarks.rows import Row
from benchmarks.serving import measure_views
from ldatransforms import evaluate, nearest_articles, open_results
from ldatransforms.results.search.words import dictionary
from ldatransforms.text.cache import cache_folder
from pipelines.editing import Editor
from pipelines.feed.status import STATUS_FILE

SIZES = SMALL, LARGE = 30_000, 300_000
ADDED = {"few": 10, "many": 1_000}  # the second is about a day of the generated feed
_TIMES = 2
_START, _REFRESH, _MOST_GROWTH = "A feed's start", "A refresh of its article files and summaries", 2


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(size)) for size in SIZES]
        write_generated(news := Path(name, "news.jsonl"), LARGE + sum(ADDED.values()), seed=1)
        for folder, size in zip(folders, SIZES, strict=True):
            folder.mkdir()
            with news.open("rb") as lines, (folder / "archive.jsonl").open("wb") as archive:
                archive.writelines(islice(lines, size))
                for source, count in ADDED.items():
                    (folder / source).mkdir()
                    (folder / source / "news.jsonl").write_bytes(b"".join(islice(lines, count)))
            model = () if size == SMALL else ("--model", folders[0] / "archive")
            newstopics("run", folder / "archive.jsonl", "--out", folder / "archive", *model)
        with _own_text_copies(Path(name)):
            for timings in (_feed, _commands, _calls):
                yield from _compared(timings, folders)


def _own_text_copies(folder: Path) -> AbstractContextManager[object]:
    """Keep the copies of the text in `folder`, but share the user's tables, which are built only once."""
    dictionary()
    (cache := folder / cache_folder().parent.name).mkdir()
    (cache / cache_folder().name).symlink_to(cache_folder())
    return patch.dict(os.environ, XDG_CACHE_HOME=str(folder))


def _compared(timings: Callable[[Path], dict[str, Usage]], folders: list[Path]) -> Iterator[Row]:
    small, large = map(timings, folders)
    for work, usage in large.items():
        note = f"{small[work].seconds:.2f} s and {usage.seconds:.2f} s"
        if usage.megabytes:
            note += f"; {small[work].megabytes:.0f} and {usage.megabytes:.0f} MB"
        growth = usage.seconds / small[work].seconds
        target = _MOST_GROWTH if work.startswith((_START, _REFRESH)) else None
        yield Row(work, "x at tenfold", growth, target=target, higher_is_better=False, note=note)


def _fresh_copy(folder: Path) -> Path:
    """The archive again as `folder`/out. No file of a result is changed in place, so links will do."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    return shutil.copytree(folder / "archive", folder / "out", copy_function=os.link)


def _feed(folder: Path) -> dict[str, Usage]:
    """The best of a few times for each part of adding to the archive. The grown one stays in `folder`/out."""
    few, many = (folder / source for source in ADDED)
    runs, wholes = [], []
    for _ in range(_TIMES):
        out, launched = _fresh_copy(folder), time.time()
        wholes.append(newstopics("follow", few, "--out", out, "--until-idle"))
        launch = json.loads((out / STATUS_FILE).read_text())["last_step"] - launched
        command = [sys.executable, "-m", "benchmarks.resuming", _fresh_copy(folder), few, many]
        runs.append(json.loads(subprocess.run(command, check=True, capture_output=True).stdout))
        runs[-1]["launch"] = launch
    least = {part: Usage(min(run[part] for run in runs), 0) for part in runs[0]}
    return {
        f"{_START}, from launch to its first commit": least["launch"],
        f"{_START}, the part after imports": least["start"],
        "Of that, restoring its state and keys": least["restore"],
        **{
            f"{_REFRESH} after {count:,} articles": least[f"refresh of {name}"]
            for name, count in ADDED.items()
        },
        f"A revision after {ADDED['many']:,} articles": least["revision of many"],
        f"`follow --until-idle` of {ADDED['few']} articles, with the report": min(wholes),
    }


def _subjects(out: Path) -> tuple[list[int], int, str, str]:
    """The three largest stories, and of the largest a sub-topic, an article's key and a keyword."""
    results = open_results(out)
    stories = results.stories.sort_by([("size", "descending")]).slice(0, 3).to_pylist()
    subtopics = results.subtopics.filter(
        (pc.field("story_id") == stories[0]["story_id"]) & (pc.field("size") > 0)
    )
    ids = [story["story_id"] for story in stories]
    return (
        ids,
        subtopics["subtopic_id"][0].as_py(),
        stories[0]["representative_key"],
        stories[0]["keywords"][0],
    )


def _commands(folder: Path) -> dict[str, Usage]:
    out = folder / "out"
    (first, second, third), subtopic, key, word = _subjects(out)
    commands = {
        "`show`": ("show", out),
        "`search`, the first time": ("search", out, word),
        "`search --export`": ("search", out, word, "--export", folder / "found.xlsx"),
        "`dossier`": ("dossier", out, first, "--out", folder / "dossier.docx"),
        "`changes`": ("changes", out),
        "`evaluate`": ("evaluate", out),
        "`nearest`": ("nearest", out, key),
        "`edit rename`": ("edit", out, "rename", first, "A name"),
        "`edit merge`": ("edit", out, "merge", second, third),
        "`edit undo`": ("edit", out, "undo"),
        "`edit move`": ("edit", out, "move", key, second),
        "`edit split`": ("edit", out, "split", subtopic),
    }
    return {work: newstopics(*command) for work, command in commands.items()}


def _calls(folder: Path) -> dict[str, Usage]:
    out = folder / "out"
    (first, second, third), _, key, word = _subjects(out)
    calls = {
        "`briefing`": lambda: open_results(out).briefing(),
        "`search`": lambda: open_results(out).search(word),
        "`dossier`": lambda: open_results(out).dossier(first),
        "`evaluate`": lambda: evaluate(open_results(out)),
        "`nearest_articles`": lambda: nearest_articles(open_results(out), key),
    }
    seconds = {f"{work} in Python": min(seconds_for(call) for _ in range(2)) for work, call in calls.items()}
    editor = Editor(out, report=False)
    seconds["`Editor.merge` without the report"] = seconds_for(lambda: editor.merge(second, third))
    start, *views = measure_views(out)
    seconds |= {
        "Starting the server": start.ours,
        "The slowest served view": max(view.ours for view in views),
    }
    return {work: Usage(taken, 0) for work, taken in seconds.items()}
