"""The transforms that fit a topic model and apply it."""

from functools import partial
from typing import Any

import apache_beam as beam
import pyarrow as pa

from ldatransforms.fitting import fit_model
from ldatransforms.job.models import SavedModel, resolve
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.stages import add_topics
from ldatransforms.store.shards import Part
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.transforms.models import ModelSource, as_argument
from ldatransforms.transforms.parts import OnOneWorker, each_part, layer_name


class FitLda(beam.PTransform):
    """Gives the one `TopicModel` of a bounded collection of tokenised articles.

    One worker fits on a bounded sample without reprints. The sample is chosen by content, so the model is
    the same whatever the runner, the order and the batches. `tokenizer` must be what `Tokenize` was
    given: it is saved in the model.
    """

    def __init__(
        self,
        settings: LdaSettings | None = None,
        tokenizer: TokenizerSettings | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__()
        self._arguments = (settings or LdaSettings(), tokenizer or TokenizerSettings(), threads)

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        return articles | beam.Map(_without_text).with_output_types(Any) | OnOneWorker(_fit, *self._arguments)


class InferTopics(beam.PTransform):
    """Adds `topic_mixture`, `model_version`, `keywords` and `headline` to each batch of tokenised articles.

    `model` is a model, its folder, or the output of `FitLda`. The transform is stateless, keeps rows,
    windows and timestamps, and accepts unbounded collections. An article's mixture does not depend on its
    batch, and is null if the model knows none of its words.
    """

    def __init__(self, model: ModelSource, threads: int | None = None) -> None:
        super().__init__()
        self._model = as_argument(model)
        self._threads = threads

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        work = partial(_infer, layer_name("topics"))
        return articles | each_part(work, "Inferring topics", self._threads, self._model)


def _without_text(part: Part) -> Part:
    """A record batch without its text, which is large and which the fit does not need."""
    if isinstance(part, pa.RecordBatch) and "text" in part.column_names:
        return part.drop_columns("text")
    return part


def _fit(parts: list[Part], *arguments: Any) -> list[TopicModel]:
    return [fit_model(parts, *arguments)]


def _infer(layer: str, part: Part, threads: int | None, model: TopicModel | SavedModel) -> list[Part]:
    return [add_topics(part, resolve(model), threads, layer)]
