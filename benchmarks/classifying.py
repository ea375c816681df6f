"""Macro F1 of each classifier with every fifth article held out: `python -m benchmarks.classifying DATA`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.rows import read_corpus
from ldatransforms.articles.read import read_data
from ldatransforms.classify.settings import METHODS, ClassifierSettings
from ldatransforms.classify.texts import labelled_examples
from ldatransforms.classify.training import class_report, fit_classifier
from ldatransforms.job.settings import Settings
from ldatransforms.stages import add_tokens

SETS = ("classes_qq", "classes_thucnews", "classes_reuters", "headlines_thucnews")
# Trained on whole articles and tested on their titles alone, as Zhou, Chen and Lei did.
TITLE_SETS = ("classes_reuters", "stories_eventmonitor")


def batches_of(records: list[dict[str, Any]], settings: Settings) -> list[pa.RecordBatch]:
    return [chunk.articles for chunk in read_data(records, settings.reading)]


def macro_f1(
    records: list[dict[str, Any]], method: ClassifierSettings, settings: Settings, titles: bool
) -> float:
    training = [record for number, record in enumerate(records) if number % 5]
    tests = [record | {"text": ""} for record in records[::5] if record["title"]] if titles else records[::5]
    examples = labelled_examples(
        [add_tokens(batch, settings.words) for batch in batches_of(training, settings)]
    )
    classifier = fit_classifier(examples, method, settings.words, settings.lda)
    tried = pa.Table.from_batches(
        classifier.add_predictions(batch).select(["label", "predicted"])
        for batch in batches_of(tests, settings)
    )
    names, classes = np.unique([column.to_pylist() for column in tried.columns], return_inverse=True)
    return float(class_report(*classes.reshape(2, -1), names.tolist())["macro"]["f1"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.classifying", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("methods", nargs="*", default=METHODS, metavar="METHOD[:SELECTOR]")
    parser.add_argument("--paper-priors", action="store_true")
    args = parser.parse_args()
    settings = Settings.of(topics=60, paper_priors=args.paper_priors)
    columns = [*((name, False) for name in SETS), *((name, True) for name in TITLE_SETS)]
    corpora = {name: read_corpus(args.data, name) for name, _ in columns}
    print("| Method | " + " | ".join(name + ", titles" * titles for name, titles in columns) + " |")
    for name in args.methods:
        method = ClassifierSettings(*name.split(":"))
        scores = (macro_f1(corpora[corpus], method, settings, titles) for corpus, titles in columns)
        print(f"| `{name}` | " + " | ".join(f"{score:.3f}" for score in scores) + " |", flush=True)


if __name__ == "__main__":
    main()
