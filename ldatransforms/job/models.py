"""Models and classifiers that are passed to workers by their paths."""

import threading
from dataclasses import dataclass
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files

_MODELS_KEPT = 3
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
        """The model that is saved at `path` now."""
        model = kind.load(path)
        with _loading:
            _keep(model)
        return SavedModel(files.absolute(path), model.version, kind)

    def load(self) -> Any:
        """The model itself. Raises UserError if another has been saved in its place."""
        with _loading:
            model = _loaded.get(self.version) or self.kind.load(self.path)
            if model.version != self.version:
                raise UserError(f"The model in {self.path} changed while the pipeline ran. Use a copy.")
            _keep(model)
            return model


def saved_classifier(path: files.StrPath) -> SavedModel:
    """A handle on the classifier file at `path`, which each worker process loads once."""
    from ldatransforms.classify.classifier import Classifier  # here, so that other jobs do not wait for SciPy

    return SavedModel.at(path, Classifier)


def save_model(model: TopicModel, folder: str) -> None:
    """Write `model` where `SavedModel.at` can find it. A retry writes the same files."""
    for name, data in model.files().items():
        files.write_bytes(files.join(folder, name), data)


def resolve(model: TopicModel | SavedModel) -> TopicModel:
    """The topic model itself, loaded if it was given by its path."""
    return model.load() if isinstance(model, SavedModel) else model


def _keep(model: Any) -> None:
    # A long-lived worker sees many jobs, so only the most recently used models stay in memory.
    _loaded[model.version] = _loaded.pop(model.version, model)
    for version in list(_loaded)[:-_MODELS_KEPT]:
        del _loaded[version]
