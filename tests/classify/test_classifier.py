import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms import Settings, UserError
from ldatransforms.articles.read import read_data
from ldatransforms.classify.classifier import Classifier
from ldatransforms.classify.settings import METHODS, ClassifierSettings
from ldatransforms.classify.texts import labelled_examples
from ldatransforms.classify.training import class_report, train_classifier
from ldatransforms.stages import add_tokens

SETTINGS = Settings.of(topics=3, threads=1)
WORDS = {
    "体育": ["球队", "比赛", "冠军", "教练", "进球", "联赛", "球迷", "决赛"],
    "财经": ["股市", "银行", "利率", "基金", "上涨", "投资", "债券", "汇率"],
    "天气": ["暴雨", "台风", "气温", "降雪", "寒潮", "预警", "大雾", "高温"],
}


def records(count, seed, classes=tuple(WORDS)):
    rng = random.Random(seed)
    labels = [classes[number % len(classes)] for number in range(count)]
    return [
        {
            "title": " ".join([*rng.sample(WORDS[label], 4), rng.choice(["今天", "记者", "报道"])]),
            "label": label,
        }
        for label in labels
    ]


def batch_of(rows):
    (chunk,) = read_data(rows, SETTINGS.reading)
    return chunk.articles


def train(rows, **method):
    examples = labelled_examples([add_tokens(batch_of(rows), SETTINGS.words)])
    return train_classifier(examples, ClassifierSettings(**method), SETTINGS.words, SETTINGS.lda, 1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_saves_and_predicts_alike_in_any_batch(method, tmp_path):
    rows, new = records(90, 0), batch_of([*records(30, 1), {"title": "zzz", "label": "?"}])
    classifier = train(rows, method=method)
    assert classifier.report["macro"]["f1"] > 0.9
    whole = classifier.add_predictions(new)
    assert whole["predicted"][:30] == new["label"][:30]
    assert whole["predicted_score"][30].as_py() < np.median(whole["predicted_score"][:30]) <= 1

    train(rows[::-1], method=method).save(tmp_path / "classifier")
    loaded = Classifier.load(tmp_path / "classifier")
    assert pa.concat_batches([loaded.add_predictions(new[at : at + 1]) for at in range(len(new))]) == whole


def test_two_classes_numbers_as_labels_and_unlabelled_rows():
    rows = [row | {"label": int(row["label"] == "体育")} for row in records(40, 0, ("体育", "财经"))]
    classifier = train([*rows, {"title": "暴雨预警", "label": None}])
    assert classifier.add_predictions(batch_of(["球队夺得冠军", "銀行利率上漲"]))[
        "predicted"
    ].to_pylist() == ["1", "0"]


@pytest.mark.parametrize("method", METHODS)
def test_a_class_of_one_article_is_learnt_and_said_to_be_unmeasured(method):
    classifier = train([*records(20, 0, ("体育", "财经")), *records(1, 0, ("天气",))], method=method)
    assert classifier.report["unmeasured"] == ["天气"] and "天气" in classifier.names
    assert "macro" not in train(records(2, 0), method=method).report


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"title": "球队"}], "no `label` column"),
        ([{"title": "球队", "label": " "}], "is empty"),
        (records(5, 0, ("体育",)), "two classes"),
        ([{"title": "球队", "label": ["体育", "财经"]}], "lists"),
        ([{"title": "的", "label": "a"}, {"title": "了", "label": "b"}], "no usable words"),
        ([{"title": "球队", "label": number} for number in range(1001)], "limit"),
    ],
)
def test_unusable_labels_are_named(rows, message):
    with pytest.raises(UserError, match=message):
        train(rows)


def test_selection_limits_the_words():
    assert len(train(records(60, 0), method="tfidf", select="chi2", features=9).context.vocabulary) == 9


def test_a_damaged_newer_or_pickled_file_is_refused(tmp_path):
    data = train(records(30, 0)).to_bytes()
    stored = dict(np.load(io.BytesIO(data)))
    details = json.loads(stored["classifier.json"].tobytes()) | {"format_version": 99}
    np.savez(
        tmp_path / "newer",
        **stored | {"classifier.json": np.frombuffer(json.dumps(details).encode(), np.uint8)},
    )
    np.savez(tmp_path / "pickled", **stored | {"arrays/weights": np.array([{}])})
    (tmp_path / "cut.npz").write_bytes(data[: len(data) // 2])
    for name, message in {
        "newer": "newer",
        "pickled": "damaged",
        "cut": "damaged",
        "none": "no classifier",
    }.items():
        with pytest.raises(UserError, match=message):
            Classifier.load(tmp_path / f"{name}.npz")


def test_the_report_on_a_case_worked_by_hand():
    report = class_report(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), ["a", "b"])
    assert report["classes"][1] == pytest.approx(
        {"class": "b", "articles": 1, "precision": 0.5, "recall": 1, "f1": 2 / 3}
    )
    assert report["macro"]["f1"] == pytest.approx((0.8 + 2 / 3) / 2)
