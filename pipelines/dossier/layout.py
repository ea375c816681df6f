"""What a dossier says and in what order, whatever its file format."""

from collections.abc import Iterator
from datetime import datetime
from string import ascii_uppercase
from typing import Any

from ldatransforms.results.dossier.entities import KINDS
from pipelines.dossier.blocks import Block, Chart, Line, Paragraph, Run, Table
from pipelines.inert import inert
from pipelines.report.wording import Wording, minute, period_name

Record = dict[str, Any]

_OUTLETS_LISTED = 100


def lay_out(dossier: Record, words: Wording) -> list[Block]:
    """The sections that have anything in them, then the numbered list of the articles that they cite."""
    layout = _Layout(dossier, words)
    blocks = list(layout.opening())
    sections = [
        ("what_happened", layout.summary),
        ("timeline", layout.developments),
        ("volume", layout.volume),
        ("who_and_where", layout.names),
        ("quotations", layout.quotations),
        ("outlets", layout.outlets),
        ("related", layout.related),
        ("cited_articles", layout.sources),
    ]
    for heading, section in sections:
        if content := list(section()):
            blocks += [Paragraph("heading", [Run(words(heading))]), *content]
    return blocks


def _run(text: str | None, url: str | None = None, bold: bool = False) -> Run:
    """Users' text, without the control characters that some formats refuse and others act on."""
    return Run(inert(text or "").replace("\ufffe", "").replace("\uffff", ""), url, None, bold)


def _when(moment: datetime | None) -> str:
    """A time of exactly midnight nearly always means that only the day is known."""
    return minute(moment).removesuffix(" 00:00")


