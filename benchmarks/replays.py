"""Long feeds from cold, a tenth at a time: `python -m benchmarks.replays DATA [ARTICLES]`.

Memory and step time should level off and accuracy should hold. Near the end of each feed comes an event in
words that occur nowhere before it, which should become one story of its own.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.followers import replay
from benchmarks.generated import generate
from benchmarks.rows import read_corpus
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.results import open_results

_EVENT_ARTICLES, _EVENT_SPACING = 30, 5
_NEW_WORDS = [
    f"{start}{end}" for start in ("zorv", "quen", "vash", "drel") for end in ("ak", "ium", "orn", "eth")
]
_PLAIN_WORDS = [
    "当地",
    "居民",
    "专家",
    "调查",
    "发现",
    "现场",
    "影响",
    "继续",
    "地区",
    "人员",
    "部门",
    "发生",
]


def _with_event(records: Iterable[dict], total: int) -> Iterator[bytes]:
    chance, first = random.Random(0), total * 9 // 10
    places = range(first, first + _EVENT_ARTICLES * _EVENT_SPACING, _EVENT_SPACING)

    def sentence() -> str:
        return "".join(chance.choice(_NEW_WORDS) + chance.choice(_PLAIN_WORDS) for _ in range(3))

    for number, record in enumerate(records):
        yield json.dumps(record, ensure_ascii=False).encode()
        if number in places:
            text = "。".join(sentence() for _ in range(8))
            event = {"id": f"event-{number}", "title": sentence(), "text": text, "label": "event"}
            yield json.dumps(event | {"published": record["published"]}, ensure_ascii=False).encode()


def _describe(name: str, records: Iterable[dict], total: int, step: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        steps = replay(_with_event(records, total), step, Path(folder))
        results = open_results(Path(folder, "out"))
        articles = results.articles(
            [name for name in ("id", "story_id", "label") if name in results.schema.names]
        )
    stories = articles["story_id"].fill_null(-1).to_numpy()
    print(f"\n{name}, in steps of {step:,}\n")
    print("| Articles | Step, median ms | Step, worst ms | CPU ms with upkeep | MB | Files | B-cubed F1 |")
    print("|---" * 7 + "|")
    for rows in np.array_split(np.arange(len(articles)), 10):
        tenth = [figures for figures in steps if rows[0] < figures["articles_total"] <= rows[-1] + 1]
        times = [1000 * figures["step_seconds"] for figures in tenth]
        memory, files = (median(figures[kind] for figures in tenth) for kind in ("megabytes", "files"))
        labels = articles["label"].take(rows).to_pylist() if "label" in articles.column_names else None
        accuracy = f"{score(labels, stories[rows]).bcubed_f1:.3f}" if labels else ""
        used = 1000 * (tenth[-1]["cpu_seconds"] - tenth[0]["cpu_seconds"]) / max(len(tenth) - 1, 1)
        cells = (rows[-1] + 1, median(times), max(times), used, memory, files)
        print("|", *(f"{cell:,.0f} |" for cell in cells), accuracy, "|")
    in_event = np.char.startswith(articles["id"].to_numpy().astype(str), "event-")
    story, size = Counter(stories[in_event]).most_common(1)[0]
    others = (stories == story).sum() - size
    print(f"\nThe new event: {size} of {in_event.sum()} in one story, with {others} others.", flush=True)


def main(data: Path, articles: int) -> None:
    broadcasts = read_corpus(data, "feed_xinwenlianbo")
    _describe("feed_xinwenlianbo", broadcasts, len(broadcasts), 100)
    _describe("generated", (row for day in generate(articles) for row in day.to_pylist()), articles, 1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replays", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("articles", type=int, nargs="?", default=300_000, metavar="ARTICLES")
    main(**vars(parser.parse_args()))
