"""A trained classifier, and its file: NumPy's zip of plain arrays, with no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import special

from ldatransforms.classify import combined, expansion, methods, neighbours
from ldatransforms.classify.linear import Arrays
from ldatransforms.classify.methods import Context, Method
from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.classify.texts import Texts
from ldatransforms.errors import UserError
from ldatransforms.lda.model import TopicModel
from ldatransforms.store import files
from ldatransforms.store.shards import P, extend, read_part
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
PREDICTION_COLUMNS = pa.schema([("predicted", pa.string()), ("predicted_score", pa.float32())])

METHODS = {
    "combined": Method(combined.fit, combined.scores),
    "tfidf": methods.TFIDF,
    "lsi": methods.LSI,
    "lda": methods.LDA,
    "expansion": expansion.EXPANSION,
    "expansion-knn": neighbours.NEIGHBOURS,
}


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """Sorts articles into the classes `names`.

    `sharpness` multiplies the scores before the softmax. It is fitted on held-out articles, so that the
    softmax estimates the chance of being right. `report` gives the precision, recall and F1 on those.
    """

    names: list[str]
    tokenizer: TokenizerSettings
    context: Context
    arrays: Arrays
    sharpness: float = 4.0
    report: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def version(self) -> str:
        """A hash of the classifier's file."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    def scores(self, texts: Texts) -> np.ndarray:
        """A score for each text and class. The highest is the prediction."""
        return METHODS[self.context.settings.method].scores(self.arrays, texts, self.context)

    def add_predictions(self, part: P, threads: int | None = None, layer: str = "predictions") -> P:
        """Add `PREDICTION_COLUMNS` to articles, which are cut into words as the training articles were."""
        batch = read_part(part, ("title", "text"))
        scores = self.scores(
            Texts.of(batch, tokenize(batch["title"], batch["text"], self.tokenizer, threads))
        )
        chances = special.softmax(self.sharpness * scores, axis=1).max(axis=1).astype(np.float32)
        predicted = pa.array(self.names, pa.string()).take(scores.argmax(axis=1))
        return extend(part, layer, {"predicted": predicted, "predicted_score": pa.array(chances)})

    def to_bytes(self) -> bytes:
        """The content of the classifier's file."""
        vocabulary, topics = self.context.vocabulary, self.context.topics
        details = {
            "format_version": FORMAT_VERSION,
            "names": self.names,
            "tokenizer": self.tokenizer.to_dict(),
            "settings": asdict(self.context.settings),
            "seed": self.context.seed,
            "words": vocabulary.words.to_pylist(),
            "document_frequency": vocabulary.document_frequency.tolist(),
            "documents": vocabulary.documents,
            "sharpness": self.sharpness,
            "report": self.report,
        }
        contents = {f"topics/{name}": data for name, data in (topics.files() if topics else {}).items()}
        contents["classifier.json"] = json.dumps(details).encode()
        stored = {name: np.frombuffer(data, np.uint8) for name, data in contents.items()}
        stored |= {f"arrays/{name}": array for name, array in self.arrays.items()}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **stored)
        return file.getvalue()

    def save(self, path: files.StrPath) -> None:
        """Write the classifier as one file."""
        files.write_bytes(path, self.to_bytes())

    @staticmethod
    def load(path: files.StrPath) -> "Classifier":
        """Open a file that `save` wrote. Raises `UserError` if it is missing or damaged."""
        if not files.info(path).is_file:
            raise UserError(f"There is no classifier file {path}. Make one with `newstopics classify train`.")
        data = files.read_bytes(path)
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as stored:
                classifier = _parse(dict(stored), path)
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise UserError(f"{path} is not a classifier, or is damaged. Copy or train it again.") from error
        vars(classifier)["version"] = hashlib.sha256(data).hexdigest()[:16]
        return classifier


def _parse(stored: Arrays, path: files.StrPath) -> Classifier:
    def under(folder: str) -> Arrays:
        return {name.removeprefix(folder): array for name, array in stored.items() if name.startswith(folder)}

    details = json.loads(stored["classifier.json"].tobytes())
    if (found := details["format_version"]) > FORMAT_VERSION:
        raise UserError(f"{path} has format {found}, from a newer ldatransforms. Upgrade to open it.")
    topics = {name: array.tobytes() for name, array in under("topics/").items()}
    frequency = np.array(details["document_frequency"], np.int64)
    context = Context(
        ClassifierSettings(**details["settings"]),
        details["seed"],
        Vocabulary(pa.array(details["words"], pa.string()), frequency, details["documents"]),
        TopicModel.from_files(topics, path) if topics else None,
    )
    tokenizer = TokenizerSettings.from_dict(details["tokenizer"])
    return Classifier(
        details["names"], tokenizer, context, under("arrays/"), details["sharpness"], details["report"]
    )
