"""The account of what was read: records = articles + rejected + out of range."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

from ldatransforms.errors import UserError

EMPTY = "no title or text"
SKIPPED_NAMED = 20


@dataclass(frozen=True)
class Tally:
    """Counts that add up over chunks. `articles` still includes repeats, which a later stage drops.

    Of the articles, `undated` have no time, `unreadable_dates` of those had a value that is not a date,
    `repaired` had a few invalid characters replaced, `garbled` were already garbled when saved, and
    `wordless` stand for a page but have neither title nor text.
    `reasons` counts the rejected records by reason, and `skipped` names the first of the `skipped_files`.
    `columns` gives the input's columns used for each field, and `examples` the first case of each kind of
    trouble. `named` has an entry for each --field: "" if its column was found, or else the columns that were.
    """

    records: int = 0
    articles: int = 0
    rejected: int = 0
    out_of_range: int = 0
    undated: int = 0
    unreadable_dates: int = 0
    repaired: int = 0
    garbled: int = 0
    wordless: int = 0
    skipped_files: int = 0
    skipped: list[str] = field(default_factory=list)
    reasons: dict[str, int] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        counts: dict[str, Any] = {
            name: value + getattr(other, name) for name, value in vars(self).items() if isinstance(value, int)
        }
        columns = {
            name: list(dict.fromkeys(self.columns.get(name, []) + other.columns.get(name, [])))
            for name in self.columns | other.columns
        }
        reasons = dict(Counter(self.reasons) + Counter(other.reasons))
        named = other.named | {
            name: other.named.get(name, seen) and seen for name, seen in self.named.items()
        }
        examples = other.examples | self.examples
        skipped = list(dict.fromkeys(self.skipped + other.skipped))[:SKIPPED_NAMED]
        return Tally(
            **counts, skipped=skipped, reasons=reasons, columns=columns, named=named, examples=examples
        )

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Tally":
        return cls(**{entry.name: stored[entry.name] for entry in fields(cls) if entry.name in stored})

    def describe(self) -> list[str]:
        """Lines for people: the columns used, and whatever was not a plain dated article."""
        lines = []
        if self.columns:
            used = (f"{name}={'|'.join(columns)}" for name, columns in self.columns.items())
            lines.append(f"Columns used: {', '.join(used)}")
        for reason, count in Counter(self.reasons).most_common():
            lines.append(f"Rejected {count:,}: {reason}{self.example(reason)}")
        unreadable = f", {self.unreadable_dates:,} with an unreadable date{self.example('date')}"
        unused = self.examples.get("times")
        hint = f". There are dates in {unused}: see --field published=COLUMN" if unused else ""
        notes = [
            (self.out_of_range, "Left out {}: undated, or outside --since and --until", ""),
            (self.undated, "Undated: {}", unreadable if self.unreadable_dates else hint),
            (self.repaired, "Kept {} with a few invalid characters replaced", self.example("repaired")),
            (self.garbled, "Kept {} whose text looks garbled", self.example("garbled")),
            (self.wordless, "Kept {} with no title or text", self.example("wordless")),
            (self.skipped_files, "Files skipped as not articles: {}", self.example("skipped")),
        ]
        return lines + [note.format(f"{count:,}") + more for count, note, more in notes if count]

    def example(self, trouble: str) -> str:
        """Where a kind of trouble first occurred, as a remark to append to a message."""
        return f" (first: {self.examples[trouble]})" if trouble in self.examples else ""


def check_tally(total: Tally) -> None:
    """Raise unless a whole input gave articles, and most of it was readable.

    Empty records do not count against an input: crawlers write one for each page that they cannot parse.
    """
    if not total.records:
        skipped = f"only files that are not articles{total.example('skipped')}. Check the path"
        why = skipped if total.skipped_files else "it is empty, or has only a header row"
        raise UserError(f"The input holds no records: {why}.")
    for name, seen in total.named.items():
        if seen:
            raise UserError(f"No input has the column that --field names for {name}: {seen}.")
    kept = total.articles + total.out_of_range
    faults = Counter({reason: count for reason, count in total.reasons.items() if reason != EMPTY})
    if faults.total() > kept:
        reason = faults.most_common(1)[0][0]
        raise UserError(
            f"{total.rejected:,} of {total.records:,} records could not be read: "
            f"{reason}{total.example(reason)}."
        )
    if kept == total.wordless:
        raise UserError(
            f"None of the {total.records:,} records has a title or text{total.example(EMPTY)}. "
            "Name the columns with --field title=COLUMN or --field text=COLUMN."
        )
    if not total.articles:
        raise UserError(f"None of the {kept:,} articles is dated between --since and --until.")
    if 2 * total.garbled > total.articles:
        raise UserError(
            f"{total.garbled:,} of {total.articles:,} articles look garbled{total.example('garbled')}. "
            "Set --encoding, or save the crawl again with the pages' own encoding."
        )
