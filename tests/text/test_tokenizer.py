import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldatransforms.errors import UserError
from ldatransforms.text.rules import builtin_stop_words, normalise
from ldatransforms.text.settings import TokenizerSettings, UserWord
from ldatransforms.text.tokenizer import tokenize

DEFAULTS = TokenizerSettings()


def cut(text, **options):
    return " ".join(tokenize(pa.array([""]), pa.array([text]), TokenizerSettings(**options)).to_lists()[0])


def sentences(title, text):
    tokens = tokenize(pa.array([title], pa.string()), pa.array([text], pa.string()), DEFAULTS)
    [words] = tokens.to_lists()
    return [" ".join(words[start:stop]) for start, stop in pairwise([0, *tokens.sentence_ends])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他来到了网易杭研大厦。", "来到 网易 杭研 大厦"),
        ("ＭＨ３７０航班，ｉＰｈｏｎｅ涨价３．５％", "mh370 航班 iphone 涨价 3.5%"),
        ("臺灣經濟發展，衞生署", "台湾 经济 发展 卫生署"),
        ("乾燥的天氣，看著乾隆的著名瞭望台", "干燥 天气 看着 乾隆 著名 瞭望台"),
        ("A股和T恤，a股，C++", "a股 t恤 a股 c++"),
        ("扩大SUV产量", "扩大 suv 产量"),
        ("飞\u200b机\ufeff\u2fba拉松😀", "飞机 马拉松"),
        ("猫、𠮷、狗", "猫 𠮷 狗"),
        ("100，200和1,200和2019,2020", "100 200 1200 2019 2020"),
        ("<p>飞机&amp;火车</p><script>var x</script>", "飞机 火车"),
        ("网址https://example.com/a?b=1，邮局www.example.com电话", "网址 邮局 电话"),
    ],
)
def test_chinese(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The company’s workers' union isn't O'Brien's, they're sure", "company worker union o'brien sure"),
        ("Café cafe\u0301 Straße Łódź ﬁnal Erdoğan", "cafe cafe strasse lodz final erdogan"),
        ("МОСКВА, Йошкар; Αθήνα 서울", "москва йошкар αθήνα 서울"),
        (
            "anti-war e-mail co-operation COVID-19 F‑16 2019-20",
            "anti war email cooperation covid19 f16 2019 20",
        ),
        ("The U.S. and US told us, WHO who, U.N. AT&T", "us us who un at&t"),
        (
            "cities taxes churches heroes women viruses movies ties",
            "city tax church hero woman virus movie tie",
        ),
        (
            "news Paris Texas Reuters crisis politics SARS GPRS",
            "news paris texas reuters crisis politics sars gprs",
        ),
        ("PROTESTS Protests protests", "protest protest protest"),
        ("Acme™ m² ①first", "acme m first"),
        ("key " + "f00d" * 20 + " " + "7" * 80, "key"),
    ],
)
def test_english(text, expected):
    assert cut(text) == expected


def test_sentences():
    assert sentences("飞机！火车", "汽车。。的。轮船？\n大桥") == ["飞机 火车", "汽车", "", "轮船", "大桥"]
    assert sentences("", "J. Smith paid 3.5 at shop.com, a wrapped\nline. Next\nHeading") == [
        "",
        "j smith paid 3.5 shop com wrapped line",
        "next",
        "heading",
    ]
    assert sentences(None, None) == sentences("的", "了。") == ["", ""]


@pytest.mark.parametrize(
    ("text", "entries", "expected"),
    [
        ("买入＊ＳＴ舜船股票", ["*ST舜船"], "买入 *st舜船 股票"),
        ("云计算中心和云计算", ["雲計算", "云计算中心"], "云计算中心 云计算"),
        ("New York Times in New Yorkshire", ["new  york"], "new york time new yorkshire"),
        ("AI said aid, Windows", ["ai", "Windows"], "ai aid windows"),
        ("记者在现场", ["记者"], "记者 现场"),
        ("飞机😀", ["😀", " ", "\u200b"], "飞机 😀"),
        ("杭研大楼", [UserWord("杭研", 0)], "杭 研 大楼"),
        ("北京大学 apple", [UserWord("北京大学", 0), UserWord("apple", 0)], "北京 大学 apple"),
    ],
)
def test_user_words(text, entries, expected):
    assert cut(text, user_words=entries) == expected


