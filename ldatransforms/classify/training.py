"""Training a classifier, and measuring it on articles that it has not seen."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, special

from ldatransforms import progress
from ldatransforms.classify.classifier import METHODS, Classifier
from ldatransforms.classify.methods import Context
from ldatransforms.classify.selection import select_words
from ldatransforms.classify.settings import TOPIC_METHODS, ClassifierSettings
from ldatransforms.classify.texts import Examples
from ldatransforms.errors import UserError
from ldatransforms.lda.fit import fit_topics
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.text.index import WordIndex
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.vocabulary import build_vocabulary

HELD_OUT_EVERY = 5
_LEAST_HELD_OUT_TO_CALIBRATE = 50


def train_classifier(
    examples: Examples,
    method: ClassifierSettings,
    words: TokenizerSettings,
    lda: LdaSettings,
    threads: int | None = None,
) -> Classifier:
    """Train on all `examples`. The report comes from a second training, without a fifth of each class.

    `words` are the settings that the examples were tokenised with. `lda` gives the seed, and the settings
    of the topic model for the methods that fit one.
    """
    held_out = _held_out(examples)
    unmeasured = [examples.names[each] for each in np.setdiff1d(examples.classes, examples.classes[held_out])]
    report = {"articles": len(examples), "unmeasured": unmeasured}
    with progress.task("Training", 2) as advance:
        whole = fit_classifier(examples, method, words, lda, threads)
        advance(1)
        if not held_out.any():
            return replace(whole, report=report)
        tried = examples.take(np.flatnonzero(held_out))
        trial = fit_classifier(examples.take(np.flatnonzero(~held_out)), method, words, lda, threads)
        scores = trial.scores(tried.texts)
    report |= class_report(tried.classes, scores.argmax(axis=1), examples.names)
    if len(tried) < _LEAST_HELD_OUT_TO_CALIBRATE:
        return replace(whole, report=report)
    return replace(whole, report=report, sharpness=_sharpness(scores, tried.classes))


def fit_classifier(
    examples: Examples,
    method: ClassifierSettings,
    words: TokenizerSettings,
    lda: LdaSettings,
    threads: int | None = None,
) -> Classifier:
    """Train once, with no report. The arguments are those of `train_classifier`.

    Every class must have an example.
    """
    texts, tokens = examples.texts, examples.texts.tokens
    if method.select:
        chosen = select_words(tokens, examples.classes, method.select, method.features)
        tokens = tokens.keep(WordIndex.of(chosen).find(tokens.word_hashes)[tokens.ids] >= 0)
        texts = replace(texts, tokens=tokens)
    topics = None
    if method.method in TOPIC_METHODS:
        topics = fit_topics(tokens, lda, words, np.empty(0, np.uint64), threads)
    vocabulary = topics.vocabulary if topics else build_vocabulary(tokens, min_documents=1, max_words=200_000)
    if not len(vocabulary):
        raise UserError("The labelled articles have no usable words. Check --field text= and the stop words.")
    context = Context(method, lda.seed, vocabulary, topics)
    arrays = METHODS[method.method].fit(texts, examples.classes, context)
    return Classifier(examples.names, words, context, arrays)


def _held_out(examples: Examples) -> np.ndarray:
    """Mark every fifth article of each class. A class with fewer than five keeps them all for training."""
    by_class = np.argsort(examples.classes, kind="stable")
    ranks = np.arange(len(examples)) - np.searchsorted(examples.classes[by_class], examples.classes[by_class])
    held_out = np.zeros(len(examples), bool)
    held_out[by_class] = ranks % HELD_OUT_EVERY == HELD_OUT_EVERY - 1
    return held_out


def _sharpness(scores: np.ndarray, classes: np.ndarray) -> float:
    """The multiplier of the scores at which their softmax best predicts `classes`."""
    # The targets include one extra article spread evenly over the classes. Without it, a trial with no
    # mistakes would make every prediction look certain.
    targets = np.full(scores.shape, 1 / scores.size)
    targets[np.arange(len(classes)), classes] += 1

    def surprise(sharpness: float) -> float:
        return float(-(targets * special.log_softmax(sharpness * scores, axis=1)).sum())

    return float(optimize.minimize_scalar(surprise, bounds=(0.1, 30), method="bounded").x)


def class_report(truth: np.ndarray, predicted: np.ndarray, names: list[str]) -> dict[str, Any]:
    """Precision, recall and F1 for each class that is in `truth` or `predicted`, and their plain means."""
    from sklearn.metrics import precision_recall_fscore_support

    seen = np.union1d(truth, predicted)
    *measures, sizes = precision_recall_fscore_support(truth, predicted, labels=seen, zero_division=0)
    columns = dict(zip(("precision", "recall", "f1"), measures, strict=True))
    classes = [
        {"class": names[each], "articles": int(sizes[at])}
        | {name: float(values[at]) for name, values in columns.items()}
        for at, each in enumerate(seen)
    ]
    macro = {"articles": len(truth)} | {name: float(values.mean()) for name, values in columns.items()}
    return {"classes": classes, "macro": macro}
