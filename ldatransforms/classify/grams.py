"""The features of the default classifier: words and characters, in the whole text and in its lead.

A feature is a 31-bit hash. Stored classifiers depend on how they are computed.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ldatransforms.classify.texts import Texts
from ldatransforms.text.bags import Bags, count_bags
from ldatransforms.text.segmenting.dictionary import load_dictionary
from ldatransforms.text.tokens import offsets_of, places_of, rows_of

LEAD_WORDS = 25
LEAD_CHARACTERS = 60
_CODE_BITS = np.uint64(21)


def feature_groups(texts: Texts) -> Iterator[tuple[str, Bags]]:
    """Each group's name, and its features counted for each text. The bags' word ids are hashes."""
    tokens = texts.tokens
    words = _short(tokens.word_hashes)[tokens.ids]
    yield "words", _count_hashes(tokens.offsets, words)
    yield "lead words", _bags(tokens.offsets, words, places_of(tokens.offsets) < LEAD_WORDS)

    offsets, codes = _characters(texts)
    places = places_of(offsets)
    # Latin letters get no character features, since their words already cover them.
    is_letter = (codes | 32 >= ord("a")) & (codes | 32 <= ord("z"))
    is_wide = codes > 127
    yield "characters", _bags(offsets, _short(codes), is_wide)
    pairs = np.roll(codes, 1) << _CODE_BITS | codes
    is_pair = (places > 0) & (is_wide | np.roll(is_wide, 1))
    yield "pairs", _bags(offsets, _short(pairs), is_pair)

    lead = np.flatnonzero(places < LEAD_CHARACTERS)
    singles = np.where((codes[lead] >= ord("0")) & (codes[lead] <= ord("9")), ord("0"), codes[lead])
    triples = pairs[lead - 1] << _CODE_BITS | codes[lead]
    is_triple = (places[lead] > 1) & is_wide[lead - 1]
    grams = _short(np.stack([singles, pairs[lead], triples], axis=1).ravel())
    has_wide = np.bincount(rows_of(offsets)[lead], is_wide[lead], len(texts))[rows_of(offsets)[lead]] > 0
    kept = np.stack([~is_letter[lead] & has_wide, is_pair[lead], is_triple], axis=1).ravel()
    yield "lead grams", _bags(3 * np.searchsorted(lead, offsets), grams, kept)


def _characters(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """CSR code points, with width and traditional forms folded as the tokeniser folds them."""
    openings = texts.openings.to_pylist()
    codes = np.frombuffer("".join(openings).encode("utf-32-le"), np.uint32)
    folds = load_dictionary(raw=False).tables.folds
    first = folds.take(codes, mode="clip") & np.uint64((1 << 21) - 1)
    return offsets_of([len(opening) for opening in openings]), first


def _short(values: np.ndarray) -> np.ndarray:
    return (values * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)).astype(np.int32)


def _bags(offsets: np.ndarray, features: np.ndarray, mask: np.ndarray) -> Bags:
    kept = np.flatnonzero(mask)
    return _count_hashes(np.searchsorted(kept, offsets), features[kept])


def _count_hashes(offsets: np.ndarray, hashes: np.ndarray) -> Bags:
    """Count each row's hashes. They are renumbered first, since `count_bags` allocates up to the top id."""
    encoded = pa.array(hashes).dictionary_encode()
    distinct, ranks = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
    bags = count_bags(offsets, ranks.astype(np.int32)[encoded.indices.to_numpy()])
    return bags._replace(word_ids=distinct[bags.word_ids])
