import hashlib
import json
import pickle
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.errors import UserError
from ldatransforms.lda.coverage import check_coverage
from ldatransforms.lda.model import TopicModel
from ldatransforms.store.tables import TOPICS_SCHEMA
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens
from tests.lda.corpora import planted, sources, true_model


@pytest.fixture(scope="module")
def model():
    return replace(
        true_model(planted(5), 5, topics=5),
        tokenizer=TokenizerSettings(user_words=("*ST舜船", ("云计算", 5, "n")), stop_words=("记者",)),
        boilerplate=np.array([3, 2**64 - 1], np.uint64),
        k_curve=pa.table({"topics": [4, 5], "score": [1.0, 2.0]}),
    )


def test_a_saved_model_comes_back_whole(model, tmp_path):
    model.save(tmp_path / "model")
    tokens = planted(5, seed=1)
    for copy in (TopicModel.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.infer(tokens)[0].tobytes() == model.infer(tokens)[0].tobytes()
        assert (copy.tokenizer, copy.settings, copy.k_curve) == (
            model.tokenizer,
            model.settings,
            model.k_curve,
        )
        assert copy.files() == model.files()
        assert replace(copy).version == model.version
        assert copy.topics_table() == model.topics_table()


def test_the_version_follows_the_content(model):
    others = [
        replace(model, tokenizer=TokenizerSettings()),
        replace(model, boilerplate=model.boilerplate[:1]),
        replace(model, counts=replace(model.counts, word_topic=model.counts.word_topic * 2)),
        replace(model, counts=replace(model.counts, doc_topic_prior=model.counts.doc_topic_prior * 2)),
    ]
    assert len({model.version, *(other.version for other in others)}) == 5


def test_every_truncated_altered_or_missing_file_is_named(model):
    files = model.files()
    for name, data in files.items():
        flipped = data[:1].replace(b"{", b"[").replace(b"P", b"Q") + data[1:]
        for broken in (b"", data[: len(data) // 2], data[:-1], flipped):
            with pytest.raises(UserError, match=f"in there is damaged .{name}"):
                TopicModel.from_files({**files, name: broken}, "there")
        with pytest.raises(UserError, match=f"{name} is missing|holds no topic model"):
            TopicModel.from_files({key: files[key] for key in files if key != name}, "there")


@pytest.mark.parametrize(
    "change", [{"doc_topic_prior": [0.1]}, {"topic_word_prior": -1}, {"tokenizer": 3}, {"coherence": None}]
)
def test_impossible_values_are_refused_though_their_hash_matches(model, change):
    files = model.files()
    details = json.dumps(json.loads(files["details.json"]) | change).encode()
    index = json.loads(files["model.json"])
    index["sha256"]["details.json"] = hashlib.sha256(details).hexdigest()
    with pytest.raises(UserError, match="damaged"):
        TopicModel.from_files(
            {**files, "details.json": details, "model.json": json.dumps(index).encode()}, "x"
        )


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(UserError, match="format 2, from a newer"):
        TopicModel.from_files({"model.json": b'{"format_version": 2}'}, "there")


def test_a_path_with_no_model_is_named(tmp_path):
    (tmp_path / "file").write_text("text")
    for path in (tmp_path, tmp_path / "absent", tmp_path / "file"):
        with pytest.raises(UserError, match="holds no topic model"):
            TopicModel.load(path)


def test_known_counts_only_the_models_words(model):
    mixtures, known = model.infer(Tokens.from_lists([["t2w0", "other", "t2w1", "t2w0"], ["other"], []]))
    assert known.tolist() == [3, 0, 0]
    assert sources(model)[mixtures[0].argmax()] == 2
    assert model.infer(Tokens.from_lists([]))[0].shape == (0, 5)


def test_the_topics_table_ranks_words_by_probability(model):
    table, phi = model.topics_table(3), model.counts.word_probabilities()
    assert table.schema == TOPICS_SCHEMA
    assert sum(table["share"].to_pylist()) == pytest.approx(1)
    for row in table.to_pylist():
        column = phi[:, row["topic_id"]]
        assert row["weights"] == pytest.approx(np.sort(column)[:-4:-1])
        assert row["weights"] == pytest.approx(column[model.vocabulary.lookup(pa.array(row["words"]))])


def test_coverage_stops_only_a_model_that_knows_almost_nothing(model):
    with pytest.raises(UserError, match="knows only 0.0%"):
        check_coverage(model, planted(range(10, 15)))
    check_coverage(model, planted(range(3, 15)))
    check_coverage(model, Tokens.from_lists([["one", "headline"], []]))
    check_coverage(model, Tokens.from_lists([[str(number) for number in range(100)]]))