def test_user_words_do_not_leak_into_other_settings():
    assert cut("北京大学", user_words=[UserWord("北京大学", 0)]) != cut("北京大学", user_words=["清华大学"])
    assert cut("北京大学") == "北京大学"


def test_stop_words():
    assert cut("飞机和火车 Reports report WHO", stop_words=["飛機", "REPORTS", "who"]) == "火车"
    assert cut("我的飞机，it does", stop_words=["的"], builtin_stop_words=False) == "我 飞机 it does"


@pytest.mark.parametrize("language", ["chinese", "english"])
def test_builtin_stop_words_are_normalised(language):
    assert all(normalise(word) == word for word in builtin_stop_words(language))


def test_only_words():
    assert (
        cut("飞机和火车，Reports of GPRS or news", only_words=["飛機", "report", "gprs"])
        == "飞机 report gprs"
    )


def test_nouns_and_verbs():
    text = "漂亮的飞机忽然降落杭研，300 Boeing"
    assert cut(text, nouns_and_verbs=True) == "飞机 降落 杭研 boeing"
    entries = [UserWord("忽然", 5, "n"), UserWord("飞机", 5, "a"), "漂亮"]
    assert cut(text, nouns_and_verbs=True, user_words=entries) == "漂亮 忽然 降落 杭研 boeing"


def test_tokens_depend_on_neither_threads_nor_neighbours(sample_path):
    records = [json.loads(line) for line in sample_path.read_text("utf-8").splitlines()]
    copies = 2_000_000 // sum(len(record["text"].encode()) for record in records) + 1
    titles, texts = (pa.array([record[name] for record in records] * copies) for name in ("title", "text"))
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda threads: tokenize(titles, texts, DEFAULTS, threads), [1, 2, 8])
    for other in others:
        assert other.words == first.words
        assert other.to_columns() == first.to_columns()
    for row in range(len(records)):
        alone = tokenize(titles[row : row + 1], texts[row : row + 1], DEFAULTS)
        assert alone.to_lists() == first.take([row]).to_lists()


def test_other_kinds_of_column():
    titles, texts = pa.nulls(2), pa.chunked_array([["飞机"], [None]], pa.large_string())
    assert tokenize(titles, texts, DEFAULTS).to_lists() == [["飞机"], []]
    assert len(tokenize(titles[:0], texts[:0], DEFAULTS)) == 0


def test_one_huge_run():
    tokens = tokenize(pa.array([""]), pa.array(["飞机" * 200_000 + "a." * 200_000]), DEFAULTS)
    assert (tokens.words.to_pylist(), len(tokens.ids)) == (["飞机"], 200_000)


def test_every_character_folds_into_valid_words():
    characters = [chr(code) for code in range(0x35000) if not 0xD800 <= code < 0xE000]
    words = tokenize(pa.array([""]), pa.array([" ".join(characters)]), DEFAULTS).words
    words.validate(full=True)
    assert all(word == word.lower() and " " not in word for word in words.to_pylist())


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.text(), st.text() | st.text("aZ1.,'-&%:/ \n。中国的")), min_size=1, max_size=4))
def test_any_text_gives_well_formed_tokens(articles):
    tokens = tokenize(*(pa.array(column) for column in zip(*articles, strict=True)), DEFAULTS)
    words = tokens.words.to_pylist()
    assert len(set(words)) == len(words) and all(words)
    for length, ends in zip(tokens.lengths, tokens.to_columns()["sentence_ends"].to_pylist(), strict=True):
        assert len(ends) >= 2 and ends[-1] == length and np.all(np.diff(ends) >= 0)


def test_settings_round_trip_and_refuse_mistakes():
    chosen = TokenizerSettings(user_words=("乙", UserWord("甲", 3, "n")), stop_words=("的",))
    assert TokenizerSettings.from_dict(json.loads(json.dumps(chosen.to_dict()))) == chosen
    assert pickle.loads(pickle.dumps(chosen)) == chosen
    with pytest.raises(UserError, match="list of words"):
        TokenizerSettings(stop_words="stop.txt")
    with pytest.raises(UserError, match="exactly jieba's"):
        TokenizerSettings(raw=True, nouns_and_verbs=True)


def test_a_warm_run_imports_neither_jieba_nor_opencc():
    cut("飞机")
    script = (
        "import sys; from ldatransforms.text import rules, settings;"
        "rules.rules_of(settings.TokenizerSettings()); print({'jieba', 'opencc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
