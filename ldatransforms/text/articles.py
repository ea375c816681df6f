"""A batch of articles as headlines and tokens, without what their sites added."""

from functools import partial
from operator import call

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.threads import map_threads
from ldatransforms.text.boilerplate import learn_boilerplate, without_boilerplate
from ldatransforms.text.bonds import learn_bonds
from ldatransforms.text.headlines import article_headlines, article_titles
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.site_names import learn_site_names, without_site_names
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.tokens import Tokens

# The headline as far as one article can settle it. `clean_articles` gives the final one.
DRAFT_HEADLINE = "_nt_headline"
TEXT_INPUTS = ("title", "text", "source", "url")


def token_columns(
    batch: pa.RecordBatch, settings: TokenizerSettings, threads: int | None = None
) -> dict[str, pa.Array]:
    """`TOKEN_COLUMNS` and `DRAFT_HEADLINE`, for a batch with `TEXT_INPUTS`. The last two are optional."""
    # A site's name in a title would otherwise join its articles into a story.
    titles = article_titles(batch)
    tokens = tokenize(batch["title"] if settings.raw else titles, batch["text"], settings, threads)
    return tokens.to_columns() | {DRAFT_HEADLINE: article_headlines(batch, titles)}


def learn_additions(batch: pa.RecordBatch, tokens: Tokens, threads: int | None = 1) -> np.ndarray:
    """What a sample without reprints shows about its text, as the sorted hashes that a model stores.

    They stand for boilerplate sentences, for site names, and for the bonds between the pieces of a name.
    """
    learners = [
        partial(learn_boilerplate, tokens),
        partial(learn_bonds, tokens),
        partial(learn_site_names, batch[DRAFT_HEADLINE]),
    ]
    return np.unique(np.concatenate(map_threads(call, learners, threads)))


def clean_articles(
    batch: pa.RecordBatch, tokens: Tokens, additions: np.ndarray, settings: TokenizerSettings
) -> tuple[pa.StringArray, Tokens]:
    """The headlines and tokens without credits, and without the `additions` that `learn_additions` found."""
    headlines, tokens = without_site_names(batch[DRAFT_HEADLINE], tokens, additions, settings)
    return headlines, without_boilerplate(tokens, additions)
