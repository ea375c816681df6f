"""Which of a step's records are new, and whether so many are bad that the feed should stop."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ldatransforms.articles.chunks import Chunk
from ldatransforms.articles.formats import TEXT_SUFFIXES
from ldatransforms.articles.keys import identity_columns
from ldatransforms.articles.layout import RESULT_COLUMNS, conform, folder_schema
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.tally import EMPTY, Tally
from ldatransforms.articles.values import matches
from ldatransforms.errors import UserError
from ldatransforms.store.shards import as_batch
from pipelines.feed.keys import KeySet, rejection_keys

STREAK_RECORDS, STREAK_SHARE = 50, 0.9
_SUFFIX = "|".join(map(re.escape, filter(None, TEXT_SUFFIXES)))
_FILE_NAME = rf"(?i)^([^/]+/)?[^/]+({_SUFFIX})$"
_MOST_REASONS, _OTHER_REASONS = 20, "other reasons"


def admit(chunks: Sequence[Chunk], keys: KeySet, stored: pa.Schema | None, source: str) -> Chunk:
    """The records whose keys are not in `keys`, to which they are added.

    `stored` is the folder's schema, once it has one. As in a batch run, the tally counts repeated articles.
    It leaves out a rejected record that is read a second time.
    """
    tally = sum((chunk.tally for chunk in chunks), Tally())
    batches = [_without_renamed_files(chunk.articles, keys, source) for chunk in chunks]
    batches = [batch.filter(keys.admit(batch["key"])) for batch in batches]
    batches = [batch for batch in batches if batch.num_rows]
    schema = stored or folder_schema(batch.schema for batch in batches)
    schema = pa.schema([column for column in schema if column.name not in RESULT_COLUMNS])
    articles = as_batch(pa.Table.from_batches([conform(batch, schema) for batch in batches], schema))

    rejected = as_batch(pa.Table.from_batches([chunk.rejected for chunk in chunks], REJECTED_SCHEMA))
    rejected = rejected.filter(keys.admit(rejection_keys(rejected)))
    tally = replace(
        tally,
        records=tally.records - tally.rejected + rejected.num_rows,
        rejected=rejected.num_rows,
        reasons=dict(Counter(rejected["reason"].to_pylist())),
    )
    return Chunk(articles, rejected, tally)


def _without_renamed_files(articles: pa.RecordBatch, keys: KeySet, source: str) -> pa.RecordBatch:
    """`articles` without the text files that `run` has stored under another id.

    A text file's id is its name. `run` puts its folder's name in front if its inputs lie in several folders,
    and a feed does so for the files in subfolders.
    """
    rows = np.flatnonzero(matches(articles["id"], _FILE_NAME))
    if not len(rows):
        return articles
    named, folder = articles.take(rows), posixpath.basename(source)
    ids = [id.rpartition("/")[2] if "/" in id else f"{folder}/{id}" for id in named["id"].to_pylist()]
    others = identity_columns(pa.array(ids, pa.string()), named["title"], named["text"], [])[0]
    is_new = np.ones(len(articles), bool)
    is_new[rows] = ~keys.holds(others)
    return articles.filter(is_new)


def next_streak(streak: Sequence[int], tally: Tally) -> tuple[int, int]:
    """The counts of records and of bad ones in the current run of bad input, after a step's `tally`."""
    for records, bad in (streak, (0, 0)):
        records, bad = records + tally.records, bad + tally.rejected + tally.wordless
        if bad >= STREAK_SHARE * records:
            # Scaled down to the last few records, so that a long bad run ends soon after input recovers.
            scale = min(1, STREAK_RECORDS / max(records, 1))
            return round(scale * records), round(scale * bad)
    return 0, 0


def check_streak(streak: tuple[int, int], tally: Tally) -> None:
    """Raise UserError if nearly every record is bad, as when a crawler has renamed a field."""
    if streak[0] >= STREAK_RECORDS and (tally.rejected or tally.wordless):
        reason = max(tally.reasons, key=tally.reasons.__getitem__, default="")
        cause = reason.rstrip(".") + tally.example(reason)
        if tally.wordless > tally.rejected:
            cause = EMPTY + tally.example("wordless")
        raise UserError(
            f"Stopped, as nearly every record is being rejected: {cause}. The latest are still in the "
            "source: start again with --field NAME=COLUMN, or with --keep-rejecting to pass them."
        )


def bounded(tally: Tally) -> Tally:
    """`tally` with its rarest reasons counted together. Reasons may quote the input, so they pile up."""
    if len(tally.reasons) <= _MOST_REASONS + 1:
        return tally
    kept = Counter(dict(Counter(tally.reasons).most_common(_MOST_REASONS)))
    kept[_OTHER_REASONS] += tally.rejected - kept.total()
    examples = {
        name: where for name, where in tally.examples.items() if name in kept or name not in tally.reasons
    }
    return replace(tally, reasons=dict(kept), examples=examples)
