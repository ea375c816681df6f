"""Small seeded streams with known stories, in the form that `step` reads."""

import zlib
from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.clustering.features import CLUSTER_INPUTS, cluster_features
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.step import step
from ldatransforms.reprints.fingerprints import fingerprint_columns
from ldatransforms.stages import add_clusters
from ldatransforms.store.merges import resolve_merges
from ldatransforms.store.tables import CLUSTER_COLUMNS
from ldatransforms.text.tokens import Tokens
from ldatransforms.text.vocabulary import build_vocabulary

HYBRID = ClusterSettings()
TOPICS = 6


def word(kind, *numbers):
    """Six letters that no stemming changes. Figures would mean something to the search for reprints."""
    code = zlib.crc32(repr((kind, *map(int, numbers))).encode())
    return "".join("abcfhijkmnopqrtu"[code >> shift & 15] for shift in range(0, 24, 4))


def article(random, story, angle=0, day=0.0, own=14):
    """Some of the story's words, some of the angle's, and noise. The first four are the title."""
    words = [
        *(word("story", story, n) for n in random.choice(20, own)),
        *(word("angle", story, angle, n) for n in random.choice(10, 10)),
        *(word("noise", n) for n in random.choice(3000, 16)),
    ]
    mixture = random.dirichlet(0.3 + 8 * (np.arange(TOPICS) == story % TOPICS))
    return {
        "words": random.permutation(words).tolist(),
        "day": day,
        "mixture": mixture.tolist(),
        "story": story,
    }


def stream(count=400, stories=25, seed=0):
    """Interleaved stories of uneven tightness, with reprints, empty, undated and unmodelled articles."""
    random = np.random.default_rng(seed)
    articles = []
    for number in range(count):
        story, angle = random.integers(stories), random.integers(3)
        made = article(random, story, angle, number / 10, random.choice([0, 3, 14, 14]))
        odd = random.integers(25)
        if odd == 0 and articles:
            made = articles[random.integers(len(articles))]
        made = made | {1: {"words": [], "mixture": None}, 2: {"day": None}, 3: {"mixture": None}}.get(odd, {})
        articles.append(made)
    return articles


def batch_of(articles, settings=HYBRID):
    tokens = Tokens.from_lists([a["words"] for a in articles], [min(4, len(a["words"])) for a in articles])
    times = [None if a["day"] is None else int((18_000 + a["day"]) * 86_400e6) for a in articles]
    batch = pa.record_batch(
        {
            "key": pa.array([f"k{number}" for number in range(len(articles))], pa.string()),
            "headline": pa.array([" ".join(a["words"][:4]) for a in articles], pa.string()),
            "published": pa.array(times, pa.timestamp("us", "UTC")),
            "topic_mixture": pa.array([a["mixture"] for a in articles], pa.list_(pa.float32())),
            **tokens.to_columns(),
        }
    )
    model = SimpleNamespace(vocabulary=build_vocabulary(tokens, min_documents=1))
    for name, column in (
        fingerprint_columns(batch, tokens) | cluster_features(batch, model, settings)
    ).items():
        batch = batch.append_column(name, column)
    return batch.select(CLUSTER_INPUTS)


def pieces(batch, size):
    return [batch.slice(start, size) for start in range(0, len(batch), size)]


def stepped(state, batch, size=10_000):
    """The rows as the steps gave them."""
    return pa.Table.from_batches([step(state, piece)[0] for piece in pieces(batch, size)])


def followed(state, batch):
    """The rows as a feed's reader sees them."""
    rows = stepped(state, batch)
    return resolve_merges(rows, state.merges())


def revised(state, batch, size=10_000, threads=None):
    """The rows as a batch run writes them."""
    return pa.Table.from_batches(add_clusters(pieces(batch, size), state, threads)).select(
        CLUSTER_COLUMNS.names
    )


def f1(truth, found):
    return score(truth, np.asarray(found)).bcubed_f1
