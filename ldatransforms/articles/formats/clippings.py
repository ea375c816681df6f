"""Documents of clippings: article after article, each under a headline and a line with its date."""

import re
from itertools import pairwise

from ldatransforms.articles.dates import parse_time
from ldatransforms.articles.prose import is_sentence, sentences
from ldatransforms.articles.records import Origin, Record

_LONGEST_HEADLINE, _LONGEST_DATE_LINE = 200, 80
_SHORT_LINE_WITH_YEAR = re.compile(rf"(?m)^(?=.{{8,{_LONGEST_DATE_LINE}}}$).*?(?:19|20)\d\d")
_RULE = re.compile(r"([-=*_#~])\1{2,}")


def _is_date_line(line: str) -> bool:
    is_short = _SHORT_LINE_WITH_YEAR.match(line) and not is_sentence(line) and not re.search("[，。]", line)
    return bool(is_short) and parse_time(line, order="dmy") is not None


def _starts_article(headline: str, below: str) -> bool:
    is_headline = (
        len(headline) < _LONGEST_HEADLINE and not sentences(headline) and headline[-1] not in ':：”"'
    )
    return is_headline and _is_date_line(below) and not _is_date_line(headline)


def clippings(text: str, origin: Origin, least: int = 2) -> list[Record]:
    """The articles of a text, if it has at `least` so many and no prose before the first. Otherwise none.

    Each must have a sentence, so a list of related headlines below an article does not divide it.
    """
    text = text.replace("\r", "\n")
    if len(_SHORT_LINE_WITH_YEAR.findall(text)) < least:
        return []
    lines = [line for line in map(str.strip, text.splitlines()) if line and not _RULE.fullmatch(line)]
    starts = [index for index, pair in enumerate(pairwise(lines)) if _starts_article(*pair)]
    starts = [a for a, b in pairwise([*starts, len(lines)]) if any(map(sentences, lines[a + 2 : b]))]
    if len(starts) < least or any(map(sentences, lines[: starts[0]])):
        return []
    # An article that repeats its heading, or quotes a signed and dated notice, is not a collection.
    forms = {re.sub("[^-/:年月日]", "", lines[start + 1])[:2] for start in starts}
    if len(forms) > 1 or len({lines[start] for start in starts}) == 1:
        return []
    records = []
    for number, (start, stop) in enumerate(pairwise([*starts, len(lines)]), 1):
        headline, date_line, *body = lines[start:stop]
        values = {"title": headline.strip("#* "), "published": date_line, "byline": date_line}
        raw = "\n".join(lines[start:stop])
        records.append(Record(origin, f"article {number}", raw, values | {"text": "\n".join(body)}))
    return records
