"""Which articles mention each name on a watchlist, and which of those are about it."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from ldatransforms.kernels.threads import map_threads
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.watchlist import Entry
from ldatransforms.results.search.boundaries import as_words
from ldatransforms.results.search.folding import HAN, kind_table, to_text
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.senses import company_of, is_ordinary_word, unsure_in
from ldatransforms.results.search.terms import Spans, Term, find_terms

# An article is about a name that is in its title, that it opens with and returns to, or that it mentions
# several times, at least once in each stretch. Lengths are in characters.
_OPENING = 150
_SEVERAL, _STRETCH = 3, 700
_AROUND = 10  # characters that show which language a mention is in
_JOINT = re.compile(r"(?<=[一-鿿]) ?(?=[A-Za-z0-9])|(?<=[A-Za-z0-9]) ?(?=[一-鿿])")

# What the latest watchlist found in each segment. A result only grows, so after a feed's step only its new
# segments are searched.
_found: dict[Any, dict[int, tuple[int, list["Mentions"]]]] = {}


class Mentions(NamedTuple):
    """The sorted rows of the articles that mention a name, how often each does, and which are about it."""

    rows: np.ndarray
    times: np.ndarray
    about: np.ndarray


_NONE = Mentions(np.empty(0, int), np.empty(0, int), np.empty(0, bool))


def find_mentions(index: ArticleIndex, entries: Sequence[Entry], wanted: np.ndarray) -> list[Mentions]:
    """For each entry, its mentions among the rows that the mask `wanted` marks."""
    if not entries:
        return []
    subject, store = (
        (index.texts.identity, tuple(entries)),
        _found if index.texts.identity else index.remembered,
    )
    if (known := store.get(subject)) is None:
        _found.clear()
        known = store[subject] = {}

    def search(segment: Segment) -> list[Mentions]:
        stop, found = known.get(segment.start, (None, []))
        if stop != segment.stop:
            found = [_by_article(segment, spans) for spans in find_entries(segment, entries)]
            known[segment.start] = segment.stop, found
        return found

    parts = map_threads(
        search,
        [each for each in index.texts.prepare() if wanted[each.start : each.stop].any()],
        index.results.threads,
    )
    mentions = []
    for place in range(len(entries)):
        columns = [
            np.concatenate(pieces) for pieces in zip(_NONE, *(part[place] for part in parts), strict=True)
        ]
        mentions.append(Mentions(*(column[wanted[columns[0]]] for column in columns)))
    return mentions


def is_unsure(index: ArticleIndex, entry: Entry, rows: np.ndarray) -> np.ndarray:
    """Whether each of an entry's articles may use its name in the ordinary sense, as 苹果 for the fruit.

    The evidence is from the whole result, so that an article is marked alike in every period.
    """
    name, marked = Term.of(entry.name).text, [_NONE.rows]
    if len(rows) and is_ordinary_word(name):
        if (key := ("senses", entry)) not in index.remembered:
            found = map_threads(
                lambda each: (each, find_entries(each, [entry])[0]),
                index.texts.prepare(),
                index.results.threads,
            )
            index.remembered[key] = found, company_of(name, found)
        found, company = index.remembered[key]
        for segment, spans in found if company else ():
            wanted = np.isin(segment.start + segment.fields_at(spans.starts) // 2, rows)
            marked.append(unsure_in(segment, name, spans.where(wanted), company))
    return np.isin(rows, np.concatenate(marked))


def find_entries(segment: Segment, entries: Sequence[Entry]) -> list[Spans]:
    """For each entry, the occurrences of its names that count."""
    terms = list({term for entry in entries for term in _terms(entry.names + entry.exclusions)})
    spans = dict(zip(terms, find_terms(segment, terms), strict=True))
    return [_counted(segment, entry, spans) for entry in entries]


def _terms(names: Sequence[str]) -> set[Term]:
    """Papers write both 华为P40 and 华为 P40."""
    return {Term.of(each) for name in names for each in (name, _JOINT.sub("", name), _JOINT.sub(" ", name))}


@cache
def _little_words() -> frozenset[str]:
    """An acronym that spells one of these, as WHO and US do, matches only in capitals."""
    return frozenset(
        resources.files("ldatransforms.text").joinpath("stop_words_english.txt").read_text("utf-8").split()
    )


def _counted(segment: Segment, entry: Entry, spans: dict[Term, Spans]) -> Spans:
    names = _terms(entry.names)
    found = Spans.union([as_words(segment, name.text, spans[name]) for name in names])
    for acronym in {name.lower() for name in entry.names if name.isupper()} & _little_words():
        spellings = [to_text(segment.units[a:b]) for a, b in zip(*found, strict=True)]
        found = found.where(np.array([each.isupper() or each.lower() != acronym for each in spellings], bool))
    if capitalised := {name.lower() for name in entry.names if name.isalpha() and name[0].isupper()}:
        found = found.where(~_common_nouns(segment, found, capitalised - set(entry.names)))
    for exclusion in _terms(entry.exclusions):
        excluded = spans[exclusion]
        if any(name.text in exclusion.text for name in names):
            last_before = np.searchsorted(excluded.starts, found.starts, "right") - 1
            found = found.where(np.append(excluded.stops, 0)[last_before] < found.stops)
        else:
            articles = (segment.fields_at(each.starts) // 2 for each in (found, excluded))
            found = found.where(~np.isin(*articles))
    return found


def _common_nouns(segment: Segment, spans: Spans, words: set[str]) -> np.ndarray:
    """Which occurrences spell one of the lower-case `words` in English, where target is not Target.

    Chinese text and text that is all in lower case write names in lower case too.
    """
    is_common = np.zeros(len(spans.starts), bool)
    initials = segment.units[spans.starts]
    for place in np.flatnonzero((initials >= ord("a")) & (initials <= ord("z"))):
        start, stop = spans.starts[place], spans.stops[place]
        around = segment.units[max(start - _AROUND, 0) : stop + _AROUND]
        is_english = not (kind_table()[around] == HAN).any()
        if is_english and to_text(segment.units[start:stop]) in words:
            is_common[place] = not segment.text(int(segment.fields_at(start))).islower()
    return is_common


def _by_article(segment: Segment, spans: Spans) -> Mentions:
    fields = segment.fields_at(spans.starts)
    articles, firsts, times = np.unique(fields // 2, return_index=True, return_counts=True)
    text_start, text_stop = (segment.bounds[2 * articles + step] for step in (1, 2))
    in_title = fields[firsts] % 2 == 0
    opens = (spans.starts[firsts] - text_start <= _OPENING) & (times > 1)
    recurs = (times >= _SEVERAL) & (times * _STRETCH >= text_stop - text_start)
    return Mentions(segment.start + articles, times, in_title | opens | recurs)
