import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.naming import groups


def runs_of(story_ids, part_rows, folder):
    """Every second run is on disk."""
    rows = pa.record_batch({"story_id": pa.array(story_ids, pa.int64()), "row": np.arange(len(story_ids))})
    runs = [groups.sorted_run(rows.slice(start, part_rows)) for start in range(0, len(rows), part_rows)]
    return [run if n % 2 else groups.spilled_run(run, f"{folder}/{n}") for n, run in enumerate(runs)]


@pytest.mark.parametrize("seed", range(3))
def test_each_story_is_whole_and_in_order_in_one_group_of_bounded_size(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "GROUP_ROWS", 100)
    ids = [None if id == 3 else id for id in np.random.default_rng(seed).zipf(1.3, 2000).tolist()]
    found = {}
    for group in groups.plan_groups(runs_of(ids, 300, tmp_path)):
        own = {}
        for article in group.read().to_pylist():
            own.setdefault(article["story_id"], []).append(article["row"])
        assert min(own) > max(found, default=0)
        assert sum(map(len, own.values())) <= 100 + max(map(len, own.values()))
        found |= own
    assert found == {id: [row for row, own in enumerate(ids) if own == id] for id in set(ids) - {None}}


@pytest.mark.parametrize(("rows", "threads", "count"), [(100, 4, 1), (9000, 4, 4), (50_000, 2, 4)])
def test_groups_come_out_even_among_the_threads(rows, threads, count, tmp_path):
    assert len(groups.plan_groups(runs_of(range(rows), rows, tmp_path), threads)) == count


def test_articles_in_no_story_make_one_empty_group(tmp_path):
    [group] = groups.plan_groups(runs_of([None] * 5, 2, tmp_path))
    assert group.read().to_pydict() == {"story_id": [], "row": []}
