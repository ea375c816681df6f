from collections import Counter

import numpy as np
import pytest

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.digest import story_digest
from ldatransforms.results.dossier import coverage
from ldatransforms.results.dossier.entities import PEOPLE, Entity, find_entities
from ldatransforms.results.dossier.outlets import credited, outlet_of
from ldatransforms.results.dossier.phrases import repeated_phrases
from ldatransforms.results.dossier.quotations import find_quotations
from tests.results.briefing.folders import article, at, write_result
from tests.results.dossier.bridge import EVENT, SAID, VERDICT, bridge


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return write_result(tmp_path_factory.mktemp("bridge"), bridge())


def test_the_summary_tells_the_event_and_then_how_it_ended(results):
    assert [each["sentence"] for each in results.dossier(1)["summary"]] == [EVENT, VERDICT]


def test_a_development_dates_as_in_the_briefing_and_never_stands_beside_later_news(results):
    crash, verdict = results.dossier(1)["developments"]
    subtopics = story_digest(Briefing.of(results), 1)["subtopics"]
    assert [crash["began"], verdict["began"]] == [each["first_published"] for each in subtopics]
    assert (verdict["began"], verdict["headline"], verdict["articles"]) == (at(12), "船长的家乡", 5)
    assert (verdict["later"]["headline"][:4], verdict["later"]["published"].day) == ("一审宣判", 20)


def test_a_turn_on_the_first_day_is_told_after_the_event(tmp_path):
    shot, died = (
        "4月1日上午，前市长党青岚在街头演讲时中枪倒地。",
        "4月1日傍晚，医院宣布他因伤势过重不治身亡。",
    )
    rows = [article(1, at(1, n + 1), f"前市长演讲时中枪{'！' * n}", text=shot) for n in range(9)]
    rows += [article(1, at(1, 18), f"伤势过重不治身亡{'！' * n}", text=died + shot) for n in range(3)]
    dossier = write_result(tmp_path, rows).dossier(1)
    assert [each["sentence"] for each in dossier["summary"]] == [shot, died]
    [development] = dossier["developments"]
    assert "中枪" in development["headline"] and "身亡" in development["later"]["headline"]


def test_a_development_that_is_named_for_a_later_turn_goes_by_its_start(tmp_path):
    rows = [article(1, at(1, n + 1), "律师退庭 律协调查") for n in range(5)] + [
        article(1, at(40), "停止执业六个月")
    ]
    [development] = write_result(tmp_path, rows).dossier(1)["developments"]
    assert (development["began"], development["headline"]) == (at(1, 1), "律师退庭 律协调查")
    assert development["later"]["headline"] == "停止执业六个月"


def test_volume_names_quotations_and_outlets(results):
    dossier = results.dossier(1)
    volume = dossier["volume"]
    assert sum(period["articles"] for period in volume["periods"]) + volume["off_axis"] == 9
    assert [(peak["start"], peak["articles"]) for peak in volume["peaks"]] == [(at(1, 0), 4), (at(20, 0), 4)]
    assert [(each["name"], each["articles"]) for each in dossier["people"]] == [("党青岚", 2)]
    assert [(each["speaker"], each["words"], each["articles"]) for each in dossier["quotations"]] == [
        ("杭州市交通局发言人党青岚", SAID, 2)
    ]
    assert [
        (each["name"], each["originals"], each["reprints"], each["first_report"]["key"])
        for each in dossier["outlets"]
    ] == [
        ("163.com", 2, 1, "k2"),
        ("青岚晚报", 1, 0, "k1"),
        (None, 5, 0, "k4"),
    ]


def test_nothing_later_than_as_of_is_quoted(results):
    dossier = results.dossier(1, as_of="2020-04-15")
    assert dossier["articles"] == 5 and "宣判" not in str(dossier)


def test_a_very_large_story_is_sampled_but_all_its_outlets_are_counted(results, monkeypatch):
    whole = results.dossier(1)
    monkeypatch.setattr(coverage, "_MOST_READ", 3)
    monkeypatch.setattr(coverage, "_ROWS_AT_ONCE", 4)
    sampled = results.dossier(1)
    assert (sampled["articles_read"], sampled["outlets"]) == (3, whole["outlets"])


