import random

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.naming.keywords import article_keywords
from ldatransforms.text import patterns
from ldatransforms.text.bonds import learn_bonds
from ldatransforms.text.headlines import MAX_CHARACTERS, article_headlines
from ldatransforms.text.titles import one_line, trim_titles
from ldatransforms.text.vocabulary import build_vocabulary
from tests.editing import story, tokenized

NEWS = "云溪大桥完成加固恢复通车"


def headline(title, text=""):
    return article_headlines(pa.record_batch({"title": [title], "text": [text]}))[0].as_py()


@pytest.mark.parametrize(
    "form",
    [
        "{} - A5创业网",
        "{}|云溪大桥|货船",
        "{}_青岚新闻_灯塔网",
        "{}-交通频道-青岚在线",
        "{}——群岛青年网",
        "{} - 社会 - 本地",
        "{} - 雁回新闻网 － 做有温度的地方门户!",
        "{}-云溪大桥,货船,通车,",
        "{}(组图)",
        "【快讯】{}（图） | 灯塔快报",
        "青岚日报——{}",
        "<em>{}</em>&nbsp;",
        "\u200b{}\r\n",
        "{}-青嵐新聞網",
        "【快訊】{}（圖）",
        "快訊／{} | 燈塔生活新聞 | 燈塔新聞雲",
        "{}_灯塔号·媒体_灯塔新闻-The Beacon",
        "{}--社会·法治--群岛网",
        "{} - Reed News 中文",
        "{} | 智灯塔－聚焦群岛变革，服务港口升级",
        "{}｜青岚报快评",
    ],
)
def test_what_a_site_adds_is_dropped(form):
    assert headline(form.format(NEWS)) == NEWS


@pytest.mark.parametrize(
    "suffix",
    [
        " - Harbour Times",
        " | The Isle of Reeds",
        " - example.com",
        " - RBC News (Reed Broadcasting Corporation)",
    ],
)
def test_english_suffixes(suffix):
    assert headline(f"Bridge reopens after repairs{suffix}") == "Bridge reopens after repairs"


@pytest.mark.parametrize("flags", ["UPDATE 2-", "CORRECTED - ", "RPT-UPDATE 1-"])
def test_wire_flags(flags):
    assert headline(f"{flags}Bridge reopens after repairs") == "Bridge reopens after repairs"


@pytest.mark.parametrize(
    "title",
    [
        *("新闻中心_灯塔网", "新聞中心", "青岚日报", "Reed.COM - 群岛业界资讯站", "首页 - 雁回新闻网"),
        *("无标题", "無標題文檔", "Untitled Document", "null", "[Removed]", "The Harbour Times"),
        *("404 Not Found", "404", "Just a moment...", "抱歉，您访问的页面不存在_灯塔网"),
    ],
)
def test_a_placeholder_is_no_title(title):
    assert trim_titles(pa.array([title])).to_pylist() == [""]
    assert headline(title, f"{NEWS}。桥墩已经加固。") == NEWS
    assert headline(title) == title


@pytest.mark.parametrize(
    "title",
    [
        "望潮县今日发布大风红色预警｜全县轮渡停航",
        "Reed island storm latest news - Port Hit By Waves",
        "Missing ferry not found",
        "Trump Attacks Press",
        "Real Madrid - Borussia Dortmund",
        "Cup final preview: Real Madrid - Borussia Dortmund",
        "欧冠决赛前瞻：皇家马德里 - 多特蒙德",
        "How to centre a <div> in one line",
        "<div> soup considered harmful",
        "为什么<script>标签会拖慢网页",
        "404名旅客滞留码头",
        "主犯落网",
        "白鹭退出法网",
        "星禾收购视频网站",
        "青岚新闻中心启用",
        "白鹭队在群岛杯决赛中3-1战胜赤松队",
        "群岛航展首日公开亮相的是新型运输机鹭-20",
        "星禾乳业预计上半年亏损7000万-9000万元",
        "惊心动魄十小时——望潮县的海堤保卫战",
        "望潮县警方通报盗窃渔船案——主犯落网",
        "评论丨云溪大桥这一撞撞出了多少漏洞",
        "Storm closes the port - and the airport too",
        "Ferry firm buys rival Reed-Heron",
    ],
)
def test_what_belongs_to_the_title_stays(title):
    assert headline(title, "桥墩已经加固完毕。") == title


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"来源：青岚日报\n群岛社青岚10月15日电（记者 甲）{NEWS}。桥墩已经加固。", NEWS),
        (f"<p>{NEWS}！</p><p>桥墩已经加固。</p>", NEWS),
        (
            "QINGLAN (Wire) - The bridge reopened\non Monday. Traffic was light.",
            "The bridge reopened on Monday",
        ),
        (f"首页 > 新闻 > 正文\n{NEWS}。", NEWS),
        (f"当前位置：本地新闻\n2025年10月15日 星期三\n{NEWS}。", NEWS),
        (f"{NEWS}_灯塔快报\n桥墩已经加固。", NEWS),
        (f"新闻中心_灯塔网\n{NEWS}。", NEWS),
        (f"群島社青嵐15日電（記者 甲）{NEWS}。", NEWS),
        ("By A Reed\nPublished March 1, 2024 at 9:30 a.m. GMT\nThe bridge reopened.", "The bridge reopened"),
        ("March storms shut the port - Harbour Times\nFerries stayed in.", "March storms shut the port"),
        ("通车", "通车"),
        ("", ""),
    ],
)
def test_an_untitled_article_takes_its_first_sentence(text, expected):
    assert headline("", text) == headline(" - ", text) == expected


