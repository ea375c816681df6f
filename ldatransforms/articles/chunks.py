"""A block of records turned into articles, rejected records and their tally."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles import limits
from ldatransforms.articles.embedded import with_pages, without_times
from ldatransforms.articles.fields import Fields, listing
from ldatransforms.articles.garbled import looks_garbled, mostly_undecoded
from ldatransforms.articles.keys import identity_columns
from ldatransforms.articles.layout import WORKING_PREFIX, own_names, with_extras
from ldatransforms.articles.published import UNDATED, read_published
from ldatransforms.articles.records import UNDECODABLE, Block, DateOrder, Record
from ldatransforms.articles.schema import REJECTED_SCHEMA, article_schema
from ldatransforms.articles.settings import FIELDS, ReadSettings
from ldatransforms.articles.tally import EMPTY, Tally
from ldatransforms.articles.values import filled, matches, typed_column, valid_text
from ldatransforms.errors import UserError

ITEM_COLUMN = f"{WORKING_PREFIX}item"
NO_COLUMN = "no column for a title or text; name one with --field"
TOTALS = "a row of totals"

# Text in other encodings is often valid in these, so that garbling is the only sign of a wrong guess.
_LAX = ("cp1252", "cp950", "big5hkscs")
_SHOWN_ORDER = ("title", "text", "published", "id", "source", "url", "label")
_TOTALS = r"(?i)^\s*((grand |sub)?totals?|合计|合計|总计|總計|小计|小計)[:：]?\s*$"


class Chunk(NamedTuple):
    """Articles, which start with `article_schema`, the records that were rejected, and the count of both."""

    articles: pa.RecordBatch
    rejected: pa.RecordBatch
    tally: Tally


def rejections(records: Sequence[Record], settings: ReadSettings) -> Chunk:
    """A chunk that rejects all of `records`, each for its own `reason`."""
    rejected = [
        {
            "input": valid_text(record.origin.name),
            "place": valid_text(record.place),
            "reason": record.reason,
            "raw": record.raw(),
        }
        for record in records
    ]
    tally = Tally(
        records=len(records),
        rejected=len(records),
        reasons=dict(Counter(record.reason for record in records)),
        examples={record.reason: record.where for record in reversed(records)},
    )
    return Chunk(
        pa.RecordBatch.from_pylist([], article_schema(settings.timezone)),
        pa.RecordBatch.from_pylist(rejected, REJECTED_SCHEMA),
        tally,
    )


def _is_empty_page(fields: Fields, row: int) -> bool:
    """Whether a record with no title or text is kept: it needs an address, or an id and a time."""
    values = fields.block.record(row).values
    url, id, time = (any(map(values.get, fields.names(field))) for field in ("url", "id", "published"))
    blank = any(name in values for name in fields.names("title", "text"))
    return fields.block.read_before or (blank and (url or (id and time)))


def _faults(
    fields: Fields, titles: pa.StringArray, texts: pa.StringArray, wordless: list[int]
) -> dict[int, str]:
    """For each row that is not an article, the reason."""
    empty = EMPTY if fields.names("title", "text") else NO_COLUMN
    faults = {row: empty for row in wordless if not _is_empty_page(fields, row)}
    faults |= dict.fromkeys(np.flatnonzero(matches(titles, _TOTALS, ~filled(texts))).tolist(), TOTALS)
    sizes = pc.add(pc.binary_length(titles), pc.binary_length(texts)).to_numpy()
    for row in np.flatnonzero(sizes > limits.MAX_RECORD_CHARACTERS).tolist():
        if len(titles[row].as_py()) + len(texts[row].as_py()) > limits.MAX_RECORD_CHARACTERS:
            faults[row] = limits.TOO_LARGE
    return faults | {row: UNDECODABLE for row, text in fields.repairs.items() if mostly_undecoded(text)}


def _garbled(fields: Fields, titles: pa.StringArray, texts: pa.StringArray) -> list[int]:
    """The rows that look garbled. Raises if we may have garbled one ourselves, by a wrong guess."""
    block = fields.block
    guessed = not fields.settings.encoding and any(
        block.record(row).origin.encoding in _LAX for row in block.starts
    )
    rows: list[int] = np.flatnonzero(looks_garbled(titles, guessed) | looks_garbled(texts, guessed)).tolist()
    for record in map(block.record, rows if guessed else ()):
        if record.origin.encoding in _LAX:
            raise UserError(
                f"{record.where}: the text is garbled when read as {record.origin.encoding}. If it was "
                "saved on Chinese Windows, add --encoding gb18030; otherwise name its encoding."
            )
    return rows


def _articles(
    fields: Fields, titles: pa.StringArray, texts: pa.StringArray, sources: pa.StringArray, times: np.ndarray
) -> pa.RecordBatch:
    schema = article_schema(fields.settings.timezone)
    ids = fields.read("id")
    sources, urls = _trimmed(sources), _trimmed(fields.read("url"))
    published = pa.array(times, mask=times == UNDATED)
    keys, ids, hashes = identity_columns(_trimmed(ids), titles, texts, [published, sources, urls])
    extra = pa.nulls(len(keys), pa.string())
    columns = [keys, ids, titles, texts, published.cast(schema.field("published").type), sources, urls, extra]
    batch = pa.record_batch([*columns, hashes], schema)
    others = {name: typed_column(column) for name, column in fields.other_columns().items()}
    if fields.groups["label"]:
        batch = batch.append_column("label", _trimmed(fields.read("label")))
        others = {f"input_{name}" if name.lower() == "label" else name: others[name] for name in others}
    for name, column in zip(own_names(others), others.values(), strict=True):
        batch = batch.append_column(name, column)
    return batch


def _trimmed(strings: pa.StringArray) -> pa.StringArray:
    return pc.if_else(filled(strings), pc.utf8_trim_whitespace(strings), None)


def to_chunk(
    block: Block,
    settings: ReadSettings,
    order: DateOrder | None = None,
    threads: int | None = 1,
    items: pa.Array | None = None,
) -> Chunk:
    """Account for every record of `block`. Raises `UserError` where its columns need a choice from the user.

    `order` is for an input whose records do not carry one in their origin. `threads` share whole pages.
    `items` has a number for each row, which the articles get as their last column, `ITEM_COLUMN`.
    """
    if not block.rows:
        return rejections(block.unparsed, settings)
    if block.read_before:
        settings = replace(settings, fields={field: field for field in FIELDS} | dict(settings.fields))
    fields = Fields(block, settings)
    texts, pages = with_pages(fields, fields.read("text").fill_null(""), threads)
    titles, sources = fields.read("title").fill_null(""), without_times(fields, fields.read("source"))
    fields.check_nothing_ignored(titles, texts)
    wordless = np.flatnonzero(~(filled(titles) | filled(texts))).tolist()
    faults = _faults(fields, titles, texts, wordless)
    faults |= {row: EMPTY for row in wordless if pages[row] and row not in faults}
    garbled = _garbled(fields, titles, texts)
    published = read_published(fields, order)
    batch = _articles(fields, titles, texts, sources, published.times)

    extra = with_extras(batch["extra"], block.overflow)
    extra = with_extras(extra, {row: {"published": text} for row, text in published.unreadable.items()})
    batch = batch.set_column(batch.schema.get_field_index("extra"), "extra", extra)
    batch = batch if items is None else batch.append_column(ITEM_COLUMN, items)
    kept = published.within(settings)
    kept[list(faults)] = False

    troubles = {
        "date": published.unreadable,
        "repaired": fields.repairs,
        "garbled": garbled,
        "wordless": wordless,
    }
    rows = {trouble: sorted(row for row in found if kept[row]) for trouble, found in troubles.items()}
    examples = {trouble: block.where(found[0]) for trouble, found in rows.items() if found}
    if rows["date"]:
        examples["date"] += f": {published.unreadable[rows['date'][0]][:40]!r}"
    columns = f"{block.name} has {listing(block.columns)}"
    if fields.unused_times:
        examples["times"] = listing(fields.unused_times)
    if NO_COLUMN in faults.values():
        examples[NO_COLUMN] = columns
    tally = Tally(
        records=block.rows - len(faults),
        articles=int(kept.sum()),
        out_of_range=block.rows - len(faults) - int(kept.sum()),
        undated=int((published.times[kept] == UNDATED).sum()),
        unreadable_dates=len(rows["date"]),
        repaired=len(rows["repaired"]),
        garbled=len(rows["garbled"]),
        wordless=len(rows["wordless"]),
        columns={field: fields.used[field] for field in _SHOWN_ORDER if field in fields.used},
        named={field: "" if name else columns for field, name in fields.named.items()},
        examples=examples,
    )
    faulty = [block.record(row)._replace(reason=reason) for row, reason in sorted(faults.items())]
    rejected = rejections([*block.unparsed, *faulty], settings)
    return Chunk(batch if kept.all() else batch.filter(kept), rejected.rejected, tally + rejected.tally)