@pytest.mark.parametrize(
    "sources",
    [
        ["m.163.com", "www.163.com", "https://DY.163.com/"],
        ["news.sina.com.cn", "finance.sina.cn"],
        ["新京报", "新京報", "新京报网"],
    ],
)
def test_one_outlet_has_one_key(sources):
    assert len({outlet_of(source)[0] for source in sources}) == 1


def test_different_outlets_stay_apart():
    sources = [
        "bbc.co.uk",
        "ft.co.uk",
        "www.gov.cn",
        "sh.gov.cn",
        "mp.weixin.qq.com",
        "news.qq.com",
        "人民网",
        "人民日报",
    ]
    assert len({outlet_of(source)[0] for source in sources}) == len(sources)


@pytest.mark.parametrize(
    ("text", "outlet"),
    [
        ("新京报快讯(记者某某)今天上午", "新京报"),
        ("原标题：大桥封闭\n中新网杭州5月17日电", "中新网"),
        ("LONDON (Reuters) - The bridge closed.", "Reuters"),
        ("大桥封闭。\n来源：青岚晚报\n责任编辑：某某", "青岚晚报"),
        ("据新华社北京4月1日电，大桥封闭。", ""),
        ("本报讯 大桥封闭。图片来源：某图库", ""),
    ],
)
def test_datelines_and_credits(text, outlet):
    assert credited(text, text) == outlet


@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        ("对此，罗斯4月2日在记者会上表示：“{}”", "罗斯"),
        ("“{}”商务部长罗斯对记者说。", "商务部长罗斯"),
        ("青岚大学教授王海峰认为，“{}”", "青岚大学教授王海峰"),
        ("有市民说：“{}”罗斯说，这不可能。", None),
        ("罗斯的助手说：“{}”", None),
        ("记者对罗斯说：“{}”", None),
        ("俄罗斯表示：“{}”", None),
        ("他说：“{}”", None),
        ("“{}”罗斯说：“这件事我可不知道。”", None),
    ],
)
def test_a_quotation_needs_a_speaker_who_is_beyond_doubt(text, speaker):
    found = find_quotations({0: text.format(SAID)}, [Entity(PEOPLE, "罗斯")])
    assert [each.speaker for each in found if each.words == SAID] == ([speaker] if speaker else [])


def test_english_names_and_quotations():
    texts = [
        f'Mayor Ada Quill shut the bridge in Port Alder on day {n}. "We will not reopen until it is safe," '
        "Quill said. The Harbour Police Department is investigating in Port Alder."
        for n in range(3)
    ]
    entities = find_entities(texts)
    assert {(each.kind, each.name) for each in entities} == {
        ("people", "Ada Quill"),
        ("places", "Port Alder"),
        ("organisations", "Harbour Police Department"),
    }
    [quotation] = find_quotations(dict(enumerate(texts)), entities)
    assert (quotation.speaker, quotation.articles) == ("Ada Quill", [0, 1, 2])


@pytest.mark.parametrize("seed", range(3))
def test_repeated_phrases_equal_a_plain_count(seed):
    random = np.random.default_rng(seed)
    texts = ["".join(random.choice(["大桥", "封", "闭", "山", "。"], 12)) for _ in range(12)]
    uses = [
        (n, text, a, b) for n, text in enumerate(texts) for b in range(len(text) + 1) for a in range(b - 1)
    ]
    expected = {}
    for run in {text[a:b] for _, text, a, b in uses if "。" not in text[a:b]}:
        own = [(n, text[:a][-1:], text[b:][:1]) for n, text, a, b in uses if text[a:b] == run]
        sides = Counter((side, use[side]) for use in own for side in (1, 2) if use[side] not in "。")
        if len({n for n, *_ in own}) >= 3 and max(sides.values(), default=0) < 0.85 * len(own):
            expected[run] = len({n for n, *_ in own})
    assert dict(repeated_phrases(texts, 3)) == expected != {}


def test_a_role_is_not_an_organisation_nor_going_home_a_place():
    texts = [f"The bill of House Speaker, number {n}, failed. 回国，中国。" for n in range(3)]
    assert [each.name for each in find_entities(texts)] == ["中国"]
