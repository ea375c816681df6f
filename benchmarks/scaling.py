"""Defaults on ten times `crawl`, and on other shapes of input."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.processes import median_of, newstopics
from benchmarks.rows import Row, read_corpus
from ldatransforms import open_results
from ldatransforms.text.jieba_data import read_dictionary
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.tokens import Tokens

KEPT_WORDS = 1000
YEARS_APART = 4  # so that 29 February stays a date


def write_multiple(data: Path, times: int, path: Path) -> None:
    """`crawl`, then later "years" of it in which all but its commonest Chinese words are other words.

    Each is new stories in new words, with the real crawl's lengths, reprints and boilerplate.
    """
    records = read_corpus(data, "crawl")
    titles, texts = (pa.array([record[name] for record in records]) for name in ("title", "text"))
    tokens = tokenize(titles, texts, TokenizerSettings(raw=True))
    with path.open("w", encoding="utf-8") as file:
        for turn in range(times):
            words = _other_words(tokens, turn) if turn else tokens.words
            wholes = pc.binary_join(pa.ListArray.from_arrays(tokens.offsets, words.take(tokens.ids)), "")
            for record, whole in zip(records, wholes.to_pylist(), strict=True):
                cut, date = len(record["title"]), record["published"]
                date = date and f"{int(date[:4]) - YEARS_APART * turn}{date[4:]}"
                changed = {
                    "id": f"{turn}-{record['id']}",
                    "title": whole[:cut],
                    "text": whole[cut + 1 :],
                    "published": date,
                }
                file.write(json.dumps(record | changed, ensure_ascii=False) + "\n")


def _other_words(tokens: Tokens, seed: int) -> pa.StringArray:
    """Words of the same lengths from jieba's dictionary, in place of the rarer ones."""
    rng, dictionary = np.random.default_rng(seed), read_dictionary()["word"]
    words = tokens.words.to_numpy(zero_copy_only=False)
    uses = np.bincount(tokens.ids, minlength=len(words))
    is_rare = uses < np.sort(uses)[-KEPT_WORDS]
    for length in (2, 3, 4):
        pattern = rf"^\p{{Han}}{{{length}}}$"
        chosen = is_rare & pc.match_substring_regex(tokens.words, pattern).to_numpy(zero_copy_only=False)
        others = dictionary.filter(pc.match_substring_regex(dictionary, pattern)).to_numpy(
            zero_copy_only=False
        )
        words[chosen] = np.resize(rng.permutation(others), chosen.sum())
    return pa.array(words, pa.string())


def write_long(data: Path, path: Path) -> None:
    """`crawl` as 300 articles of about 90,000 characters."""
    records = read_corpus(data, "crawl")
    with path.open("w", encoding="utf-8") as file:
        for at in range(0, 30_000, 100):
            text = "\n".join(record["text"] for record in records[at : at + 100])
            file.write(json.dumps(records[at] | {"text": text}, ensure_ascii=False) + "\n")


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = ("--out", folder / "out", "--overwrite")
        write_multiple(data, 1, folder / "once.jsonl")
        write_multiple(data, 10, folder / "ten.jsonl")
        once = median_of(3, "run", folder / "once.jsonl", *options)
        ten = newstopics("run", folder / "ten.jsonl", *options)
        for what, unit, at, most in (("time", "s", 0, 12), ("memory", "MB", 1, 2)):
            note = f"{ten[at]:,.0f} {unit} against {once[at]:,.1f}"
            yield Row(
                f"`run` on ten times crawl, {what}",
                "times",
                ten[at] / once[at],
                target=most,
                higher_is_better=False,
                note=note,
            )

        write_long(data, folder / "long.jsonl")
        others = {
            name: data / f"{name}.jsonl.gz"
            for name in ("headlines_thucnews", "classes_reuters", "feed_xinwenlianbo")
        }
        for name, path in {**others, "crawl joined into very long articles": folder / "long.jsonl"}.items():
            usage = newstopics("run", path, *options)
            note = f"{len(open_results(folder / 'out')):,} articles, {usage.megabytes:,.0f} MB"
            yield Row(f"`run` on {name}", "s", usage.seconds, higher_is_better=False, note=note)
