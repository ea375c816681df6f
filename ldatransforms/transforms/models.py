"""How a topic model reaches a transform's workers."""

from typing import Any

import apache_beam as beam

from ldatransforms.job.models import SavedModel
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files

ModelSource = TopicModel | SavedModel | files.StrPath | beam.PCollection


def as_argument(model: ModelSource) -> Any:
    """What to pass to a ParDo so that `job.models.resolve` can give its function the model."""
    if isinstance(model, beam.PCollection):
        return beam.pvalue.AsSingleton(model)
    return model if isinstance(model, TopicModel | SavedModel) else SavedModel.at(model)
