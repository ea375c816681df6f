import random

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.articles import order
from ldatransforms.articles.read import read_data
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.store.shards import read_part, spill


def batches_of(records, size):
    pieces = (records[at : at + size] for at in range(0, len(records), size))
    return [chunk.articles for piece in pieces for chunk in read_data(piece, ReadSettings())]


def rows_of(parts):
    return [row for part in parts for row in read_part(part).to_pylist()]


@pytest.mark.parametrize("seed", range(4))
def test_the_merge_equals_a_plain_sort_without_repeats(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(order, "SHARD_BYTES", 4000)
    monkeypatch.setattr(order, "_PIECE_BYTES", 1000)
    rng = random.Random(seed)
    dates = [None, *(f"2024-03-{day:02d}" for day in range(1, 9))]
    records = [
        {"id": str(rng.randrange(3)), "title": f"标题{rng.randrange(150)}", "published": rng.choice(dates)}
        for _ in range(600)
    ]
    batches = batches_of(records, rng.randrange(20, 300))
    earliest = {}
    by_time = sorted(rows_of(batches), key=lambda row: (not row["published"], row["published"] or 0))
    for row in by_time:
        earliest.setdefault(row["key"], row)

    found = rows_of(order.in_order(batches))
    assert sorted(found, key=lambda row: row["key"]) == sorted(earliest.values(), key=lambda row: row["key"])
    by_hash = sorted(
        found, key=lambda row: (not row["published"], row["published"] or 0, row["content_hash"])
    )
    assert [row["published"] for row in found] == [row["published"] for row in by_hash]
    for id in "012":
        versions = [row for row in earliest.values() if row["id"] == id]
        assert [row for row in found if row["id"] == id] == versions

    runs = [
        order.sort_run(spill(batch, f"{tmp_path}/r{n}")) for n, batch in enumerate(batches_of(records, 70))
    ]
    shards = [shard for merge in order.plan_merges(runs) for shard in order.merge_runs(merge)]
    assert len(shards) > 32 and shards == sorted(shards)
    assert rows_of(shards) == found


@pytest.mark.parametrize("distinct_times", [1, 2, 4, 255, 256, 2000])
def test_the_quick_sort_equals_lexsort(distinct_times):
    rng, most = np.random.default_rng(distinct_times), np.iinfo(np.int64).max
    times = rng.choice(np.append(rng.integers(-most, most, distinct_times - 1), most), 3000)
    contents = rng.choice(np.append(rng.integers(-most, most, 40), [-most, most - 2]), 3000) + rng.integers(
        -1, 3, 3000
    )
    keys = rng.integers(2, size=3000)
    assert (order._sorted_by(times, contents, keys) == np.lexsort((keys, contents, times))).all()


def test_batches_with_different_columns_get_one_schema():
    batches = batches_of([{"title": "甲", "likes": 3}, {"title": "乙", "desk": "财经"}], 1)
    table = pa.Table.from_batches(order.in_order(batches)).sort_by("title")
    assert table.select(["likes", "desk"]).to_pylist() == [
        {"likes": None, "desk": "财经"},
        {"likes": 3, "desk": None},
    ]


def test_labels_sort_as_their_batches_do():
    records = [
        {"title": "甲", "published": "2024-03-01"},
        {"title": "乙", "published": "2024-03-02"},
        {"title": "丙"},
    ]
    labels = [order.order_label(batch) for batch in batches_of(records, 1)]
    assert labels == sorted(set(labels))


def test_different_pages_of_one_time_go_by_their_content():
    records = [
        {"id": str(number), "title": f"标题{number}", "published": "2024-03-01"} for number in range(30)
    ]
    hashes = [row["content_hash"] for row in rows_of(order.in_order(batches_of(records, 7)))]
    assert hashes == sorted(hashes)
    assert rows_of(order.in_order(batches_of(records[::-1], 9))) == rows_of(
        order.in_order(batches_of(records, 7))
    )
