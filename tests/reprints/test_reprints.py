import random

import numpy as np
import pytest

from ldatransforms.errors import UserError
from ldatransforms.reprints.fingerprints import fingerprint_columns, fingerprints
from ldatransforms.reprints.index import ReprintIndex, find_originals
from tests.editing import prose, story, tokenized
from tests.news import read_records

TITLE = "云溪大桥完成加固恢复通车"
TEXT = (
    "遭货船撞击的云溪大桥15日恢复通车。施工队连日抢修，桥墩加固后通过荷载试验，防撞护舷也已装好。"
    "工程师在裂缝处埋设了24个传感器，将持续检测大桥结构，通车首月限制重型卡车上桥。"
)
BULLETIN = (
    "{0}卫生部门今天通报，{0}全境流感确诊病例累计增至{1}例。所有患者都在定点医院隔离治疗，病情总体平稳。"
    "疾控人员已经追踪密切接触者，并对相关场所开展消毒。卫生部门提醒居民勤洗手、常通风，出现发热症状及时就医。"
)


def fingerprinted(articles):
    batch, tokens = tokenized(articles)
    for name, column in fingerprint_columns(batch, tokens).items():
        batch = batch.append_column(name, column)
    return batch


def originals(*articles):
    return ReprintIndex().add(fingerprinted(articles)).row.tolist()


@pytest.mark.parametrize(
    "copy",
    [
        (TITLE, TEXT),
        (f"【快讯】{TITLE}_灯塔快报", f"来源：青岚日报 2025-10-15 09:30\n{TEXT}\n责任编辑：夜班"),
        ("抢修九天，大桥又能走了", f"原标题：{TITLE}\n{TEXT}\n打开灯塔新闻，随时掌握身边大小事。"),
        (TITLE, f"<div><p>{TEXT}</p><script>count(7)</script></div>"),
        (TITLE, TEXT.replace("连日抢修", "日夜抢修")),
        ("", TEXT),
        (f"{TITLE} - 雁回新闻网", ""),
    ],
)
def test_a_copy_points_to_its_original(copy):
    assert originals(story(0), (TITLE, TEXT), story(1), copy) == [-1, -1, -1, 1]


def test_the_figures_of_a_page_header_do_not_hide_a_copy():
    pages = [(TITLE, f"2025年10月{day}日 08:{day} 阅读{day * 7}\n{TEXT}") for day in (15, 16)]
    assert originals(*pages) == [-1, 0]


def test_english_copy():
    title, text = story(0)
    assert originals((title, text), (f"{title} | Harbour Times", f"By Staff\n{text}\nRead on.")) == [-1, 0]


def test_bulletins_with_other_figures_or_places_are_originals_but_their_copies_are_not():
    filled = [("北湾", 940), ("北湾", 1047), ("松涛", 940), ("北湾", 940)]
    assert originals(*((f"{place}流感通报", BULLETIN.format(place, n)) for place, n in filled)) == [
        -1,
        -1,
        -1,
        0,
    ]


def test_a_copy_of_an_early_bulletin_is_found_among_hundreds():
    bulletins = [("北湾流感通报", BULLETIN.format("北湾", 100 + day), 24 * day) for day in range(300)]
    assert originals(*bulletins, bulletins[3]) == [-1] * 300 + [3]


def test_titles_alone():
    titles = [
        "北湾流感病例增至940例",
        "北湾流感病例增至1047例",
        "北湾流感病例增至940例（图）",
        "北湾流感病例未增至940例",
    ]
    assert originals(*((title, "") for title in titles)) == [-1, -1, 0, -1]


def test_a_daily_column_is_no_copy_of_the_day_before():
    assert originals(("今日天气", "", 0), ("今日天气", "", 2), ("今日天气", "", 24)) == [-1, 0, -1]
    assert originals(("今日天气", "多云"), ("今日天气", "暴雨")) == [-1, -1]


def test_notes_under_one_long_footer_are_not_copies():
    footer = prose(random.Random(0), 20)
    notes = [story(seed, 1) for seed in range(1, 9)]
    assert set(originals(*((title, f"{text}\n{footer}") for title, text in notes))) == {-1}
    assert set(originals(*((title, footer) for title, _ in notes))) == {-1}


