"""The jobs on labelled articles: training a classifier, applying it, and choosing words."""

import apache_beam as beam
import pyarrow as pa

from ldatransforms.classify.classifier import PREDICTION_COLUMNS, Classifier
from ldatransforms.classify.selection import select_words
from ldatransforms.classify.settings import ClassifierSettings
from ldatransforms.classify.texts import labelled_examples
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.transforms import Classify, Tokenize, TrainClassifier
from pipelines.export import Exported, FileJob, export


def train_on_files(job: FileJob, method: ClassifierSettings) -> tuple[Classifier, Exported]:
    """`newstopics classify train`: train on the job's labelled articles, and save the classifier."""
    settings = job.settings
    with job.reading(_is_classifier) as (runner, shards, exported):
        train = Tokenize(settings.words, settings.threads) | TrainClassifier(method, settings)
        runner.run("train", train | beam.Map(Classifier.save, exported.out), shards)
    return Classifier.load(exported.out), exported


def predict_files(job: FileJob, classifier: files.StrPath) -> Exported:
    """`newstopics classify predict`: write each article's id, predicted class and score."""
    if files.resolved(classifier) == files.resolved(job.out):
        raise UserError(f"{job.out} is the classifier. Choose another --out.")
    schema = pa.schema([("id", pa.string()), *PREDICTION_COLUMNS])
    return export(job, Classify(classifier, job.settings.threads), schema)


def select_from_files(job: FileJob, selector: str, count: int) -> tuple[list[str], Exported]:
    """`newstopics classify select`: write the `count` best words, one to a line."""
    with job.reading(lambda _: False) as (runner, shards, exported):
        shards = runner.shards("tokenise", Tokenize(job.settings.words, job.settings.threads), shards)
        examples = labelled_examples(shards)
        words = select_words(examples.texts.tokens, examples.classes, selector, count).to_pylist()
        files.write_bytes(exported.out, "".join(f"{word}\n" for word in words).encode())
    return words, exported


def _is_classifier(path: str) -> bool:
    try:
        Classifier.load(path)
    except UserError:
        return False
    return True
