"""Segmenting on one thread, beside rjieba, and whether the tokens are exactly jieba's."""

import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import jieba
import pyarrow as pa
import rjieba

from benchmarks.rows import Row, read_corpus
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize

TIMED_ARTICLES = 4000
CHECKED_ARTICLES = 500
HANDFUL = 5
TURNS = 5


def _seconds(*works: Callable[[], object]) -> list[float]:
    """The best time of each, taking turns, so that neither loading tables nor a busy moment counts."""
    turns = [[timeit.timeit(work, number=1) for work in works] for _ in range(TURNS)]
    return [min(times) for times in zip(*turns, strict=True)]


def measure(data: Path) -> Iterator[Row]:
    for corpus in ("crawl", "classes_reuters"):
        yield from _measure_corpus(data, corpus)


def _measure_corpus(data: Path, corpus: str) -> Iterator[Row]:
    records = read_corpus(data, corpus, TIMED_ARTICLES)
    titles, texts = ([record[name] or "" for record in records] for name in ("title", "text"))
    joined = [f"{title}\n{text}" for title, text in zip(titles, texts, strict=True)]
    columns = pa.array(titles), pa.array(texts)
    megabytes = sum(len(article.encode()) for article in joined) / 1e6
    raw, defaults = TokenizerSettings(raw=True), TokenizerSettings()

    found = tokenize(*(column[:CHECKED_ARTICLES] for column in columns), raw).to_lists()
    reference = jieba.Tokenizer()
    # Built directly, since jieba would read and write a cache in the shared temporary folder.
    reference.FREQ, reference.total = reference.gen_pfdict(reference.get_dict_file())
    reference.initialized = True
    same = sum(tokens == reference.lcut(article) for tokens, article in zip(found, joined, strict=False))

    def cut_with_peer() -> None:
        for article in joined:
            rjieba.cut(article)

    times = _seconds(
        cut_with_peer,
        lambda: tokenize(*columns, raw, threads=1),
        lambda: tokenize(*columns, defaults, threads=1),
    )
    peer, ours, by_default = (megabytes / seconds for seconds in times)
    note = f"{same} of {len(found)} articles have exactly jieba's tokens"
    yield Row(f"Segmenting {corpus}, one thread", "MB/s", ours, "rjieba", peer, target=4, note=note)

    note = "with markup, normalising, stop words and sentences; the peer only segments"
    yield Row(f"Tokenising {corpus} with defaults, one thread", "MB/s", by_default, "rjieba", peer, note=note)

    handfuls = [[column[at : at + HANDFUL] for column in columns] for at in range(0, 200 * HANDFUL, HANDFUL)]
    [seconds] = _seconds(lambda: [tokenize(*handful, defaults) for handful in handfuls])
    yield Row(
        f"Tokenising {HANDFUL} articles of {corpus}",
        "ms",
        1000 * seconds / len(handfuls),
        higher_is_better=False,
    )
