"""The sentences in which given articles mention a client."""

from typing import Any

import numpy as np

from ldatransforms.results.briefing.excerpts import with_excerpts
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.briefing.mentions import find_entries
from ldatransforms.results.briefing.watchlist import Entry


def client_sentences(index: ArticleIndex, entry: Entry, rows: np.ndarray) -> list[dict[str, Any]]:
    """The articles at `rows`, in that order, each with its `sentence` and the `marks` of the name in it."""
    return with_excerpts(index, rows, lambda segment: find_entries(segment, [entry])[0])
