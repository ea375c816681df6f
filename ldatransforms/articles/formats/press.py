"""The exports of press archives, which hold many articles in one file: Nexis, Factiva and ProQuest.

An export is first turned into paragraphs, whether it is text, HTML or Word. The articles are then cut
apart at the lines that the archive prints between them.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ldatransforms.articles.prose import is_sentence
from ldatransforms.articles.records import Origin, Record

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

NO_HEADING = "no date or outlet where a press archive's export has them"

_DOCUMENT = r"(?:Do[ck]ument[eo]?s?|DO[CK]UMENT[EO]?S?|文件|文書)"
_START = rf"\d+ (?:of|von|de|sur) \d+ {_DOCUMENT}|{_DOCUMENT} \d+ (?:of|von|de|sur) \d+"
_FACTIVA_END = rf"{_DOCUMENT} ([A-Za-z\d]{{6,10}}(?:19|20)\d{{6}}[a-z\d]*)"
_END = rf"End of Document|{_FACTIVA_END}"
_MARK = re.compile(rf"(?m)(?:^|[>\r])[ \t\xa0]*+(?:{_START}|{_END})[ \t\xa0]*(?=$|[<\r])")
# One mark could be chance, so it counts only beside one of these.
_PRINTED_FIELD = re.compile(r"(?m)\d\W(?:words|W\S{1,6}rter|mots|palabras|字)|^Body\s*$|Full text:")

# The archives print dates in the language of the article or of the user's screen.
_MONTHS = {
    "Jan": "january|januar|jänner|janvier|enero|gennaio|januari|janeiro",
    "Feb": "february|februar|février|febrero|febbraio|februari|fevereiro",
    "Mar": "march|märz|mars|marzo|maart|março",
    "Apr": "april|avril|abril|aprile",
    "May": "may|mai|mayo|maggio|mei|maio",
    "Jun": "june|juni|juin|junio|giugno|junho",
    "Jul": "july|juli|juillet|julio|luglio|julho",
    "Aug": "august|août|agosto|augustus",
    "Sep": "september|septembre|septiembre|settembre|setembro",
    "Oct": "october|oktober|octobre|octubre|ottobre|outubro",
    "Nov": "november|novembre|noviembre|novembro",
    "Dec": "december|dezember|décembre|diciembre|dicembre|dezembro",
}
_ANY_MONTH = "|".join(f"(?P<{name}>{words}|{name})" for name, words in _MONTHS.items())
_MONTH = re.compile(rf"(?i)(?:\.? (?:de )?)?\b(?:{_ANY_MONTH})\b(?: de\b)?")
_NUMERIC_DATE = re.compile(r"\d{4} ?[-/年] ?\d\d? ?[-/月] ?\d")
_CLOCK = re.compile(r"\d\d?:\d\d(?: [AP]M)?(?: [A-Z]{2,4})?")
_FIELD = re.compile(r"([^\W\d][\w -]{1,24}):\s*(.*)", re.DOTALL)
_COPYRIGHT = re.compile(r"(?i)copyright\b|\(c\)|©")
_LENGTH = re.compile(r"[\d,. ]+ ?[^\W\d]+")
_AFTER_BODY = re.compile(r"Graphic|Classification|Load-Date:.*")
_PROQUEST = {"Title": "title", "Publication title": "source", "Publication date": "published"}


def is_export(text: str) -> bool:
    """Whether a text has the lines that press archives print between articles."""
    marked = any(word in text for word in ("Document", "DOCUMENT", "Dokument", "DOKUMENT", "文件 ", "文書 "))
    marks = len(_MARK.findall(text)) if marked else 0
    return marks > 1 or (marks == 1 and bool(_PRINTED_FIELD.search(text)))


def _date(paragraph: str) -> str | None:
    """A paragraph that gives the article's date, with its month in English."""
    line = " ".join(paragraph.split())
    if _NUMERIC_DATE.match(line):
        return line.replace(" 年 ", "年").replace(" 月 ", "月")
    month = _MONTH.search(line)
    # A weekday and a day may come before the month, but the first words of a headline may not.
    if month and re.fullmatch(r"(?:\w+,? )??\d*", line[: month.start()]):
        rest = line[month.end() :]
        if re.match(r"\.?(?: \d\d?,?)?,? (?:19|20)\d\d\b", rest):
            return f"{line[: month.start()]} {month.lastgroup}{rest}".strip()
    return None


def _first_date(paragraphs: list[str]) -> int | None:
    return next((index for index, paragraph in enumerate(paragraphs[:10]) if _date(paragraph)), None)


def _fields(paragraphs: list[str]) -> dict[str, str]:
    """Lines such as "BYLINE: ...", as columns whose names cannot be taken for the article's fields."""
    found = filter(None, map(_FIELD.fullmatch, paragraphs))
    return {f"export_{re.sub('[ -]', '_', field[1].lower())}": field[2] for field in found}


def _is_capital_field(paragraph: str) -> bool:
    field = _FIELD.fullmatch(paragraph)
    return bool(field and field[1].isupper())


