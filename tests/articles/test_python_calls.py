import io
from collections import namedtuple

import apache_beam as beam
import pandas as pd
import pyarrow as pa
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from ldatransforms import UserError, find_stories
from ldatransforms.articles.read import read_data
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.transforms import ToArticles
from tests.articles.reading import NEWS, gather, json_lines, save

TITLES = [record["title"] for record in NEWS]
Article = namedtuple("Article", list(NEWS[0]))


def titles(data, **options):
    return find_stories(data, **options).articles["title"].to_pylist()


def test_paths_open_files_and_json_lines_are_not_texts(tmp_path):
    paths = [
        save(tmp_path / f"part {n}.jsonl", json_lines(rows)) for n, rows in enumerate([NEWS[:1], NEWS[1:]])
    ]
    lines = json_lines(NEWS)
    for data in (
        list(map(str, paths)),
        iter(paths),
        io.StringIO(lines),
        io.BytesIO(lines.encode()),
        lines.splitlines(),
    ):
        assert titles(data) == TITLES
    with pytest.raises(UserError, match="no file or folder missing.jsonl"):
        find_stories([str(paths[0]), "missing.jsonl"])


def test_an_open_file_of_plain_text_gives_an_article_a_line():
    assert sorted(find_stories(io.StringIO("\n".join(TITLES))).articles["text"].to_pylist()) == sorted(TITLES)


def test_numbered_columns_and_an_earlier_result_as_the_model():
    frame = pd.DataFrame([[record["title"], record["text"]] for record in NEWS])
    found = find_stories(frame, fields={"title": 0, "text": 1})
    assert sorted(found.articles["title"].to_pylist()) == sorted(TITLES)
    assert find_stories(NEWS, model=found).model is found.model


def test_an_empty_list_is_called_empty():
    with pytest.raises(UserError, match="it is empty"):
        find_stories([])


@pytest.mark.parametrize(
    "elements",
    [[beam.Row(**row) for row in NEWS], [Article(**row) for row in NEWS], json_lines(NEWS).split("\n")],
)
def test_to_articles_takes_rows_and_json_lines(elements):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        batches = pipeline | beam.Create(elements) | ToArticles()
        assert_that(batches | beam.FlatMap(lambda batch: batch["title"].to_pylist()), equal_to(TITLES))


def test_numbered_articles_say_which_item_gave_them():
    rows = [NEWS[0], dict.fromkeys(NEWS[0]), NEWS[1]]
    table = pa.Table.from_batches(pa.Table.from_pylist(rows).to_batches(2))
    for data, items in (table, [0, 2]), ([*rows, 7, {"items": NEWS[:2]}], [0, 2, 4, 4]):
        assert gather(read_data(data, ReadSettings(), numbered=True))["_nt_item"] == items
