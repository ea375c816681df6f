"""The transforms that train a classifier and apply it."""

from functools import partial
from typing import Any

import apache_beam as beam

from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.job.models import SavedModel, saved_classifier
from ldatransforms.job.settings import Settings
from ldatransforms.stages import require, require_tokens
from ldatransforms.store.files import StrPath
from ldatransforms.store.shards import Part
from ldatransforms.transforms.parts import Gather, each_part, layer_name

# The classifiers are imported where they are used, so that other jobs do not wait for SciPy.


class TrainClassifier(beam.PTransform):
    """Gives the one `Classifier` of a bounded collection of tokenised articles, trained on one worker.

    Classes come from `label`, and articles without one are left out. `settings.words` must be what
    `Tokenize` was given. The order of the articles makes no difference.
    """

    def __init__(self, method: ClassifierSettings | None = None, settings: Settings | None = None) -> None:
        super().__init__()
        self._arguments = (method or ClassifierSettings(), settings or Settings())

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        return articles | Gather() | beam.Map(_train, *self._arguments).with_output_types(Any)


class Classify(beam.PTransform):
    """Adds `predicted` and `predicted_score` to each batch of articles, from the classifier file at `path`.

    It tokenises for itself, is stateless, keeps rows, windows and timestamps, and accepts unbounded
    collections. Each worker process loads the file once.
    """

    def __init__(self, path: StrPath | SavedModel, threads: int | None = None) -> None:
        super().__init__()
        self._classifier = path if isinstance(path, SavedModel) else saved_classifier(path)
        self._threads = threads

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        work = partial(_classify, self._classifier, layer_name("predictions"))
        return articles | each_part(work, "Classifying", self._threads)


def _train(parts: list[Part], method: ClassifierSettings, settings: Settings) -> Any:
    from ldatransforms.classify.texts import labelled_examples
    from ldatransforms.classify.training import train_classifier

    for part in parts:
        require_tokens(part, settings.words)
    return train_classifier(labelled_examples(parts), method, settings.words, settings.lda, settings.threads)


def _classify(classifier: SavedModel, layer: str, part: Part, threads: int | None) -> list[Part]:
    require(part, "content_hash")
    return [classifier.load().add_predictions(part, threads, layer)]
