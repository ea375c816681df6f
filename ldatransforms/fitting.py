"""Fitting the topic model of a corpus, on a bounded sample without reprints or boilerplate."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ldatransforms.articles.order import time_order
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.coverage import check_coverage
from ldatransforms.lda.fit import fit_topics
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings, sample_limits
from ldatransforms.reprints.index import find_originals
from ldatransforms.stages import require_tokens
from ldatransforms.store.shards import Part, read_part
from ldatransforms.text.articles import DRAFT_HEADLINE, clean_articles, learn_additions
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import TOKEN_COLUMNS, Tokens

_SAMPLED = ("key", "published", "content_hash", DRAFT_HEADLINE)
_COVERAGE_LIMITS = (2_000, 200_000)


def fit_model(
    parts: Sequence[Part], settings: LdaSettings, tokenizer: TokenizerSettings, threads: int | None = None
) -> TopicModel:
    """Fit on tokenised articles. Their order, and how they are cut into parts, make no difference."""
    for part in parts:
        require_tokens(part, tokenizer)
    tokens, boilerplate = training_tokens(parts, sample_limits(settings), tokenizer, threads)
    return fit_topics(tokens, settings, tokenizer, boilerplate, threads)


def training_tokens(
    parts: Sequence[Part],
    limits: tuple[int, int] | None,
    tokenizer: TokenizerSettings,
    threads: int | None = None,
) -> tuple[Tokens, np.ndarray]:
    """The tokens of a sample's originals without their boilerplate, and that boilerplate."""
    batch, tokens = sample(parts, limits, threads)
    is_original = find_originals(batch, tokens, threads)
    batch, tokens = batch.filter(is_original), tokens.take(is_original)
    boilerplate = learn_additions(batch, tokens, threads)
    return clean_articles(batch, tokens, boilerplate, tokenizer)[1], boilerplate


def check_model_suits(model: TopicModel, parts: Sequence[Part]) -> None:
    """Raise UserError if `model` knows almost none of the words of these tokenised articles."""
    check_coverage(model, sample(parts, _COVERAGE_LIMITS)[1])


def sample(
    parts: Sequence[Part], limits: tuple[int, int] | None, threads: int | None = None
) -> tuple[pa.RecordBatch, Tokens]:
    """About as many articles and tokens as `limits` allow, chosen by a hash of their content, in order."""
    last_hash = _last_hash(parts, limits)

    def take(part: Part) -> tuple[pa.RecordBatch, Tokens]:
        batch = read_part(part, [*_SAMPLED, *TOKEN_COLUMNS.names])
        batch = batch.filter(batch["content_hash"].to_numpy() <= last_hash)
        return batch.select(_SAMPLED), Tokens.from_batch(batch)

    batches, tokens = zip(*map_threads(take, parts, threads), strict=True)
    batch = pa.concat_batches(batches)
    order = time_order(batch)
    joined = Tokens.concat(tokens)
    return batch.take(order), joined if (np.diff(order) > 0).all() else joined.take(order)


def _last_hash(parts: Sequence[Part], limits: tuple[int, int] | None) -> int:
    """The highest content hash in the sample, which consists of the articles with the lowest hashes."""
    if limits is None:
        return np.iinfo(np.int64).max
    most_articles, most_tokens = limits
    hashes, lengths = np.empty(0, np.int64), np.empty(0, np.int64)
    for part in parts:
        batch = read_part(part, ("content_hash", "sentence_ends"))
        ends = batch["sentence_ends"]
        hashes = np.append(hashes, batch["content_hash"].to_numpy())
        lengths = np.append(lengths, ends.values.to_numpy()[ends.offsets.to_numpy()[1:] - 1])
        # Copies of one text count once, so that a page crawled a thousand times cannot fill the sample.
        hashes, first = np.unique(hashes, return_index=True)
        lengths = lengths[first]
        kept = min(most_articles, np.searchsorted(lengths.cumsum(), most_tokens) + 1)
        hashes, lengths = hashes[:kept], lengths[:kept]
    return int(hashes[-1]) if len(hashes) else 0
