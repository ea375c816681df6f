import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.reprints.fingerprints import fingerprint_columns
from ldatransforms.reprints.index import ReprintIndex
from tests.editing import story, tokenized

URL = "https://news.example/a/1.html"
BLAST = (
    "A blast at the port killed {0} people on Monday, officials said. Rescue teams were searching the "
    "warehouse district for survivors through the night."
)
BULLETIN = (
    "The health office of {0} reported {1} new cases of flu today. All patients are in hospital and stable. "
    "Contacts have been traced, and schools and markets cleaned. Residents should wash their hands often."
)


def article(title, text, hours=0, **fields):
    return {"title": title, "text": text, "hours": hours} | fields


def blast(toll, hours=0, **fields):
    return article(f"Blast kills {toll} at port", BLAST.format(toll), hours, **fields)


def bulletin(place, cases, hours, **fields):
    return article(f"Flu report for {place}", BULLETIN.format(place, cases), hours, **fields)


def fingerprinted(articles):
    batch, tokens = tokenized([(row["title"], row["text"], row["hours"]) for row in articles])
    columns = {name: batch[name] for name in batch.column_names}
    for name in "id", "source", "url":
        columns[name] = pa.array([row.get(name) for row in articles], pa.string())
    return pa.record_batch(columns | fingerprint_columns(pa.record_batch(columns), tokens))


def version_of(*articles):
    return ReprintIndex().add(fingerprinted(articles)).version_of.to_pylist()


TITLE, TEXT = story(0, 10)
VERSIONS = {
    "corrected": [blast(50, id="1", url=URL), blast(5, 1, id="1", url=URL)],
    "corrected days later": [blast(50, id="1", url=URL), blast(5, 72, id="1", url=URL)],
    "by its id": [blast(50, id="1"), blast(5, id="1")],
    "by its address": [blast(50, id="1", url=URL), blast(5, id="2", url=f"{URL}?utm_source=mail#top")],
    "headline alone": [blast(50, url=URL) | {"text": ""}, blast(5, url=URL) | {"text": ""}],
    "new headline": [blast(5, url=URL), article("Search goes on in docks", BLAST.format(5), 2, url=URL)],
    "undated, with a counter": [
        article(TITLE, f"{TEXT}\nThis page has been read by {n} people today.", None, url=URL)
        for n in (7, 90)
    ],
    "by its outlet and time": [article(TITLE, f"{TEXT}\nViews: {n}", source="Courier") for n in (7, 8)],
    "cut in the text": [article(TITLE, TEXT[:40], None), article(TITLE, TEXT, source="Courier")],
    "cut before the text": [article(TITLE, ""), article(TITLE, TEXT)],
    "cut in the title": [article(TITLE[:14], "", None, id="1"), article(TITLE, TEXT, id="1", url=URL)],
}
DIFFERENT = {
    "one address": [article(*story(seed), url=URL) for seed in (1, 2)],
    "one id": [article(*story(seed), id="1", url=URL) for seed in (1, 2)],
    "one address, headlines alone": [article(story(seed)[0], "", url=URL) for seed in (1, 2)],
    "one id at two outlets": [blast(5, id="1", source="Courier"), blast(5, id="1", source="Post")],
    "a reprint": [blast(5, url=URL), blast(5, url="https://other.example/7")],
    "a shortened reprint": [article(TITLE, TEXT, id="1"), article(TITLE, TEXT[:400], id="2")],
    "a daily page": [bulletin("Eastmere", 940, 0, url=URL), bulletin("Eastmere", 1047, 24, url=URL)],
    "a form": [bulletin("Eastmere", 9, 0, url=URL), bulletin("Westfold", 9, 0, url=URL)],
    "a longer headline": [article("Storm closes port", ""), article("Storm closes port and airport", "")],
}


@pytest.mark.parametrize("case", VERSIONS)
def test_a_version_is_linked_to_the_first(case):
    assert version_of(*VERSIONS[case]) == [None, "k0"]


@pytest.mark.parametrize("case", DIFFERENT)
def test_different_articles_stay_apart(case):
    assert version_of(*DIFFERENT[case]) == [None, None]


def test_versions_of_a_reprint_follow_its_original():
    crawls = [article(TITLE, f"{TEXT}\nViews: {hour}", hour, url=URL) for hour in range(1, 25)]
    found = ReprintIndex().add(fingerprinted([article(TITLE, TEXT, url="https://wire.example/1"), *crawls]))
    assert found.version_of.to_pylist() == [None, None, *["k1"] * 23]
    assert found.duplicate_of.to_pylist() == [None, *["k0"] * 24]
    assert found.row.tolist() == [-1, *[0] * 24]


def test_a_version_is_found_among_many_articles_with_its_address():
    others = [article(*story(seed), url=URL) for seed in range(1, 30)]
    assert version_of(blast(5, url=URL), *others, blast(5, 1, url=URL)) == [None] * 30 + ["k0"]


@pytest.mark.parametrize("window", [7, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_batches_and_restarts_change_no_answer(window, seed):
    rng = random.Random(seed)
    pages = [(rng.randrange(12), rng.randrange(3)) for _ in range(150)]
    stream = fingerprinted([article(*story(n), url=f"https://{site}.example/{n}") for n, site in pages])

    def answers(index, first, count):
        batch = stream.slice(first, count)
        found = index.add(batch)
        index.tag(first + np.arange(len(batch)))
        places = np.where(found.row >= 0, first + found.row, found.tag).tolist()
        return list(zip(found.version_of.to_pylist(), found.duplicate_of.to_pylist(), places, strict=True))

    whole = ReprintIndex(window=window)
    expected = answers(whole, 0, len(stream))
    assert all(key == (None if place < 0 else f"k{place}") for _, key, place in expected)
    if window > len(pages):
        firsts = [pages.index(page) for page in pages]
        assert [row[0] for row in expected] == [f"k{at}" if at < n else None for n, at in enumerate(firsts)]

    index, found = ReprintIndex(window=window), []
    snapshot, changes = index.snapshot(), []
    while len(found) < len(stream):
        found += answers(index, len(found), rng.choice([0, 1, 5, 30]))
        changes.append(index.change())
        if rng.random() < 0.3:
            snapshot, changes = index.snapshot(), []
        index = ReprintIndex.restore(snapshot, changes, window=window)
    assert found == expected
    assert index.snapshot() == whole.snapshot()


def test_an_index_of_the_first_format_goes_on():
    snapshot, change = (
        Path(__file__).with_name(f"format_1.{kind}").read_bytes() for kind in ("snapshot", "change")
    )
    index = ReprintIndex.restore(snapshot, [change])
    found = index.add(fingerprinted([article(*story(seed), url=f"{URL}{seed}") for seed in (0, 2, 9, 2)]))
    assert found.duplicate_of.to_pylist() == ["old0", "old2", None, "old2"]
    assert found.tag.tolist() == [100, 102, -1, 102]
    restored = ReprintIndex.restore(snapshot, [change, index.change()])
    assert restored.snapshot() == index.snapshot()