class _Layout:
    def __init__(self, dossier: Record, words: Wording) -> None:
        self._dossier, self._words = dossier, words
        self._cited: dict[str, tuple[int, Record]] = {}

    def _cite(self, article: Record) -> Run:
        number, _ = self._cited.setdefault(article["key"], (len(self._cited) + 1, article))
        return Run(f"[{number}]", article["url"], number)

    def _report(self, article: Record, *details: str | None) -> Line:
        """An article's headline as a link, then any details, then its citation."""
        rest = "".join(f" · {detail}" for detail in details if detail)
        return [_run(article["headline"], article["url"]), _run(f"{rest} "), self._cite(article)]

    def _note(self, label: str, n: int | None = None, **values: object) -> Paragraph:
        return Paragraph("note", [Run(self._words(label, n, **values))])

    def opening(self) -> Iterator[Block]:
        dossier, words = self._dossier, self._words
        first, last = (minute(dossier[name])[:10] for name in ("first_published", "last_published"))
        facts = [words("from_to", since=first, as_of=last) if first != last else first or words("undated")]
        outlets = sum(outlet["name"] is not None for outlet in dossier["outlets"])
        counts = {"n_articles": dossier["articles"], "n_reprints": dossier["reprints"], "n_outlets": outlets}
        facts += [words(label, count) for label, count in counts.items() if count]
        yield Paragraph("title", [_run(dossier["headline"])])
        yield Paragraph("text", [Run(" · ".join([*facts, f"{words('story')} {dossier['story_id']}"]))])
        yield self._note("dossier_about", zone=dossier["timezone"])

    def summary(self) -> Iterator[Block]:
        for each in self._dossier["summary"]:
            # A sentence may say "today", so the reader needs its article's date.
            article = each["article"]
            credit = ", ".join(filter(None, [article["outlet"], minute(article["published"])[:10]]))
            yield Paragraph(
                "text", [_run(f"{each['sentence']} {f'({credit}) ' if credit else ''}"), self._cite(article)]
            )

    def developments(self) -> Iterator[Block]:
        words = self._words
        for each in self._dossier["developments"]:
            first, later = each["first_report"], each["later"]
            date, count = (
                minute(each["began"])[:10] or words("undated"),
                words("n_articles", each["articles"]),
            )
            # The hour is that of the first report, so it stands only beside that report's own headline.
            credit = [first["outlet"], _when(first["published"])[11:]]
            is_first = first["key"] == each["article"]["key"]
            details = [count, words("first_report"), *credit] if is_first else [count]
            yield Paragraph(
                "item", [Run(date, bold=True), Run(" "), *self._report(each["article"], *details)]
            )
            if not is_first:
                yield Paragraph("detail", [Run(words("first_report_is")), *self._report(first, *credit)])
            if later is not None:
                yield Paragraph(
                    "detail", [Run(words("later_is")), *self._report(later, _when(later["published"]))]
                )
        if self._dossier["more_developments"]:
            yield self._note("more_developments", self._dossier["more_developments"])

    def volume(self) -> Iterator[Block]:
        volume, words = self._dossier["volume"], self._words
        if not volume["periods"]:
            return
        labels = [period_name(period["start"], volume["by"]) for period in volume["periods"]]
        marks = {
            peak["period"]: letter for peak, letter in zip(volume["peaks"], ascii_uppercase, strict=False)
        }
        yield Chart(
            words(f"by_{volume['by']}"), labels, [each["articles"] for each in volume["periods"]], marks
        )
        for peak in volume["peaks"]:
            heading = f"{words('peak')} {marks[peak['period']]} · {labels[peak['period']]}"
            count = f" · {words('n_articles', peak['articles'])} · "
            yield Paragraph("item", [Run(heading, bold=True), Run(count), *self._report(peak["article"])])
        if volume["off_axis"]:
            yield self._note("not_charted", volume["off_axis"])

    def names(self) -> Iterator[Block]:
        dossier, words = self._dossier, self._words
        for kind in filter(dossier.get, KINDS):
            line = [Run(words(kind), bold=True)]
            for each in dossier[kind]:
                line += [_run(f" · {each['name']} ({each['articles']:,}) "), self._cite(each["article"])]
            yield Paragraph("item", line)
        if any(map(dossier.get, KINDS)):
            is_sample = dossier["articles_read"] < dossier["articles"]
            yield (
                self._note("names_in_sample", dossier["articles_read"])
                if is_sample
                else self._note("names_about")
            )

    def quotations(self) -> Iterator[Block]:
        for each in self._dossier["quotations"]:
            article = each["article"]
            rest = "".join(
                f" · {part}" for part in (article["outlet"], minute(article["published"])[:10]) if part
            )
            said = _run(f"“{each['words'].rstrip('，,')}” — ")
            yield Paragraph(
                "quote", [said, _run(each["speaker"], bold=True), _run(f"{rest} "), self._cite(article)]
            )

    def outlets(self) -> Iterator[Block]:
        words, outlets = self._words, self._dossier["outlets"]
        if all(outlet["name"] is None for outlet in outlets):
            return
        listed = [
            each for place, each in enumerate(outlets) if place < _OUTLETS_LISTED or each["name"] is None
        ]
        rows = [
            [
                [_run(outlet["name"] or words("unknown_outlet"))],
                [Run(f"{outlet['originals']:,}")],
                [Run(f"{outlet['reprints']:,}")],
                [Run(_when(outlet["first_report"]["published"]))],
                self._report(outlet["first_report"]),
            ]
            for outlet in listed
        ]
        headings = ["outlet", "originals", "reprints", "first_report_time", "first_report_column"]
        yield Table([words(name) for name in headings], [19, 11, 11, 21, 38], rows)
        if len(listed) < len(outlets):
            yield self._note("more_outlets", len(outlets) - len(listed))

    def related(self) -> Iterator[Block]:
        for each in self._dossier["related"]:
            details = [
                self._words("n_articles", each["total_articles"]),
                f"{self._words('story')} {each['story_id']}",
            ]
            yield Paragraph("item", [_run(" · ".join([each["headline"], *details]))])

    def sources(self) -> Iterator[Block]:
        for number, article in self._cited.values():
            # With no address, the id is the way to find the article in the collection.
            identity = None if article["url"] else f"id {article['id'] or article['key']}"
            rest = "".join(
                f" · {part}" for part in (article["outlet"], _when(article["published"]), identity) if part
            )
            yield Paragraph(
                "source", [Run(f"[{number}] "), _run(article["headline"], article["url"]), _run(rest)], number
            )
