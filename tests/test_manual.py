"""The manual's Python examples run as they are written, page by page.

Each page runs in a folder with the sample as `news.jsonl` and in `crawl/`, and its result in `out`. The names
that examples use without defining them come from `given`.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ldatransforms import open_results
from ldatransforms.text.tokenizer import tokenize
from pipelines.batch import run_batch
from tests.news import read_records

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, sample_path):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "crawl").mkdir()
    for copy in (folder, folder / "crawl"):
        shutil.copy(sample_path, copy)
    run_batch([sample_path], folder / "out")
    return folder


def given(records):
    titles, texts = (pa.array([record[name] for record in records]) for name in ("title", "text"))
    frame = pd.DataFrame(records)
    return {
        "frame": frame.assign(body=frame["text"]),
        "tokens": tokenize(titles, texts, open_results("out").model.tokenizer),
        "offsets": np.arange(0, 201, 20),
        "word_ids": np.arange(200, dtype=np.int32) % 30,
        "words": 30,
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, workplace, sample_path, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workplace, tmp_path / "work"))
    names = given(read_records(sample_path))
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, page.name, "exec"), names)
