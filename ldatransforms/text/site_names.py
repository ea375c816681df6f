"""Learning which endings of titles are a site's name, from the titles of a whole corpus.

One title cannot show whether what follows its dash is an outlet ("- The Verge") or news ("- Borussia
Dortmund"). An ending is a site's if it follows many different headlines and is seldom inside one.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.text.index import is_among
from ldatransforms.text.patterns import matches
from ldatransforms.text.pieces import HAS_SEPARATOR, Pieces
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.titles import width
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.tokens import Tokens, offsets_of, places_of

MIN_TITLES = 3
_MOST_SEARCHED = 20_000
_MOST_ENDINGS = 3
_LEAST_HEADLINE_WIDTH, _MOST_NAME_WIDTH = 24, 48
_MARKS = tuple("-–—－|｜丨_")


def learn_site_names(headlines: pa.StringArray) -> np.ndarray:
    """The uint64 hashes of the endings that follow `MIN_TITLES` or more different headlines."""
    distinct = pc.unique(headlines).sort()
    step = len(distinct) // _MOST_SEARCHED + 1
    searched = "\n".join(distinct.take(np.arange(0, len(distinct), step)).to_pylist())
    pieces = Pieces(distinct.filter(matches(distinct, HAS_SEPARATOR)))
    may_be_name = (pieces.places > 0) & (pieces.widths > 2) & (pieces.widths <= _MOST_NAME_WIDTH)
    may_be_name &= ~matches(pieces.separators, "^[—－–]$")  # joins a pair, as in 中国—中亚峰会
    # A name follows long headlines that end in many ways, which "Live: Real Madrid" and its like do not.
    openings = pieces.texts.take(pieces.starts)
    short, long = (pc.utf8_slice_codeunits(openings, start) for start in (-2, -4))
    columns = {
        "name": pieces.texts,
        "width": pieces.sum_before(pieces.widths),
        "before": pc.if_else(pc.string_is_ascii(long), long, short).take(pieces.rows),
    }
    measures = [("width", "count"), ("width", "mean"), ("before", "count_distinct")]
    names: list[str] = []
    for _ in range(_MOST_ENDINGS):
        is_known = np.asarray(pc.is_in(pieces.texts, pa.array(names, pa.string())))
        endings = pa.table(columns).filter(may_be_name & ~is_known & (pieces.sum_after(~is_known) == 0))
        found = endings.group_by("name", use_threads=False).aggregate(measures)
        counts, ways = found["width_count"].to_numpy(), found["before_count_distinct"].to_numpy()
        is_likely = ways >= np.maximum(MIN_TITLES, 1.5 * np.sqrt(counts))
        is_likely &= found["width_mean"].to_numpy() >= _LEAST_HEADLINE_WIDTH
        likely = zip(found["name"].filter(is_likely).to_pylist(), counts[is_likely], strict=True)
        names += [name for name, count in likely if 2 * step * _uses_as_news(name, searched) < count]
    return hash_strings(pa.array(names, pa.string()))


def without_site_names(
    headlines: pa.StringArray, tokens: Tokens, known: np.ndarray, settings: TokenizerSettings
) -> tuple[pa.StringArray, Tokens]:
    """Cut the endings whose hashes are among the sorted `known` off the headlines and the titles' tokens."""
    has_ending = matches(headlines, HAS_SEPARATOR)
    pieces = Pieces(headlines.filter(has_ending))
    dropped = pieces.at_the_end(is_among(hash_strings(pieces.texts), known))
    if not dropped.any() or settings.raw:
        return headlines, tokens
    endings = pieces.texts.filter(dropped).dictionary_encode()
    lengths = tokenize(endings.dictionary, pa.repeat("", len(endings.dictionary)), settings, 1).lengths
    rows = np.flatnonzero(has_ending)[pieces.rows[dropped]]
    cuts = np.bincount(rows, lengths[endings.indices.to_numpy()], len(tokens)).astype(np.int64)
    headlines = pc.replace_with_mask(headlines, has_ending, pieces.without(dropped))
    return headlines, _with_shorter_titles(tokens, np.minimum(cuts, tokens.title_lengths))


def _uses_as_news(name: str, text: str) -> int:
    """How often `name` is in the lines of `text` with no separator before it.

    A section's name of two characters, such as 国际, is an everyday word too, so it is not searched for.
    """
    if width(name) <= 4 and not name.isascii():
        return 0
    return sum(not before.rstrip(" ").endswith(_MARKS) for before in text.split(name)[:-1])


def _with_shorter_titles(tokens: Tokens, cuts: np.ndarray) -> Tokens:
    if not cuts.any():
        return tokens
    kept = np.ones(len(tokens.ids), bool)
    kept[np.repeat(tokens.offsets[:-1] + tokens.title_lengths - cuts, cuts) + places_of(offsets_of(cuts))] = (
        False
    )
    return tokens.keep(kept)