def _lexis(paragraphs: list[str]) -> dict[str, Any]:
    """Outlet, date, title, fields in capitals, text, and more fields."""
    if (dated := _first_date(paragraphs)) is None:
        return {}
    head = paragraphs[dated + 1 : dated + 2]
    # A headline can look like a field, as in "OPINION: ...". An article with none starts with these.
    titled = bool(head) and not re.match("(BYLINE|SECTION|LENGTH|AUTOR|RUBRIK|LÄNGE):", head[0])
    start, stop = dated + 1 + titled, len(paragraphs)
    while start < stop and _is_capital_field(paragraphs[start]):
        start += 1
    while start < stop and (_is_capital_field(last := paragraphs[stop - 1]) or _COPYRIGHT.match(last)):
        stop -= 1
    if start == stop:  # an interview, in which each paragraph starts with a speaker's name
        start, stop = dated + 1 + titled, len(paragraphs)
    return {
        "title": head[0] if titled else None,
        "text": "\n".join(paragraphs[start:stop]),
        "published": _date(paragraphs[dated]),
        "source": paragraphs[0] if dated else None,
    } | _fields(paragraphs[dated + 1 + titled : start] + paragraphs[stop:])


def _nexis(paragraphs: list[str]) -> dict[str, Any]:
    """Title, outlet, date, fields, "Body" and the text. The export's cover page precedes the first."""
    body = paragraphs.index("Body")
    dated = next((index for index in range(body - 1, 0, -1) if _date(paragraphs[index])), None)
    if dated is None:
        return {}
    rest = range(body + 1, len(paragraphs))
    stop = next((index for index in rest if _AFTER_BODY.fullmatch(paragraphs[index])), len(paragraphs))
    return {
        "title": paragraphs[dated - 2] if dated > 1 else None,
        "text": "\n".join(paragraphs[body + 1 : stop]),
        "published": _date(paragraphs[dated]),
        "source": paragraphs[dated - 1],
    } | _fields(paragraphs[dated + 1 : body] + paragraphs[stop:])


def _factiva(paragraphs: list[str], headlines: set[str]) -> dict[str, Any]:
    """Section, title, author, length, date, perhaps a time, outlet, its codes, copyright and the text."""
    pairs = enumerate(zip(paragraphs, paragraphs[1:], strict=False), 1)
    dated = next((index for index, (length, day) in pairs if _LENGTH.fullmatch(length) and _date(day)), None)
    if dated is None:
        return {}
    above, below = paragraphs[max(dated - 6, 0) : dated - 1], paragraphs[dated + 1 :]
    clock = below.pop(0) if below and _CLOCK.fullmatch(below[0]) else ""
    titles = [line for line in above if line in headlines] or [line for line in above if line[:3] != "By "]
    notices = [index for index, line in enumerate(below[:10], 1) if _COPYRIGHT.search(line[:40])]
    prose = (index for index, line in enumerate(below) if index and (is_sentence(line) or len(line) > 80))
    return {
        "title": max(titles, key=len, default=None),
        "text": "\n".join(below[notices[0] if notices else next(prose, 1) :]),
        "published": f"{_date(paragraphs[dated])} {clock}".strip(),
        "source": below[0] if below else None,
    }


def _proquest(paragraphs: list[str]) -> dict[str, Any]:
    """The title, and then fields, of which one is "Full text:"."""
    fields = {field[1]: field[2] for field in map(_FIELD.fullmatch, paragraphs[1:]) if field}
    named = {name: fields.get(label) for label, name in _PROQUEST.items()}
    return named | {"title": named["title"] or paragraphs[0], "text": fields.get("Full text")}


def _values(paragraphs: list[str], headlines: set[str]) -> dict[str, Any]:
    if any(paragraph.startswith("Publication title:") for paragraph in paragraphs):
        return _proquest(paragraphs)
    return (
        ("Body" in paragraphs and _nexis(paragraphs)) or _factiva(paragraphs, headlines) or _lexis(paragraphs)
    )


def _documents(paragraphs: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The paragraphs of each article, and the mark that is printed before or after it."""
    held, opening = list[str](), ""
    for paragraph in paragraphs:
        if re.fullmatch(_START, paragraph):
            if opening:  # what precedes the first is a cover page
                yield opening, held
            held, opening = [], paragraph
        elif re.fullmatch(_END, paragraph):
            yield paragraph, held
            held, opening = [], ""
        else:
            held.append(paragraph)
    # Below the last end mark there is the archive's footer, or an article that was cut short.
    if opening or _values(held, set()):
        yield opening, held


def articles_in(paragraphs: list[str], origin: Origin, headlines: set[str] | None = None) -> Iterator[Record]:
    """A record for each article of an export. `headlines` are the paragraphs that its markup calls so."""
    for number, (mark, held) in enumerate(_documents(paragraphs), 1):
        values = _values(held, headlines or set())
        if factiva := re.fullmatch(_FACTIVA_END, mark):
            values = values and {"id": factiva[1]} | values
        text = "\n\n".join([mark, *held] if re.fullmatch(_START, mark) else [*held, mark])
        yield Record(origin, f"article {number}", text, values, "" if values else NO_HEADING)


def _paragraphs(text: str) -> list[str]:
    """Paragraphs are wrapped over lines and parted by blank ones, unless the text has hardly any of those."""
    text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    text = re.sub(r"(?m)^_{10,}\s*$", "", _MARK.sub(r"\n\g<0>\n", text))
    blocks = re.split(r"\n\s*\n", text)
    if len(blocks) < 3 * len(_MARK.findall(text)) + 2:
        blocks = text.split("\n")
    return list(filter(None, (" ".join(block.split()) for block in blocks)))


def read_export(source: "Source") -> Iterator[Record]:
    """The articles of an export that was saved as text or HTML."""
    text = source.read_text()
    if not text.lstrip("\ufeff \t\r\n").startswith("<"):
        return articles_in(_paragraphs(text), source.origin)
    from ldatransforms.articles.formats.html import parse_html, text_lines

    page = parse_html(text)
    headlines = {" ".join(element.text_content().split()) for element in page.xpath("//*[@id='hd']")}
    return articles_in(text_lines(page, breaks=False), source.origin, headlines)
