"""Small corpora for tests of whole jobs, and ways to compare their results."""

import json

import pyarrow as pa

from benchmarks.generated import generate

TABLES = ("stories", "subtopics", "topics")
# Its long text is in no column that we know, which only a worker that reads it can tell.
UNCLEAR_RECORD = {"title": "港口罢工", "zw2": "港口工人罢工进入第二周，货轮在锚地排起长队。" * 20}


def generated_records(count, seed=0):
    return pa.concat_tables(generate(count, body_words=48, seed=seed)).to_pylist()


def read_records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_records(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path


def tables_of(result):
    """Every table of a `Results` or of `find_stories`, as plain rows."""
    articles = result.articles() if callable(result.articles) else result.articles
    return {"articles": articles.to_pylist(), **{name: getattr(result, name).to_pylist() for name in TABLES}}