def test_long_lines_are_cut():
    assert headline("", f"{NEWS}，" * 30) == "，".join([NEWS] * 3) + "…"
    assert len(headline("桥-" * 100_000)) == MAX_CHARACTERS


def test_a_title_is_trimmed_alike_in_any_batch_and_only_loses_its_ends():
    rng = random.Random(0)
    pieces = [NEWS, "Port", "灯塔网", "快讯", "图", "3", ".pdf", *"-|_—–－丨 \t\x01\u3000\u200b：(（)）【】"]
    titles = ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(3000)]
    trimmed = trim_titles(pa.array(titles)).to_pylist()
    assert all(short in one_line(title) for short, title in zip(trimmed, titles, strict=True))
    assert [trim_titles(pa.array([title]))[0].as_py() for title in titles[:200]] == trimmed[:200]


def test_patterns_match_every_traditional_form_and_keep_their_ranges():
    assert patterns.matches(pa.array(["復發", "複髮", "复发", "腹发"]), "复[发]").tolist() == [1, 1, 1, 0]
    assert patterns.in_both_scripts("[万-与]") == "[万-与]"


def keywords(title, text):
    """Under a model that has seen none of the words."""
    vocabulary = build_vocabulary(tokenized([story(seed) for seed in range(5)])[1])
    return article_keywords(tokenized([(title, text)])[1], vocabulary)[0].as_py()


def test_keywords_are_the_subject_and_not_the_trade_or_the_figures():
    found = keywords("台风登陆", "记者从新华社获悉，台风15日登陆。记者表示，台风刮倒电杆300根，占25%。")
    assert found[0] == "台风"
    assert "电杆" in found
    assert not [word for word in found if word in ("记者", "新华社", "获悉", "表示") or word[0].isdigit()]
    assert keywords("", "") == []


def test_a_name_that_segmenting_cut_is_whole():
    title, text = "马克龙访问群岛", "马克龙抵达机场。居民欢迎马克龙。"
    assert "马克龙" not in tokenized([(title, text)])[1].to_lists()[0]
    assert keywords(title, text)[0] == "马克龙"
    assert (
        keywords("扎克伯格访问群岛", "扎克伯格抵达机场。居民欢迎扎克伯格。扎克伯格致辞。扎克伯格离开。")[0]
        == "扎克伯格"
    )


def test_two_people_in_a_list_stay_two():
    tokens = tokenized([(f"陈冬、刘洋{deed}", "") for deed in ("出席典礼", "返回地面", "接受采访")])[1]
    found = article_keywords(tokens, build_vocabulary(tokens), np.sort(learn_bonds(tokens)))[0].as_py()
    assert {"陈冬", "刘洋"} < {*found}


@pytest.mark.parametrize("name", ["泽连斯基", "苏享茂", "王楚钦", "扎克伯格", "核污染水排海"])
def test_a_corpus_of_headlines_shows_which_pieces_make_one_name(name):
    forms = "{}引发关注", "记者：{}成为焦点", "外界热议{}问题", "港口居民谈论{}"
    tokens = tokenized([(form.format(name), "") for form in forms])[1]
    assert name not in tokens.to_lists()[1]
    found = article_keywords(tokens, build_vocabulary(tokens), np.sort(learn_bonds(tokens)))[1].as_py()
    assert found.count(name) == 1
    assert not [word for word in found if word != name and word in name]
