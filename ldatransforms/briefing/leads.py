"""The opening of an article, to print under its headline."""

import re

import numpy as np
import pyarrow.compute as pc

from ldatransforms.briefing.index import ArticleIndex
from ldatransforms.clustering.names.headlines import first_sentence
from ldatransforms.text.markup import plain_text

_WIDTH = 240
_SEARCHED = 1200


def article_leads(index: ArticleIndex, rows: np.ndarray) -> dict[int, str]:
    """The first sentence of each article at `rows` that has one besides its title."""
    leads = {}
    for part_rows, part in index.results.parts_at(np.unique(rows), ["headline", "text"]):
        openings = pc.utf8_slice_codeunits(plain_text(part["text"].combine_chunks()), 0, _SEARCHED)
        texts = zip(part["headline"].to_pylist(), openings.to_pylist(), strict=True)
        for row, (headline, opening) in zip(part_rows.tolist(), texts, strict=True):
            if lead := _lead(headline or "", opening):
                leads[row] = lead
    return leads


def _lead(headline: str, text: str) -> str:
    # Pages often start with their title again, alone on a line or run into the first sentence.
    head, _, rest = text.strip().partition("\n")
    if _squeezed(head) == _squeezed(headline):
        text = rest
    elif not headline.isascii() and head.startswith(headline) and head[len(headline)] not in "，,、；;：:":
        text = text.strip()[len(headline) :]
    lead = " ".join(first_sentence(text, _WIDTH).split())
    return lead + ("。" if re.search("[一-鿿]", lead) else ".") * (
        lead[-1:].isalnum() and lead != text.strip()
    )


def _squeezed(text: str) -> str:
    return "".join(text.split())
