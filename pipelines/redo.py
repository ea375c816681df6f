"""What a run inherits from the result folders among its inputs.

An article without an id is known by its fields and its time. If the new folder read the source in another way
than the old one did, it would take the stored articles for new ones.
"""

from collections.abc import Sequence
from dataclasses import replace

from ldatransforms import progress
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.manifest import Manifest
from ldatransforms.store.snapshot import Snapshot, is_result


def earlier_results(inputs: Sequence[files.StrPath]) -> list[Snapshot]:
    """The inputs that are result folders."""
    return [Snapshot(path) for path in inputs if path != "-" and is_result(path)]


def stored_reading(manifest: Manifest) -> ReadSettings:
    """How a folder reads its crawler's records. Options that describe one file are not kept."""
    stored = manifest.notes.get("summary", {}).get("settings", {}).get("reading", {})
    return ReadSettings(
        **{name: stored[name] for name in ("fields", "timezone", "date_order") if name in stored}
    )


def stated_zone(reading: ReadSettings) -> str | None:
    """The time zone, unless it is the default."""
    return None if reading.timezone == ReadSettings.timezone else reading.timezone


def inherited(folder: str, before: ReadSettings, reading: ReadSettings, zone: str | None) -> ReadSettings:
    """`reading`, completed from `before`, which is how `folder` was read.

    `zone` is the time zone that was asked for, if any. Raises UserError for another zone or date order.
    """
    for option, asked, kept in (
        ("--timezone", zone, before.timezone),
        ("--date-order", reading.date_order, before.date_order),
    ):
        if asked and kept and asked != kept:
            raise UserError(
                f"{folder} was made with {option} {kept}, and its stored times cannot be read anew. Leave "
                "that option out, or read the source itself into a new folder."
            )
    return replace(
        reading,
        fields={**before.fields, **reading.fields},
        timezone=before.timezone,
        date_order=reading.date_order or before.date_order,
    )


def redo_reading(earlier: Sequence[Snapshot], reading: ReadSettings) -> ReadSettings:
    """`reading`, completed from the first of the `earlier` results."""
    if not earlier:
        return reading
    first, *others = earlier
    before = stored_reading(first.manifest)
    for other in others:
        if stored_reading(other.manifest) != before:
            progress.notice(
                f"{other.folder} was read with other options than {first.folder}. The new result keeps those "
                "of the first, so follow only the first one's source into it."
            )
    return inherited(first.folder, before, reading, stated_zone(reading))
