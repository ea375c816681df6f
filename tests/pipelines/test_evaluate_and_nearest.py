import csv
import json

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.clustering import nearest
from ldatransforms.clustering.evaluation.labels import compare, evaluate, labels_of
from ldatransforms.clustering.evaluation.metrics import score
from ldatransforms.clustering.nearest import nearest_articles, story_distances
from ldatransforms.errors import UserError
from ldatransforms.job.api import find_stories
from ldatransforms.job.writing import stage_model
from ldatransforms.results import open_results
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.sweep import MIN_GAIN, sweep_thresholds
from pipelines.cli.main import main
from tests.news import read_records, write_records

ODD = [
    {"id": "wordless", "title": "的", "text": "了", "label": "\x1b[31m空"},
    {"id": "twice", "title": "台风登陆", "text": "电杆倒伏"},
    {"id": "twice", "title": "酸奶召回", "text": "超市下架"},
]


def run(folder, records, *options):
    main(["run", str(write_records(folder / "in.jsonl", records)), "--out", str(folder / "out"), *options])
    return open_results(folder / "out")


@pytest.fixture(scope="module")
def records(sample_path):
    return read_records(sample_path) + ODD


@pytest.fixture(scope="module")
def results(records, tmp_path_factory):
    return run(tmp_path_factory.mktemp("result"), records)


@pytest.fixture
def command(results, capsys):
    def output(name, *arguments):
        capsys.readouterr()
        main([name, results.folder, *arguments])
        return capsys.readouterr().out

    return output


def divergence(p, q):
    p, q = np.array(p), np.array(q)
    return (p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))).sum() / 2


def in_parts(results, folder, articles=None):
    """A result whose articles are stored a few to a file, as a feed's may be."""
    articles = articles or results.articles()
    with Writer(folder) as writer:
        staging = writer.begin()
        for start in range(0, len(articles), 7):
            staging.append(ARTICLES, articles.slice(start, 7), f"{start:04}")
        stage_model(staging, results.model)
        writer.commit(staging)
    return open_results(folder)


@pytest.mark.parametrize(("label", "level"), [("label", "story"), ("angle", "subtopic")])
def test_evaluate_scores_the_labelled_articles(results, command, label, level):
    rows = [row for row in results.articles().to_pylist() if row[label]]
    expected = score([row[label] for row in rows], [str(row[f"{level}_id"]) for row in rows])
    printed = json.loads(command("evaluate", "--label", label, "--level", level, "--json"))
    assert {name: printed[name] for name in vars(expected)} == pytest.approx(vars(expected))
    assert printed["unlabelled"] == 73 - len(rows)
    assert sum(match["label_size"] for match in printed["matches"]) == len(rows)
    table = command("evaluate", "--label", label, "--level", level)
    assert f"{expected.bcubed_f1:.3f}" in table
    assert "\x1b" not in table


@pytest.mark.parametrize("labels", [["a", "a", " ", None, "a"], [1.0, 1.0, float("nan"), None, 1.0]])
def test_blanks_are_no_labels_and_unclustered_articles_stand_alone(labels):
    found = compare(labels_of(pa.table({"x": labels}), "x"), pa.chunked_array([[None, None, 4, 4, 4]]))
    assert (found.unlabelled, found.unclustered, found.scores.clusters) == (2, 2, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "missing"}, "no column 'missing'"),
        ({"label": "story_id"}, "no column 'story_id'"),
        ({"label": "keywords"}, "holds list"),
        ({"label": "extra"}, "No article has a value"),
        ({"level": "topic"}, "story or subtopic"),
    ],
)
def test_evaluate_refuses_what_it_cannot_score(results, options, message):
    with pytest.raises(UserError, match=message):
        evaluate(results, **options)


@pytest.mark.parametrize(("column", "label"), [("Label", "label"), ("story_id", "story_id")])
def test_evaluate_finds_the_inputs_own_column(records, column, label):
    halves = [{"id": at, "text": row["text"], column: at % 2} for at, row in enumerate(records)]
    assert evaluate(find_stories(halves), label).scores.labels == 2


def test_a_sweep_needs_no_stored_settings(results, monkeypatch):
    monkeypatch.setitem(results.summary, "settings", {})
    sweep = sweep_thresholds(results, thresholds=[0.9])
    assert sweep.scores[sweep.current] == evaluate(results).scores


def test_a_sweep_gives_what_runs_at_those_thresholds_give(records, results):
    sweep = sweep_thresholds(results, thresholds=[0.9])
    assert sweep.scores[sweep.current] == evaluate(results).scores
    again = find_stories(records, results.model, threshold=0.9).articles
    assert sweep.scores[0.9] == compare(labels_of(again, "label"), again["story_id"]).scores
    assert sweep.scores[0.9].clusters > sweep.scores[sweep.current].clusters
    assert sweep.recommended == sweep.current


def test_a_sweep_finds_its_way_from_a_bad_threshold(records, tmp_path, capsys):
    bad = run(tmp_path, records, "--method", "vsm", "--threshold", "0.8")
    capsys.readouterr()
    main(["evaluate", bad.folder, "--sweep", "--json"])
    printed = json.loads(capsys.readouterr().out)
    scores = {row["threshold"]: row["bcubed_f1"] for row in printed["sweep"]}
    assert scores[printed["recommended_threshold"]] > max(scores.values()) - MIN_GAIN
    assert max(scores.values()) > printed["bcubed_f1"] + 0.3


