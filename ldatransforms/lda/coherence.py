"""Each topic's top words, and how well they belong together."""

from itertools import combinations

import numpy as np

from ldatransforms.text.tokens import rows_of

_COHERENT_WORDS = 10
_MAX_ARTICLES = 20_000


def top_words(word_topic: np.ndarray, count: int) -> np.ndarray:
    """int[topics, count]: each topic's word ids by falling count, then -1 where it has no more words."""
    topics = word_topic.shape[1]
    cells = np.flatnonzero(word_topic > 0)
    words, owners = np.divmod(cells, topics)
    order = np.lexsort((-word_topic.ravel()[cells], owners))
    words, owners = words[order], owners[order]
    ranks = np.arange(len(owners)) - np.searchsorted(owners, np.arange(topics))[owners]
    top = np.full((topics, count), -1)
    kept = ranks < count
    top[owners[kept], ranks[kept]] = words[kept]
    return top


def npmi_coherence(word_topic: np.ndarray, offsets: np.ndarray, word_ids: np.ndarray) -> np.ndarray:
    """The mean normalised pointwise mutual information of the pairs among each topic's ten top words.

    Probabilities are shares of the articles given. A pair that is never in the same article scores -1, and
    one that is always together 1. A pair with a word that these articles lack is left out, and a topic with
    no pairs gets 0.
    """
    top = top_words(word_topic, _COHERENT_WORDS)
    articles, bits = _articles_with(top, len(word_topic), offsets, word_ids)
    shares = np.bitwise_count(bits).sum(axis=2) / articles
    scores, pairs = np.zeros(len(top)), np.zeros(len(top))
    for first, second in combinations(range(_COHERENT_WORDS), 2):
        together = np.bitwise_count(bits[:, first] & bits[:, second]).sum(axis=1) / articles
        by_chance = shares[:, first] * shares[:, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(together / by_chance) / -np.log(together)
        scores += np.select([by_chance == 0, together == 0, together == 1], [0, -1, 1], npmi)
        pairs += by_chance > 0
    return (scores / np.maximum(pairs, 1)).astype(np.float32)


def _articles_with(
    top: np.ndarray, words: int, offsets: np.ndarray, word_ids: np.ndarray
) -> tuple[int, np.ndarray]:
    """Sample evenly spaced articles. Return their number and, for each top word, a bit set of them."""
    step = (len(offsets) - 2) // _MAX_ARTICLES + 1 or 1
    articles = max(1, -(-(len(offsets) - 1) // step))
    wanted, places = np.unique(top, return_inverse=True)
    place_of = np.full(words + 1, -1, np.int32)  # the extra entry is for the -1 that pads `top`
    place_of[wanted] = np.arange(len(wanted))
    token_places = place_of[word_ids]
    found = np.flatnonzero(token_places >= 0)
    rows, skipped = np.divmod(rows_of(np.searchsorted(found, offsets)), step)
    rows, found = rows[skipped == 0], found[skipped == 0]
    bits = np.zeros((len(wanted), -(-articles // 64)), np.uint64)
    cells = token_places[found].astype(np.int64) * bits.shape[1] + (rows >> 6)
    np.bitwise_or.at(bits.ravel(), cells, np.uint64(1) << (rows & 63).astype(np.uint64))
    return articles, bits[places.reshape(top.shape)]
