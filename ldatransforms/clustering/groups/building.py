"""Making a group of one article, and adding one group to another."""

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.groups.mixtures import measure_mixture
from ldatransforms.clustering.groups.times import add_times
from ldatransforms.clustering.groups.vectors import add_terms, load, measure
from ldatransforms.clustering.records import FULL, FULL_BYTE, RELATED, SAMPLE, WORDS, Articles, Groups, Record


@kernel_part
def _fill_slot(groups: Groups, slot: int, articles: Articles, number: int) -> None:
    article, centroid = articles.rows[number], groups.centroids[slot]
    centroid.lengths[0], centroid.lengths[1] = article.words, article.grams
    for at in range(article.words + article.grams):
        term, place = (
            articles.terms[article.start + at],
            at if at < article.words else at - article.words + WORDS,
        )
        centroid.terms[place], centroid.sums[place] = term.hash, term.weight * np.float32(1 / FULL)
        if at < article.words:
            centroid.leads[place] = term.lead * np.float32(1 / FULL_BYTE)
    measure(centroid)
    for topic in range(groups.mixtures.shape[1]):
        groups.mixtures[slot, topic] = articles.mixtures[number, topic] * np.float32(1 / FULL)
    measure_mixture(groups, slot)


@kernel_part
def start_group(groups: Groups, row: int, slot: int, articles: Articles, number: int) -> None:
    """Make group `row` hold article `number` alone, with its centroid in `slot`."""
    group, article = groups.rows[row], articles.rows[number]
    group.members, group.slot, group.pin = 1, slot, article.pin
    group.oldest = group.newest = group.sample[0] = number
    group.first = group.last = group.median = group.times[0] = article.time
    group.spread = group.word_pairs = group.gram_pairs = 0
    for at in range(RELATED):
        group.related[at] = 0
    _fill_slot(groups, slot, articles, number)


@kernel_part
def _add_slot(probe: Record, groups: Groups, source: int, into: int) -> tuple[float, float]:
    loaded, target = groups.centroids[source], groups.centroids[into]
    load(probe, loaded, wide(2))
    products = add_terms(probe, loaded, target, wide(0)), add_terms(probe, loaded, target, wide(1))
    measure(target)
    for topic in range(groups.mixtures.shape[1]):
        groups.mixtures[into, topic] += groups.mixtures[source, topic]
    measure_mixture(groups, into)
    return products


@kernel_part
def absorb(probe: Record, groups: Groups, source: int, into: int) -> None:
    """Add group `source` to group `into`, whose `units` are then out of date until it is reweighed."""
    gone, kept = groups.rows[source], groups.rows[into]
    word_pairs, gram_pairs = _add_slot(probe, groups, wide(gone.slot), wide(kept.slot))
    kept.word_pairs += gone.word_pairs + word_pairs
    kept.gram_pairs += gone.gram_pairs + gram_pairs
    add_times(gone, kept)
    kept.members += gone.members
    kept.oldest, kept.newest = min(kept.oldest, gone.oldest), max(kept.newest, gone.newest)
    kept.pin = max(kept.pin, gone.pin)


@kernel_part
def rebuild(probe: Record, groups: Groups, row: int, spare_slot: int, articles: Articles) -> None:
    """Fill the slot of a story that was dormant from its sampled articles, scaled up to its size."""
    group = groups.rows[row]
    slot, count = wide(group.slot), min(group.members, SAMPLE)
    _fill_slot(groups, slot, articles, wide(group.sample[0]))
    for at in range(1, count):
        _fill_slot(groups, spare_slot, articles, wide(group.sample[at]))
        _add_slot(probe, groups, spare_slot, slot)
    centroid, scale = groups.centroids[slot], np.float32(group.members / count)
    for view in range(2):
        for place in range(view * WORDS, view * WORDS + centroid.lengths[view]):
            centroid.sums[place] *= scale
    for place in range(centroid.lengths[0]):
        centroid.leads[place] *= scale
    for topic in range(groups.mixtures.shape[1]):
        groups.mixtures[slot, topic] *= scale
    measure(centroid)
    measure_mixture(groups, slot)


@kernel_part
def may_merge(one: Record, other: Record) -> bool:
    """False for two groups that an editor has put in different stories."""
    return one.pin == other.pin or not one.pin or not other.pin


@kernel_part
def live(stories: np.ndarray, story: int) -> int:
    """The story that this one has become, through any merges."""
    while stories[story].merged_into:
        story = stories[story].merged_into
    return story
