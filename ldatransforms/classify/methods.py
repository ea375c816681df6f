"""The interface of a classifying method, and the methods that give plain vectors to an SVM."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ldatransforms.classify.linear import Arrays, fit_svm, svm_scores
from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.classify.sparse_rows import to_matrix
from ldatransforms.classify.texts import Texts
from ldatransforms.lda.model import TopicModel
from ldatransforms.text.vocabulary import Vocabulary
from ldatransforms.text.weights import inverse_document_frequency, tf_idf


@dataclass(frozen=True, eq=False)
class Context:
    """What was learnt from the training texts without their labels. Only `TOPIC_METHODS` get `topics`."""

    settings: ClassifierSettings
    seed: int
    vocabulary: Vocabulary
    topics: TopicModel | None

    @property
    def topic_model(self) -> TopicModel:
        """`topics`, for a method that is known to have them."""
        assert self.topics is not None
        return self.topics

    def term_vectors(self, texts: Texts) -> sparse.csr_array:
        """Unit rows of TF-IDF weights."""
        idf = inverse_document_frequency(self.vocabulary.document_frequency, self.vocabulary.documents)
        return to_matrix(tf_idf(self.vocabulary.bags(texts.tokens), idf), len(self.vocabulary))

    def mixtures(self, texts: Texts) -> np.ndarray:
        """Each text's topic mixture."""
        return self.topic_model.infer(texts.tokens, 1)[0]


class Method(NamedTuple):
    """`fit` gives the arrays to store, and `scores` a number for each text and class; the highest wins."""

    fit: Callable[[Texts, np.ndarray, Context], Arrays]
    scores: Callable[[Arrays, Texts, Context], np.ndarray]


def svm_on(
    vectors: Callable[[Arrays, Texts, Context], object],
    prepare: Callable[[Texts, np.ndarray, Context], Arrays] = lambda *_: {},
) -> Method:
    """A linear SVM on `vectors`, which may use what `prepare` learnt from the training texts."""

    def fit(texts: Texts, classes: np.ndarray, context: Context) -> Arrays:
        arrays = prepare(texts, classes, context)
        return arrays | fit_svm(vectors(arrays, texts, context), classes, context.seed)

    return Method(fit, lambda arrays, texts, context: svm_scores(arrays, vectors(arrays, texts, context)))


def _singular_vectors(texts: Texts, _: np.ndarray, context: Context) -> Arrays:
    from sklearn.utils.extmath import randomized_svd

    terms = context.term_vectors(texts)
    dimensions = min(context.settings.dimensions, *terms.shape)
    directions = randomized_svd(terms, dimensions, random_state=context.seed % 2**32)[2]
    return {"directions": np.ascontiguousarray(directions.T, np.float32)}


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


TFIDF = svm_on(lambda _, texts, context: context.term_vectors(texts))
LDA = svm_on(lambda _, texts, context: _unit(context.mixtures(texts)))
LSI = svm_on(
    lambda arrays, texts, context: _unit(context.term_vectors(texts) @ arrays["directions"]),
    _singular_vectors,
)
