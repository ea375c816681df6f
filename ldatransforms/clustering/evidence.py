"""What the fitted rule knows about a pair of groups. After a change here, fit the rule again."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_part, wide
from ldatransforms.clustering.groups.mixtures import divergence
from ldatransforms.clustering.groups.times import apart, closest_gap
from ldatransforms.clustering.groups.vectors import match
from ldatransforms.clustering.records import CLIMATE, KIND_SHIFT, NAME, NUMBER, Groups, Record
from ldatransforms.kernels.llvm import LANES

# Each feature, and whether more of it can only raise the score (1), only lower it (-1), or do either (0).
# "low" and "high" are the lesser and the greater of a figure that each side has. "small" and "large" are the
# sides by their numbers of articles.
FEATURES = {
    # The terms that they share.
    "cosine": 1,  # of the words, weighed by how few groups have them
    "cosine_less_best_word": 1,  # one shared word, such as a place, proves little
    "plain_cosine": 1,  # of the words, weighed by their rarity in the language alone
    "lead_cosine": 1,
    "gram_cosine": 1,
    "name_cosine": 1,
    "numbers": 1,  # the part of the cosine that comes from figures
    "rare_cosine": 1,  # and the part that comes from words that hardly another group has
    "rare_words": 1,
    "frequency": -1,  # the mean log of the number of groups that have a shared word
    "low_coverage": 1,  # how much of a side's weight is on words that the other has too
    "high_coverage": 1,
    "low_peak": 1,  # a side's heaviest shared word, beside its heaviest of all
    "high_peak": 1,
    "low_name_peak": 1,
    # The mean cosine of a pair of articles, one from each side, and that beside the same within each side.
    "word_pairs": 1,
    "gram_pairs": 1,
    "small_coherence": 0,
    "large_coherence": 0,
    "over_small_coherence": 1,
    "over_large_coherence": 1,
    "over_gram_coherence": 1,
    "over_usual_first": 1,
    # The cosine beside that of each side's best other neighbour, its 5th and its 12th.
    "low_over_rival": 1,
    "high_over_rival": 1,
    "low_over_5th": 1,
    "high_over_5th": 1,
    "low_over_12th": 1,
    "high_over_12th": 1,
    "high_5th": 0,
    "low_12th": 0,
    "high_12th": 0,
    # Sizes, in articles.
    "small_size": 0,
    "large_size": 0,
    # The JS divergence of the topic mixtures, and that less the divergence from each side's neighbours.
    "divergence": -1,
    "relative_divergence": -1,
    # Time. These are all 0 where a side has no date.
    "dated": 0,
    "median_gap": -1,
    "closest_gap": -1,
    "gap_over_spreads": -1,
    "relative_gap": -1,
    "gap_over_usual": -1,
    "small_spread": 0,
    "large_spread": 0,
    # The same for every pair: see merging/climate.py.
    **{f"usual_{name}": direction for name, direction in CLIMATE.items()},
}
_COUNT = len(FEATURES) - len(CLIMATE)
_LOG_OF_RARE = math.log(5)  # a word is rare if at most four groups have it
_SLIGHT = 0.02  # added to a cosine that another is divided by


def evidence_for(pairs: int, climate: np.ndarray) -> np.ndarray:
    """Room for this many pairs, with the climate filled in. Pair i's features are `[i // 16, :, i % 16]`."""
    evidence = np.zeros((-(-pairs // LANES), len(FEATURES), LANES), np.float32)
    evidence[:, _COUNT:] = climate[:, None]
    return evidence


@kernel_part
def _coherence(group: Record, pairs: np.float32) -> float:
    """The mean cosine of a pair of the group's own articles. An article is wholly like itself."""
    return pairs / (0.5 * group.members * (group.members - 1)) if group.members > 1 else 1.0


@kernel_part
def _rival(group: Record, other: Record) -> float:
    return group.cosines[1 if group.nearest == other.oldest else 0]


@kernel_part
def gather(probe: Record, groups: Groups, asker: int, row: int, evidence: np.ndarray, pair: int) -> None:
    """Write the `FEATURES` of groups `asker` and `row` as pair number `pair`. `probe` holds the asker."""
    one, other = groups.rows[asker], groups.rows[row]
    ours, theirs = groups.centroids[one.slot], groups.centroids[other.slot]

    zero = np.float32(0)
    cosine = best = plain = lead = names = numbers = our_cover = their_cover = zero
    our_peak = their_peak = our_name = their_name = rare_cosine = rare_words = frequencies = zero
    for at in range(match(probe, theirs, wide(0))):
        here, there = probe.ours[at], probe.theirs[at]
        our_unit, their_unit, kind = ours.units[here], theirs.units[there], ours.terms[here] >> KIND_SHIFT
        product, is_name = our_unit * their_unit, np.float32(kind == NAME)
        frequency = ours.top - our_unit / (ours.sums[here] * ours.scale)
        is_rare = np.float32(frequency < _LOG_OF_RARE)
        rare_cosine, rare_words = rare_cosine + product * is_rare, rare_words + is_rare
        frequencies += product * frequency
        cosine, best = cosine + product, max(best, product)
        names, numbers = names + product * is_name, numbers + product * np.float32(kind == NUMBER)
        plain, lead = (
            plain + ours.sums[here] * theirs.sums[there],
            lead + ours.leads[here] * theirs.leads[there],
        )
        our_cover, their_cover = our_cover + our_unit * our_unit, their_cover + their_unit * their_unit
        our_peak, their_peak = max(our_peak, our_unit), max(their_peak, their_unit)
        our_name, their_name = max(our_name, our_unit * is_name), max(their_name, their_unit * is_name)
    grams = plain_grams = zero
    for at in range(match(probe, theirs, wide(1))):
        here, there = probe.ours[at], probe.theirs[at]
        grams += ours.units[here] * theirs.units[there]
        plain_grams += ours.sums[here] * theirs.sums[there]

    is_smaller = one.members < other.members or (one.members == other.members and one.oldest > other.oldest)
    small, large = groups.rows[asker if is_smaller else row], groups.rows[row if is_smaller else asker]
    article_pairs = np.float64(one.members) * other.members
    word_pairs, gram_pairs = plain / article_pairs, plain_grams / article_pairs
    small_coherence, large_coherence = (
        _coherence(small, small.word_pairs),
        _coherence(large, large.word_pairs),
    )
    peaks = our_peak / ours.peak, their_peak / theirs.peak
    rivals = _rival(one, other), _rival(other, one)
    fifths, twelfths = (one.cosines[2], other.cosines[2]), (one.cosines[3], other.cosines[3])
    topics = divergence(groups, wide(one.slot), wide(other.slot))
    dated = not math.isnan(one.median + other.median)
    gap = apart(np.float64(one.median - other.median)) if dated else 0.0
    closest = closest_gap(small, large) if dated else 0.0
    near_gap = dated * (one.near_gap + other.near_gap) / 2

    block, lane = pair // LANES, pair % LANES
    usual_first, usual_gap = evidence[block, _COUNT, lane], evidence[block, _COUNT + 1, lane]

    values = (
        np.float64(cosine),
        np.float64(cosine - best),
        plain / (ours.norms[0] * theirs.norms[0] + 1e-12),
        lead / (ours.lead_norm * theirs.lead_norm + 1e-12),
        np.float64(grams),
        names / (math.sqrt(ours.name_share * theirs.name_share) + 1e-6),
        np.float64(numbers),
        np.float64(rare_cosine),
        np.float64(rare_words),
        frequencies / (cosine + 1e-9),
        np.float64(min(our_cover, their_cover)),
        np.float64(max(our_cover, their_cover)),
        np.float64(min(peaks)),
        np.float64(max(peaks)),
        min(
            (our_name + _SLIGHT) / (ours.name_peak + _SLIGHT),
            (their_name + _SLIGHT) / (theirs.name_peak + _SLIGHT),
        ),
        word_pairs,
        gram_pairs,
        small_coherence,
        large_coherence,
        word_pairs / (small_coherence + _SLIGHT),
        word_pairs / (large_coherence + _SLIGHT),
        gram_pairs / (_coherence(large, large.gram_pairs) + _SLIGHT),
        word_pairs / (usual_first + _SLIGHT),
        cosine / (max(rivals) + _SLIGHT),
        cosine / (min(rivals) + _SLIGHT),
        cosine / (max(fifths) + _SLIGHT),
        cosine / (min(fifths) + _SLIGHT),
        cosine / (max(twelfths) + _SLIGHT),
        cosine / (min(twelfths) + _SLIGHT),
        np.float64(max(fifths)),
        np.float64(min(twelfths)),
        np.float64(max(twelfths)),
        np.float64(small.members),
        np.float64(large.members),
        topics,
        topics - (one.near_divergence + other.near_divergence) / 2,
        np.float64(dated),
        gap,
        closest,
        gap / (one.spread + other.spread + 0.2),
        closest - near_gap,
        gap / (usual_gap + _SLIGHT),
        np.float64(dated * small.spread),
        np.float64(dated * large.spread),
    )
    for feature in range(_COUNT):
        evidence[block, feature, lane] = values[feature]
