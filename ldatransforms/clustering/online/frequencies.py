"""The clusterer's own document frequencies, by word hash, so that a word first seen today counts today."""

import numpy as np

from ldatransforms.clustering.online.compiling import kernel_part
from ldatransforms.clustering.online.records import FREQUENCY_CELLS, Articles, Level, Record
from ldatransforms.clustering.online.vectors import measure
from ldatransforms.clustering.score import rarity

HALVE_AT = 100_000.0  # documents; halving lets words that were once common become rare again


@kernel_part
def count_terms(totals: Record, frequencies: np.ndarray, article: Record, share: float) -> None:
    """Count an article as `share` of a document."""
    for place in range(article.length):
        frequencies[article.terms[place] & (FREQUENCY_CELLS - 1)] += share
    totals.documents += share
    if totals.documents >= HALVE_AT:
        for cell in range(FREQUENCY_CELLS):
            frequencies[cell] *= np.float32(0.5)
        totals.documents /= 2
        totals.halvings += 1


@kernel_part
def idf_of(rules: Record, totals: Record, frequencies: np.ndarray, term: Record) -> float:
    """For "vsm" it is 1, since its terms come with the model's idf."""
    if not rules.hybrid:
        return 1.0
    frequency = np.float64(frequencies[term.hash & (FREQUENCY_CELLS - 1)])
    return max(0.01, rarity(rules, frequency, totals.documents, np.float64(term.background)))


@kernel_part
def _finish(level: Level, articles: Articles, row: int, length: int, totals: Record) -> None:
    article = level.clusters[0]
    article.length = length
    measure(article)
    for place in range(length):
        article.weights[place] /= article.norm
    article.norm = article.members = 1
    article.first = article.last = article.centre = articles.times[row]
    article.touched, article.novelty = totals.articles, totals.novelty
    for topic in range(level.mixtures.shape[1]):
        level.mixtures[0, topic] = articles.mixtures[row, topic]


@kernel_part
def take_article(
    rules: Record,
    totals: Record,
    frequencies: np.ndarray,
    stories: Level,
    subtopics: Level,
    articles: Articles,
    row: int,
) -> None:
    """Put an article in row 0 of both levels, as unit vectors under the present frequencies."""
    as_story, as_subtopic = stories.clusters[0], subtopics.clusters[0]
    length = articles.offsets[row + 1] - articles.offsets[row]
    for place in range(length):
        term = articles.terms[articles.offsets[row] + place]
        idf = idf_of(rules, totals, frequencies, term)
        as_story.terms[place] = as_subtopic.terms[place] = term.hash
        as_story.weights[place], as_subtopic.weights[place] = term.for_story * idf, term.for_subtopic * idf
    _finish(stories, articles, row, length, totals)
    _finish(subtopics, articles, row, length, totals)
