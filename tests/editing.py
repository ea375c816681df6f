"""Made-up articles for the tests of reprints, boilerplate and names."""

import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.titles import trim_titles
from ldatransforms.text.tokenizer import tokenize

START = datetime(2025, 10, 6, tzinfo=UTC)


def at(hours):
    return None if hours is None else START + timedelta(hours=hours)


def word(rng):
    return "".join(rng.choice("bdfgklmnprtvz") + rng.choice("aeiou") for _ in range(4))


def prose(rng, sentences=6, about=()):
    """Sentences of words that no other text has, each starting with the words it is `about`."""
    lines = (" ".join([*about, *(word(rng) for _ in range(10))]) for _ in range(sentences))
    return "\n".join(line.capitalize() + "." for line in lines)


def story(seed, sentences=6):
    """A title, and a text about it."""
    rng = random.Random(seed)
    about = [word(rng), word(rng)]
    return " ".join([*about, word(rng), word(rng)]), prose(rng, sentences, about)


def tokenized(articles):
    """A batch and its tokens from (title, text) or (title, text, hours), by default an hour apart."""
    rows = [(*article, hour)[:3] for hour, article in enumerate(articles)]
    batch = pa.record_batch(
        {
            "key": pa.array([f"k{row}" for row in range(len(rows))], pa.string()),
            "title": pa.array([row[0] for row in rows], pa.string()),
            "text": pa.array([row[1] for row in rows], pa.string()),
            "published": pa.array([at(row[2]) for row in rows], pa.timestamp("us", "UTC")),
        }
    )
    return batch, tokenize(trim_titles(batch["title"]), batch["text"], TokenizerSettings(), 1)
