"""Whether a saved model fits the articles that it is applied to."""

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.text.lexicon import is_content_word
from ldatransforms.text.tokens import Tokens

_LEAST_COVERAGE = 0.05
_LEAST_EVIDENCE = 20  # distinct words; a model may well miss every word of a headline or two


def check_coverage(model: TopicModel, tokens: Tokens) -> None:
    """Raise `UserError` if the model knows almost none of the words, as when it is for another language."""
    uses = np.bincount(tokens.ids, minlength=len(tokens.words)) * is_content_word(tokens.words)
    if np.count_nonzero(uses) < _LEAST_EVIDENCE:
        return
    known = uses[model.vocabulary.lookup(tokens.words) >= 0].sum() / uses.sum()
    if known < _LEAST_COVERAGE:
        raise UserError(
            f"The model knows only {known:.1%} of the words in these articles, so it was fitted on another "
            "language or kind of text. Leave out --model to fit a new one."
        )
