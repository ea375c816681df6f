"""Which of a step's records are new, and whether so many are bad that the feed should stop."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from ldatransforms.articles.chunks import Chunk
from ldatransforms.articles.layout import RESULT_COLUMNS, conform, folder_schema
from ldatransforms.articles.schema import REJECTED_SCHEMA
from ldatransforms.articles.tally import EMPTY, Tally
from ldatransforms.errors import UserError
from ldatransforms.store.shards import as_batch
from pipelines.feed.keys import KeySet, rejection_keys

STREAK_RECORDS, STREAK_SHARE = 50, 0.9
_MOST_REASONS, _OTHER_REASONS = 20, "other reasons"


def admit(chunks: Sequence[Chunk], keys: KeySet, stored: pa.Schema | None) -> Chunk:
    """The records that `keys` lacks, which it gains. `stored` is the folder's schema, once it has one.

    As in a batch run, the tally counts repeated articles. A rejected record that is read again is no news.
    """
    tally = sum((chunk.tally for chunk in chunks), Tally())
    batches = [chunk.articles.filter(keys.admit(chunk.articles["key"].to_pylist())) for chunk in chunks]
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


def next_streak(streak: Sequence[int], tally: Tally) -> tuple[int, int]:
    """The records, and the bad ones, since input last looked healthy, after a step with this `tally`."""
    for records, bad in (streak, (0, 0)):
        records, bad = records + tally.records, bad + tally.rejected + tally.wordless
        if bad >= STREAK_SHARE * records:
            # Only the latest count, so that a long bad run does not taint the good input after it.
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
    """`tally` with its rarest reasons counted together. Some quote the input, so they have no end."""
    if len(tally.reasons) <= _MOST_REASONS + 1:
        return tally
    kept = Counter(dict(Counter(tally.reasons).most_common(_MOST_REASONS)))
    kept[_OTHER_REASONS] += tally.rejected - kept.total()
    examples = {
        name: where for name, where in tally.examples.items() if name in kept or name not in tally.reasons
    }
    return replace(tally, reasons=dict(kept), examples=examples)
