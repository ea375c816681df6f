"""How a topic model reaches the workers."""

import threading
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files

_loaded: dict[str, TopicModel] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class SavedModel:
    """A model by its folder, so that a worker process loads it once however many tasks use it."""

    folder: str
    version: str

    @staticmethod
    def at(folder: files.StrPath) -> "SavedModel":
        model = TopicModel.load(folder)
        _keep(model)
        return SavedModel(files.absolute(folder), model.version)

    def load(self) -> TopicModel:
        with _loading:
            model = _loaded.get(self.version) or TopicModel.load(self.folder)
            if model.version != self.version:
                raise UserError(f"The model in {self.folder} changed while the pipeline ran. Use a copy.")
            _keep(model)
            return model


def save_model(model: TopicModel, folder: str) -> None:
    """Write `model` where `SavedModel.at` can find it. A retry writes the same files."""
    for name, data in model.files().items():
        files.write_bytes(files.join(folder, name), data)


def _keep(model: TopicModel) -> None:
    # A long-lived worker sees many jobs, so only the latest two stay.
    _loaded[model.version] = model
    for version in list(_loaded)[:-2]:
        del _loaded[version]


ModelSource = TopicModel | SavedModel | files.StrPath | beam.PCollection


def as_argument(model: ModelSource) -> Any:
    """What to pass to a ParDo so that `resolve` can give its function the model."""
    if isinstance(model, beam.PCollection):
        return beam.pvalue.AsSingleton(model)
    return model if isinstance(model, TopicModel | SavedModel) else SavedModel.at(model)


def resolve(model: TopicModel | SavedModel) -> TopicModel:
    return model.load() if isinstance(model, SavedModel) else model
