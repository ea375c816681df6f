"""What the readers' tests share: a few model-written articles, and reading an input whole."""

import csv
import io
import json
from dataclasses import dataclass

import pyarrow as pa

from ldatransforms.articles.layout import conform, folder_schema
from ldatransforms.articles.read import read_data, read_split
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.articles.splits import plan_splits
from ldatransforms.articles.tally import Tally

NEWS = [
    {
        "id": "007",
        "title": "江城大桥今日通车",
        "text": "江城大桥今天上午正式通车，两岸通行时间缩短到十分钟。",
        "published": "2024-03-01 08:05:00",
    },
    {
        "id": "123456789012345678901234",
        "title": 'Port strike ends in a "fair deal"',
        "text": "Dockers returned on Monday, the union said;\nships are moving again.",
        "published": "2024-03-02 09:15:00",
    },
    {
        "id": "c",
        "title": "图书馆延长开放时间",
        "text": "市图书馆宣布，自下月起开放至晚上十点。",
        "published": "2024-03-14 20:30:00",
    },
]


@dataclass
class Read:
    table: pa.Table
    rejected: list
    tally: Tally

    def __getitem__(self, column):
        return self.table[column].to_pylist()

    @property
    def news(self):
        """The articles in the form of `NEWS`."""
        rows = self.table.select(list(NEWS[0])).to_pylist()
        return [row | {"published": str(row["published"]).removesuffix("+08:00")} for row in rows]


def gather(chunks):
    chunks = list(chunks)
    schema = folder_schema(chunk.articles.schema for chunk in chunks)
    table = pa.Table.from_batches([conform(chunk.articles, schema) for chunk in chunks], schema)
    table.validate(full=True)
    rejected = [row for chunk in chunks for row in chunk.rejected.to_pylist()]
    tally = sum((chunk.tally for chunk in chunks), Tally())
    assert (tally.articles, tally.rejected) == (len(table), len(rejected))
    assert tally.records == tally.articles + tally.rejected + tally.out_of_range
    return Read(table, rejected, tally)


def read(*inputs, spool="", **options):
    settings = ReadSettings(**options)
    splits = plan_splits(inputs, settings, str(spool))
    return gather(chunk for split in splits for chunk in read_split(split, settings))


def from_python(data, **options):
    return gather(read_data(data, ReadSettings(**options)))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def delimited(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **dialect)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()
