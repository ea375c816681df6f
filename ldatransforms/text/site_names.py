"""Learning which endings of titles are a site's name, from the titles of a whole corpus.

One title cannot show whether what follows its dash is an outlet ("- The Verge") or news ("- Borussia
Dortmund"). An ending is a site's if it follows many different headlines and is seldom inside one.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.titles import width
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.tokens import Tokens, offsets_of, places_of

MIN_TITLES = 3
_MOST_SEARCHED = 20_000
_MOST_ENDINGS = 3
_LEAST_HEADLINE_WIDTH = 24
_MARKS = "-–—－|｜丨_"
# A bare hyphen separates only where Chinese follows it.
_SEPARATOR = r"\s*[|｜丨_]+\s*|\s[-–—－]+\s*|[-–—－]+\s+|--+|—+"
_HAS_ENDING = rf"{_SEPARATOR}|[-–－][一-鿿]"
_ENDING = re.compile(rf"(?:{_SEPARATOR}|[-–－](?=[一-鿿]))(?=(?:[^-–—－|｜丨_]|\b-(?=[A-Za-z\d])){{2,40}}$)")


def learn_site_names(headlines: pa.StringArray) -> np.ndarray:
    """The uint64 hashes of the endings that follow `MIN_TITLES` or more different headlines."""
    distinct = pc.unique(headlines).sort()
    step = len(distinct) // _MOST_SEARCHED + 1
    searched = "\n".join(distinct.take(np.arange(0, len(distinct), step)).to_pylist())
    lines = distinct.filter(pc.match_substring_regex(distinct, _HAS_ENDING)).to_pylist()
    names: list[str] = []
    for _ in range(_MOST_ENDINGS):
        heads: dict[str, set[str]] = {}
        for head, ending in filter(None, map(_split, lines)):
            heads.setdefault(ending, set()).add(head)
        found = [name for name, before in heads.items() if _are_whole_headlines(before)]
        found = [name for name in found if 2 * step * _uses_as_news(name, searched) < len(heads[name])]
        names += found
        lines = [head for name in found for head in heads[name]]
    return hash_strings(pa.array(names, pa.string()))


def without_site_names(
    headlines: pa.StringArray, tokens: Tokens, known: np.ndarray, settings: TokenizerSettings
) -> tuple[pa.StringArray, Tokens]:
    """Cut the endings whose hashes are among `known` off the headlines, and off the tokens of the titles."""
    if not len(known) or settings.raw:
        return headlines, tokens
    has_ending = pc.match_substring_regex(headlines, _HAS_ENDING)
    rows, lines = np.flatnonzero(has_ending), headlines.filter(has_ending).to_pylist()
    cuts = np.zeros(len(tokens), np.int64)
    places = list(range(len(lines)))
    for _ in range(_MOST_ENDINGS):
        splits = {at: split for at in places if (split := _split(lines[at]))}
        endings = pa.array([ending for _, ending in splits.values()], pa.string())
        is_known = np.isin(hash_strings(endings), known)
        places = np.array(list(splits), np.int64)[is_known].tolist()
        if not places:
            break
        endings = endings.filter(is_known)
        cuts[rows[places]] += tokenize(endings, pa.repeat("", len(endings)), settings, 1).lengths
        for at in places:
            lines[at] = splits[at][0]
    headlines = pc.replace_with_mask(headlines, has_ending, pa.array(lines, pa.string()))
    return headlines, _with_shorter_titles(tokens, np.minimum(cuts, tokens.title_lengths))


def _split(line: str) -> tuple[str, str] | None:
    """What comes before and after the last separator, if the second is short enough to be a name."""
    found = _ENDING.search(line, max(len(line) - 48, 4))
    return (line[: found.start()].rstrip(), line[found.end() :].strip()) if found else None


def _are_whole_headlines(heads: set[str]) -> bool:
    """Whether what stands before an ending is long and varied, as "Live: Real Madrid" is not."""
    openings = (re.split(_SEPARATOR, head, maxsplit=1)[0] for head in heads)
    is_varied = len({opening[-4:] for opening in openings}) >= max(MIN_TITLES, len(heads) / 2)
    return is_varied and sum(map(width, heads)) >= _LEAST_HEADLINE_WIDTH * len(heads)


def _uses_as_news(name: str, text: str) -> int:
    """How often `name` is in the lines of `text` with no separator before it.

    A section's name of two characters, such as 国际, is an everyday word too, so it is not searched for.
    """
    if width(name) <= 4 and not name.isascii():
        return 0
    return sum(not before.rstrip(" ").endswith(tuple(_MARKS)) for before in text.split(name)[:-1])


def _with_shorter_titles(tokens: Tokens, cuts: np.ndarray) -> Tokens:
    if not cuts.any():
        return tokens
    kept = np.ones(len(tokens.ids), bool)
    kept[np.repeat(tokens.offsets[:-1] + tokens.title_lengths - cuts, cuts) + places_of(offsets_of(cuts))] = (
        False
    )
    return tokens.keep(kept)