def test_a_sweep_prints_its_advice_and_refuses_a_bad_threshold(command):
    assert "Keep --threshold" in command("evaluate", "--sweep", "0.9")
    with pytest.raises(SystemExit, match="between 0 and 1"):
        command("evaluate", "--sweep", "7")


@pytest.mark.parametrize("reprints", [False, True])
def test_nearest_equals_brute_force_in_any_parts(results, reprints, tmp_path):
    rows = [row for row in results.articles().to_pylist() if row["topic_mixture"]]
    query = rows[20]
    others = [row for row in rows if row is not query and (reprints or not row["duplicate_of"])]
    distance = {row["key"]: divergence(query["topic_mixture"], row["topic_mixture"]) for row in others}
    found = nearest_articles(in_parts(results, tmp_path), query["id"], count=25, reprints=reprints)
    assert found["distance"].to_pylist() == pytest.approx(sorted(distance.values())[:25], abs=1e-6)
    assert found["distance"].to_pylist() == pytest.approx(
        [distance[k] for k in found["key"].to_pylist()], abs=1e-6
    )
    assert found == nearest_articles(results, query["key"], count=25, reprints=reprints)
    assert len(nearest_articles(results, query["id"], count=1000, reprints=reprints)) == len(others)


def test_mixtures_from_before_a_feed_gained_topics_are_compared(results, tmp_path):
    table = results.articles()[:3]
    full = [0.5, 0.5] + [0.0] * (results.model.topics - 2)
    column = table.schema.get_field_index("topic_mixture")
    table = table.set_column(column, "topic_mixture", [[[0.5, 0.5], [1.0], full]])
    grown = in_parts(results, tmp_path, table)
    found = nearest_articles(grown, table["key"][0].as_py(), reprints=True)
    assert found["key"].to_pylist() == [table["key"][row].as_py() for row in (2, 1)]
    assert found["distance"].to_pylist() == pytest.approx([0, 0.311278], abs=1e-6)


def test_a_result_in_memory_serves_too(records, results):
    found = find_stories(records, results.model)
    assert evaluate(found).scores == evaluate(results).scores
    assert nearest_articles(found, "sample-01") == nearest_articles(results, "sample-01")
    np.testing.assert_array_equal(story_distances(found, 1)[1], story_distances(results, 1)[1])


def test_each_story_of_the_sample_is_found_whole(sample_path):
    assert evaluate(find_stories(sample_path)).scores.bcubed_f1 == pytest.approx(1)


def test_the_sample_reads_well(results):
    stories = results.stories.to_pylist()
    assert [story["name"][:9] for story in stories if story["recurring"]] == ["澄湖区空气质量日报"]
    assert sum(story["reprints"] for story in stories) == 8
    articles = results.articles(["headline", "keywords"]).to_pylist()
    assert not [row for row in articles if "新闻网" in row["headline"] or "快报" in row["headline"]]
    assert not {"新闻网", "客户端", "版权", "转载", "扫码"} & {
        word for row in articles for word in row["keywords"]
    }


def test_a_new_text_finds_the_article_with_the_same_words(records, command):
    text = f"{records[0]['title']}\n{records[0]['text']}"
    first, second = map(json.loads, command("nearest", "--text", text, "-n", "2", "--json").splitlines())
    assert (first["id"], first["distance"]) == (records[0]["id"], 0)
    assert second["distance"] > 0
    assert records[0]["title"] in command("nearest", "--text", text).splitlines()[1]


def test_a_story_matrix(results, command, monkeypatch, tmp_path):
    story = results.articles(["story_id"])["story_id"][0].as_py()
    rows = [
        row for row in results.articles().to_pylist() if row["story_id"] == story and not row["duplicate_of"]
    ]
    expected = [[divergence(a["topic_mixture"], b["topic_mixture"]) for b in rows] for a in rows]
    articles, matrix = story_distances(in_parts(results, tmp_path), story)
    header, *lines = csv.reader(command("nearest", "--story", str(story)).splitlines())
    assert articles["key"].to_pylist() == header[1:] == [row["key"] for row in rows]
    np.testing.assert_allclose(matrix, expected, atol=1e-6)
    np.testing.assert_allclose(np.array(lines)[:, 1:].astype(float), expected, atol=2e-6)
    monkeypatch.setattr(nearest, "MOST_IN_A_MATRIX", 2)
    with pytest.raises(UserError, match="a row at a time"):
        story_distances(results, story)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give one of"),
        (["sample-01", "--text", "台风"], "Give one of"),
        (["nobody"], "No article has"),
        (["\udcff"], "No article has"),
        (["twice"], "2 articles have"),
        (["wordless"], "no word that the model knows"),
        (["--text", "zzzz"], "no word that the model knows"),
        (["sample-01", "-n", "0"], "1 or more"),
        (["--story", "9" * 30], "no story"),
        (["--story", "9999"], "no story"),
    ],
)
def test_nearest_says_what_is_wrong(command, arguments, message):
    with pytest.raises(SystemExit, match=message):
        command("nearest", *arguments)
