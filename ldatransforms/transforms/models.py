"""How a topic model or a classifier reaches the workers."""

import threading
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files

_loaded: dict[str, Any] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class SavedModel:
    """A model by its path, so that a worker process loads it once however many tasks use it.

    `kind` is a class with `load(path)`, whose objects have a `version`.
    """

    path: str
    version: str
    kind: Any = TopicModel

    @staticmethod
    def at(path: files.StrPath, kind: Any = TopicModel) -> "SavedModel":
        model = kind.load(path)
        _keep(model)
        return SavedModel(files.absolute(path), model.version, kind)

    def load(self) -> Any:
        with _loading:
            model = _loaded.get(self.version) or self.kind.load(self.path)
            if model.version != self.version:
                raise UserError(f"The model in {self.path} changed while the pipeline ran. Use a copy.")
            _keep(model)
            return model


def save_model(model: TopicModel, folder: str) -> None:
    """Write `model` where `SavedModel.at` can find it. A retry writes the same files."""
    for name, data in model.files().items():
        files.write_bytes(files.join(folder, name), data)


def _keep(model: Any) -> None:
    # A long-lived worker sees many jobs, so only the last few that were used stay.
    _loaded[model.version] = _loaded.pop(model.version, model)
    for version in list(_loaded)[:-3]:
        del _loaded[version]


ModelSource = TopicModel | SavedModel | files.StrPath | beam.PCollection


def as_argument(model: ModelSource) -> Any:
    """What to pass to a ParDo so that `resolve` can give its function the model."""
    if isinstance(model, beam.PCollection):
        return beam.pvalue.AsSingleton(model)
    return model if isinstance(model, TopicModel | SavedModel) else SavedModel.at(model)


def resolve(model: TopicModel | SavedModel) -> TopicModel:
    return model.load() if isinstance(model, SavedModel) else model
