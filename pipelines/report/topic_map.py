"""How far apart the topics are, and a place in the plane for each."""

import numpy as np

_MOST_PAIRS = 1_000_000
_ROUNDS = 60


def topic_divergences(word_topic: np.ndarray, most_pairs: int = _MOST_PAIRS) -> np.ndarray:
    """`js_matrix` of the topics' distributions over words, from sparse counts.

    Two topics are one bit apart, less a term for each word that they share, so the work is in pairs of
    topics that have a word in common. Beyond `most_pairs` of those, the least likely words of a topic
    count as absent from it, which overstates a divergence slightly.
    """
    topics = word_topic.shape[1]
    cells = np.flatnonzero(word_topic > 0)
    words, owners = np.divmod(cells, topics)
    counts = word_topic.ravel()[cells]
    shares = (counts / np.bincount(owners, counts, topics)[owners]).astype(np.float32)
    least = float(shares.min(initial=1))
    while (np.square(sharers := np.bincount(words)).sum() - len(words)) // 2 > most_pairs:
        kept = shares >= (least := 1.5 * least)
        words, owners, shares = words[kept], owners[kept], shares[kept]

    # Each cell pairs with the later cells of its word.
    later = np.cumsum(sharers)[words] - np.arange(len(words)) - 1
    left = np.repeat(np.arange(len(words)), later)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(later) - later, later)
    p, q = shares[left], shares[right]
    terms = (p * np.log2(1 + q / p) + q * np.log2(1 + p / q)) / 2
    overlap = np.bincount(owners[left] * topics + owners[right], terms, topics**2).reshape(topics, topics)
    return np.clip(1 - overlap - overlap.T - np.eye(topics), 0, 1)


def lay_out(distances: np.ndarray) -> np.ndarray:
    """Points that fill the square from -1 to 1, and keep the order of the distances as well as they can.

    Nearly all pairs of topics are about one bit apart, so the distances are replaced by their ranks, and
    near pairs weigh the most. Classical scaling gives the start, and stress majorisation refines it.
    """
    count = len(distances)
    if count < 3:
        return np.array([[0.0, 0.0]] if count == 1 else [[-0.5, 0.0], [0.5, 0.0]])
    ranks = np.searchsorted(np.sort(distances, axis=None), distances) / distances.size
    targets = (0.25 + np.sqrt(ranks)) * (1 - np.eye(count))
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-0.5 * centring @ targets**2 @ centring)
    jitter = np.random.default_rng(0).normal(0, 1e-3, (count, 2))
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:])) + jitter
    weights = (1 - np.eye(count)) / np.maximum(targets, 0.1) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    for _ in range(_ROUNDS):
        apart = np.hypot(*(axis[:, None] - axis for axis in points.T))
        pull = weights * targets / np.maximum(apart, 1e-9)
        points = solver @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return points / points.max()