def test_a_report_that_quotes_a_short_one_and_goes_on_is_an_original():
    title, text = story(0, 3)
    assert originals((title, text), (f"{title} update", f"{text}\n{prose(random.Random(1), 4)}")) == [-1, -1]


def test_empty_articles_copy_nothing():
    assert originals(("", ""), ("", ""), ("的", "了"), ("的", "了")) == [-1] * 4
    assert originals() == []


def test_the_sample_has_eight_reprints(sample_path):
    records = read_records(sample_path)
    is_original = find_originals(*tokenized([(record["title"], record["text"]) for record in records]))
    assert is_original.tolist() == [not record["text"].startswith("来源") for record in records]
    assert (~is_original).sum() == 8


@pytest.mark.parametrize("sentences", [2, 40])
def test_sketches_estimate_the_jaccard_index(sentences):
    errors = []
    for seed in range(30):
        rng = random.Random(seed)
        shared = prose(rng, sentences)
        batch, tokens = tokenized([("", f"{shared}\n{prose(rng, sentences // 2)}") for _ in range(2)])
        first, second = (
            {tuple(words[max(at - 2, 0) : at + 1]) for at in range(len(words))} for words in tokens.to_lists()
        )
        sketches = fingerprints(batch, tokens)["sketch"]
        errors.append((sketches[0] == sketches[1]).mean() - len(first & second) / len(first | second))
    assert abs(np.mean(errors)) < 0.04
    assert np.std(errors) < 0.09


@pytest.fixture(scope="module")
def stream():
    rng = random.Random(0)
    return fingerprinted([story(rng.randrange(60), 3) for _ in range(200)])


def answers(index, batch, first):
    """Each row's original, by its key and by the tag that it was given: its place in the stream."""
    found = index.add(batch)
    index.tag(first + np.arange(len(batch)))
    places = np.where(found.row >= 0, first + found.row, found.tag)
    return list(zip(found.duplicate_of.to_pylist(), places.tolist(), strict=True))


@pytest.mark.parametrize("window", [7, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_batches_and_restarts_change_no_answer(stream, window, seed, monkeypatch):
    monkeypatch.setattr("ldatransforms.reprints.ring._PACKED_AT_ONCE", 3)
    whole = ReprintIndex(window=window)
    expected = answers(whole, stream, 0)
    assert sum(key is not None for key, _ in expected) > 10
    assert all(key == (None if place < 0 else f"k{place}") for key, place in expected)

    rng = random.Random(seed)
    index, found = ReprintIndex(window=window), []
    snapshot, changes = index.snapshot(), []
    while len(found) < len(stream):
        found += answers(index, stream.slice(len(found), rng.choice([0, 1, 5, 30])), len(found))
        changes.append(index.change())
        if rng.random() < 0.2:
            snapshot, changes = index.snapshot(), []
        if rng.random() < 0.5:
            index = ReprintIndex.restore(snapshot, changes, window=window)
    assert found == expected
    assert index.snapshot() == whole.snapshot()


def test_fingerprints_are_the_same_on_any_number_of_threads():
    batch, tokens = tokenized([story(seed % 7) for seed in range(20)])
    assert fingerprints(batch, tokens, 3).tobytes() == fingerprints(batch, tokens, 1).tobytes()
    assert find_originals(batch, tokens, 3).tolist() == [True] * 7 + [False] * 13


def test_only_a_window_of_originals_is_held():
    index = ReprintIndex(window=8)
    index.add(fingerprinted([story(seed) for seed in range(8)]))
    size = len(index.snapshot())
    index.add(fingerprinted([story(seed) for seed in range(8, 40)]))
    assert len(index.snapshot()) == size
    assert index.add(fingerprinted([story(33), story(0)])).duplicate_of.to_pylist() == ["k25", None]


def test_damaged_newer_and_missing_state_is_refused(stream):
    index = ReprintIndex()
    empty = index.snapshot()
    index.add(stream.slice(0, 5))
    index.add(stream.slice(5, 5))
    saved = index.snapshot()
    for data in (saved[:3], saved[:-1], saved[:-1] + b"\x01"):
        with pytest.raises(UserError, match="damaged"):
            ReprintIndex.restore(data)
    with pytest.raises(UserError, match="newer release"):
        ReprintIndex.restore(b"\x09" + saved[1:])
    with pytest.raises(UserError, match="missing"):
        ReprintIndex.restore(empty, [index.change()])
