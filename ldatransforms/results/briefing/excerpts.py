"""The sentence of an article in which a search or a watchlist found it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.search.folding import to_text
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans
from ldatransforms.results.sentences import SENTENCE_END

# In code units, on either side of the match. Latin text gets twice as many.
_REACH = 90
_MOST_TRIED = 8
_ROWS_AT_ONCE = 5000
_SPACES, _BREAK = re.compile(r"\s+"), re.compile(r"[，；、 ]")


def with_excerpts(
    index: ArticleIndex, rows: np.ndarray, find: Callable[[Segment], Spans], more: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """The articles at `rows`, each with a `sentence`, the `marks` of the matches in it, and `in_title`.

    The sentence is the text's first with the most different matches. If only the title matches, it is the
    title. An article with no match has None.
    """
    distinct, places = np.unique(rows, return_inverse=True)
    sentences = []
    for first in range(0, len(distinct), _ROWS_AT_ONCE):
        segment = index.texts.only(distinct[first : first + _ROWS_AT_ONCE])
        sentences += _excerpts(segment, find(segment))
    articles = index.article_table(rows, more).to_pylist()
    return [article | sentences[place] for article, place in zip(articles, places, strict=True)]


def _excerpts(segment: Segment, spans: Spans) -> list[dict[str, Any]]:
    edges = np.searchsorted(spans.starts, segment.bounds).tolist()
    found = []
    for title in range(0, len(edges) - 1, 2):
        field = title + (edges[title + 2] > edges[title + 1])
        inside = Spans(*(side[edges[field] : edges[field + 1]] for side in spans))
        tried = [_around(segment, field, inside, n) for n in range(min(len(inside.starts), _MOST_TRIED))]
        sentence, marks = max(tried, key=lambda each: _merit(*each), default=(None, []))
        found.append({"sentence": sentence, "marks": marks, "in_title": edges[title + 1] > edges[title]})
    return found


def _merit(sentence: str, marks: list[list[int]]) -> tuple[int, bool]:
    """A whole sentence says more than a caption or a repeat of the title, which have no full stop."""
    return len({sentence[a:b].lower() for a, b in marks}), sentence[-1] in '。！？.!?”"…'


def _around(segment: Segment, field: int, spans: Spans, chosen: int) -> tuple[str, list[list[int]]]:
    """The sentence around one of the field's matches, and where all the matches are in that sentence."""
    units, start, stop = segment.units, int(spans.starts[chosen]), int(spans.stops[chosen])
    floor, ceiling = int(segment.bounds[field]) + 1, int(segment.bounds[field + 1])
    reach = _REACH * (2 if units[max(floor, start - 10) : stop + 10].max() < 0x2E80 else 1)
    first, last = max(floor, start - reach), min(ceiling, stop + reach)
    before, match, after = (to_text(units[a:b]) for a, b in ((first, start), (start, stop), (stop, last)))
    text = before + match + after
    ends = [end.end() for end in SENTENCE_END.finditer(text)] if field % 2 else []
    left = max((end for end in ends if end <= len(before)), default=None)
    right = min((end for end in ends if end >= len(before + match)), default=None)
    opening = "…" if left is None and first > floor else ""
    closing = "…" if right is None and last < ceiling else ""
    # A sentence that is too long is cut between clauses, or between Latin words.
    breaks = [each.end() for each in _BREAK.finditer(text)] if opening or closing else []
    if opening:
        left = min((end for end in breaks if end <= len(before)), default=None)
    if closing:
        right = max((end - 1 for end in breaks if end > len(before + match)), default=None)
    left, right = left or 0, right or len(text)

    def shown(up_to: int) -> str:
        return opening + _SPACES.sub(" ", text[left:up_to]).lstrip()

    near = spans.where((spans.starts >= first) & (spans.stops <= last))
    places = [[len(to_text(units[first:edge])) for edge in span] for span in zip(*near, strict=True)]
    marks = [[len(shown(a)), len(shown(b))] for a, b in places if left <= a and b <= right]
    return shown(right).rstrip() + closing, marks
