"""When a feed's topic model is refreshed, and from what."""

import numpy as np

from ldatransforms.fitting import training_tokens
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.refresh import refresh_topics
from ldatransforms.results import Results
from ldatransforms.stages import add_tokens
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.text.boilerplate import without_boilerplate
from pipelines.feed.journal import FeedNote

_MOST_ARTICLES_BETWEEN = 10_000
_SECONDS_BETWEEN, _LEAST_ARTICLES_BETWEEN = 3600, 100
_SAMPLE_LIMITS = (5_000, 400_000)
_MOST_BOILERPLATE = 200_000
_COLUMNS = ("key", "published", "content_hash", "title", "text", "source", "url")


def needs_refresh(note: FeedNote, rows: int, now: float) -> bool:
    """Whether a refresh is due. It is whenever the feed has grown by half, so first articles soon fade."""
    unseen = rows - note.model_rows
    is_behind = unseen >= min(max(note.model_rows // 2, 1), _MOST_ARTICLES_BETWEEN)
    is_old = unseen >= _LEAST_ARTICLES_BETWEEN and now - note.refreshed >= _SECONDS_BETWEEN
    return note.refreshes and (is_behind or is_old)


def refreshed_model(results: Results, seen_rows: int, threads: int | None) -> TopicModel:
    """The folder's model, having taken in a sample of the articles after the first `seen_rows`."""
    model, rows = results.model, len(results)
    # Only a sample is fitted, so the articles are thinned out by their hashes before they are tokenised.
    share = min(1.0, _SAMPLE_LIMITS[0] / (rows - seen_rows))
    last_hash = min(int((2 * share - 1) * 2**63), 2**63 - 1)
    parts = []
    for part in results.snapshot.parts(ARTICLES, _COLUMNS, seen_rows):
        chosen = part.filter(part["content_hash"].to_numpy() <= last_hash)
        parts += [add_tokens(batch, model.tokenizer, threads) for batch in chosen.to_batches() if len(batch)]
    if not parts:
        return model
    tokens, learnt = training_tokens(parts, _SAMPLE_LIMITS, model.tokenizer, threads)
    # Past the limit, earlier boilerplate is dropped at random. What is still in use is learnt again.
    room = max(_MOST_BOILERPLATE - len(learnt), 0)
    boilerplate = np.union1d(learnt, np.random.default_rng(rows).permutation(model.boilerplate)[:room])
    return refresh_topics(model, without_boilerplate(tokens, boilerplate), boilerplate, threads)
