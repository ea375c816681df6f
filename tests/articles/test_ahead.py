import gzip
import threading

import pytest

from ldatransforms.articles import limits, splits
from ldatransforms.articles.ahead import map_ahead
from ldatransforms.articles.read import read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import Split
from ldatransforms.errors import UserError
from tests.articles.reading import gather, json_lines, save


def test_results_keep_their_order_when_a_later_one_is_done_first():
    second_is_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return -number

    assert list(map_ahead(work, range(9), 2)) == [-number for number in range(9)]


def test_only_a_few_items_are_taken_ahead():
    items = iter(range(100))
    results = map_ahead(str, items, 3)
    assert next(results) == "0"
    results.close()
    assert next(items) <= 4


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_comes_after_the_results_before_it(threads):
    def items():
        yield from (1, 2, 0)
        raise KeyError

    results = map_ahead(lambda number: 2 // number, items(), threads)
    assert (next(results), next(results)) == (2, 1)
    with pytest.raises(ZeroDivisionError):
        next(results)
    with pytest.raises(KeyError):
        list(map_ahead(str, items(), threads))


def test_a_file_reads_alike_on_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 100_000)
    records = [{"title": f"第{number}篇" * (number % 500 > 0), "text": ""} for number in range(20_000)]
    lines = json_lines(records).splitlines(keepends=True)
    lines[7_000] = "{broken\n"
    path = save(tmp_path / "news.jsonl.gz", gzip.compress("".join(lines).encode())[:-200])
    one, three = (gather(read_split(Split(str(path)), ReadSettings(), threads)) for threads in (1, 3))
    assert one == three
    assert len(one.table) > 19_000
    assert {"line 501", "line 7001", "the end"} <= {row["place"] for row in one.rejected}


def test_many_small_files_read_alike_in_a_worker_process(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "_FILES_WORTH_PROCESSES", 3)
    for name, content in {"a": '{"title": "港口罢工"}', "b": "{broken", "c": '{"title": "大桥通车"}'}.items():
        save(tmp_path / f"{name}.json", content)
    (split,) = splits.plan_splits([tmp_path], ReadSettings(), "")
    here = gather(read_split(split, ReadSettings(), 1))
    assert (here["title"], len(here.rejected)) == (["港口罢工", "大桥通车"], 1)
    monkeypatch.setattr("ldatransforms.articles.read.to_chunk", None)  # only a new process can read now
    assert gather(read_split(split, ReadSettings(), 2, 1)) == here
    (tmp_path / "c.json").unlink()
    with pytest.raises(UserError, match=r"Cannot read .*c\.json"):
        list(read_split(split, ReadSettings(), 2, 1))
