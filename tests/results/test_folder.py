import numpy as np
import pyarrow.parquet as pq
import pytest

from ldatransforms.errors import UserError
from tests.results.briefing.folders import article, at, write_result


@pytest.mark.parametrize("file_rows", [1, 7, 100])
def test_rows_are_found_and_taken_however_the_files_divide_them(tmp_path, file_rows):
    random = np.random.default_rng(file_rows)
    stories = random.integers(1, 9, 40)
    results = write_result(tmp_path, [article(int(id), at(1), "标题") for id in stories], file_rows=file_rows)
    keys = np.array([key for part in results.article_parts(["key"]) for key in part["key"].to_pylist()])
    for size in range(0, 60, 6):
        rows = random.integers(40, size=size)
        assert results.take(rows, ["key"])["key"].to_pylist() == keys[rows].tolist()
        assert results.articles(["key"], size)["key"].to_pylist() == keys[size:].tolist()
        assert results.rows_with(keys[rows].tolist(), "id", "key").tolist() == sorted(set(rows))
    assert results.rows_with([2, 5], "story_id").tolist() == np.flatnonzero(np.isin(stories, [2, 5])).tolist()


def test_a_file_that_has_lost_rows_is_reported(tmp_path):
    results = write_result(tmp_path, [article(1, at(1), "标题") for _ in range(6)], file_rows=3)
    file = next((tmp_path / "articles").iterdir())
    pq.write_table(pq.read_table(file)[:2], file)
    with pytest.raises(UserError, match="is damaged .* lost rows"):
        results.articles()
