import random

import pyarrow as pa
import pytest

from ldatransforms.naming import groups, summaries
from ldatransforms.naming.style import headline_merit
from ldatransforms.naming.summaries import summarize
from ldatransforms.store.tables import MERGES_SCHEMA, stories_schema, subtopics_schema
from tests.editing import at

TIME = pa.timestamp("us", "UTC")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("key", "source", "url", "headline", "duplicate_of", "version_of")),
        *(("published", TIME), ("keywords", pa.list_(pa.string()))),
        *(("story_id", pa.int64()), ("subtopic_id", pa.int64())),
    ]
)


FIRMS = [f"{start}{end}" for start in ("REED", "HERON", "PINE", "TIDE") for end in "AEIOUY"]


def summarized(*args, **options):
    return tuple(table.to_pylist() for table in tables_of(*args, **options))


def tables_of(rows, merges=(), part_size=1000, **options):
    usual = {"story_id": 1, "subtopic_id": 1, "keywords": []}
    filled = [usual | {"key": f"k{n}", "published": at(n)} | row for n, row in enumerate(rows)]
    table = pa.Table.from_pylist(filled, SCHEMA)
    starts = range(0, len(rows) + 1, part_size)
    merged = pa.Table.from_pylist(
        [dict(zip(MERGES_SCHEMA.names, row, strict=True)) for row in merges], MERGES_SCHEMA
    )
    stories, subtopics = summarize(
        lambda: (table.slice(start, part_size) for start in starts), merged, **options
    )
    assert (stories.schema, subtopics.schema) == (stories_schema(TIME), subtopics_schema(TIME))
    return stories, subtopics


def only_story(headlines, hours_apart=1):
    times = [at(None if hours_apart is None else hours_apart * n) for n in range(len(headlines))]
    return summarized([{"headline": h, "published": t} for h, t in zip(headlines, times, strict=True)])[0][0]


def random_rows(seed):
    rng = random.Random(seed)
    rows = []
    for n in range(700):
        subtopic = rng.choice([None, *[3] * 20, *range(12)])
        rows.append(
            {
                "key": f"k{n}",
                "headline": f"headline {rng.randrange(300)}",
                "keywords": rng.sample(["bridge", "ship", "fog", "ferry"], 2),
                "story_id": None if subtopic is None else subtopic // 3,
                "subtopic_id": subtopic,
                "published": at(rng.choice([None, n - 700, n]) if subtopic != 11 else None),
                "source": rng.choice([None, "", "甲", "乙", f"丙{n % 9}"]),
                "duplicate_of": rng.choice([None, None, "k0"]),
            }
        )
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_parts_groups_spilling_and_threads_change_nothing(seed, monkeypatch, tmp_path):
    rows = random_rows(seed)
    expected = summarized(rows, threads=1)
    monkeypatch.setattr(groups, "GROUP_ROWS", 40)
    monkeypatch.setattr(summaries, "HELD_ROWS", 150)
    assert summarized(rows, part_size=37, threads=3, scratch=str(tmp_path)) == expected
    assert any(tmp_path.iterdir())


def test_changed_stories_alone_give_the_tables_of_a_full_rebuild():
    rows = random_rows(0)
    previous = tables_of(rows[:600], [("story", 9, 0)])
    moved = {"story_id": 2, "subtopic_id": 6}
    rows = [row | moved if row["subtopic_id"] in (9, 10, 11) else row for row in rows[:600]]
    rows.append({"key": "new", "headline": "headline", "published": at(0), "story_id": 7, "subtopic_id": 20})
    merges = [("story", 9, 0), ("story", 3, 2), *(("subtopic", merged, 6) for merged in (9, 10, 11))]
    some = [row for row in rows if row["story_id"] in (2, 7)]
    expected = summarized(rows, merges)
    assert summarized(some, merges, changed=[2, 7], previous=previous) == expected
    assert summarized([], merges, changed=[], previous=tables_of(rows, merges)) == expected


def test_an_article_counts_once_and_its_newest_version_names_it():
    later = {"duplicate_of": "k0", "version_of": "k0"}
    rows = [{"headline": "Blast kills 50 at port"}, *[later | {"headline": "Blast kills 50 at port"}] * 22]
    rows.append(later | {"headline": "Blast kills 5 at port"})
    rows += [{"headline": "Blast", "duplicate_of": "k0", "version_of": first} for first in (None, "k24")]
    for (cluster,) in summarized(rows):
        assert (cluster["size"], cluster["reprints"], cluster["representative_key"]) == (2, 1, "k23")
        assert cluster["name"] == cluster["latest_headline"] == "Blast kills 5 at port"
        assert cluster["first_published"] == at(0)


def test_a_wrong_date_opens_neither_its_story_nor_its_subtopic():
    rows = [{"subtopic_id": 1, "published": at(hours)} for hours in (18, 21, 24, 30)]
    rows += [{"subtopic_id": 2, "published": at(hours)} for hours in (0, 5500, 5501, 5530)]
    (story,), subtopics = summarized(rows)
    assert [cluster["first_published"] for cluster in (story, *subtopics)] == [at(18), at(18), at(5500)]


@pytest.mark.parametrize(
    ("form", "usual", "lone"),
    [
        ("望潮县发生{}级地震", "6.8", "3.6"),
        ("{}外交部就议长访问群岛发表声明", "中国", "白俄罗斯"),
        ("Storm closes the port of {} for days", "Eastmere", "Westfold"),
    ],
)
def test_a_name_has_no_figure_or_name_that_the_other_headlines_lack(form, usual, lone):
    endings = [" 多方关注", " 现场画面", " 专家分析", " 最新进展", " 居民讲述"]
    if form.isascii():
        endings = [", police say", ", ferries idle", ", mayor warns", ", trade hit", ", crews wait"]
    headlines = [form.format(usual) + ending for ending in endings * 3]
    assert usual in only_story([form.format(lone), *headlines])["name"]


@pytest.mark.parametrize("seed", range(4))
def test_counts_equal_a_plain_count(seed):
    rows = random_rows(seed)
    found = summarized(rows)
    for column, clusters in zip(("story_id", "subtopic_id"), found, strict=True):
        assert [cluster[column] for cluster in clusters] == sorted({row[column] for row in rows} - {None})
        for cluster in clusters:
            inside = [row for row in rows if row[column] == cluster[column]]
            own = {row["key"]: row for row in inside if not row["duplicate_of"]}
            times = [row["published"] for row in inside if row["published"]]
            assert (cluster["size"], cluster["reprints"]) == (len(inside), len(inside) - len(own))
            assert cluster["sources"] == len({row["source"] for row in inside} - {None, ""})
            assert cluster["first_published"] == min(times, default=None)
            assert cluster["last_published"] == max(times, default=None)
            assert cluster["story_id"] == inside[0]["story_id"]
            assert cluster["name"] == own[cluster["representative_key"]]["headline"]
            dated = sorted((row["published"], row["headline"]) for row in own.values() if row["published"])
            assert cluster["latest_headline"] == (dated[-1][1] if dated else cluster["name"])


def test_no_articles_or_none_clustered():
    assert summarized([]) == summarized([{"story_id": None, "subtopic_id": None}]) == ([], [])


def test_a_site_counts_as_the_source_where_none_is_given():
    urls = [
        "https://www.a.example.com/1",
        "http://A.example.com:80/2",
        "https://b.example.com",
        "nonsense",
        None,
    ]
    assert summarized([{"url": url} for url in urls])[0][0]["sources"] == 2


def test_a_story_of_reprints_alone_has_a_name():
    assert summarized([{"headline": "大桥通车", "duplicate_of": "gone"}])[0][0]["name"] == "大桥通车"


def test_a_merged_id_can_be_followed():
    row = {"headline": "大桥通车", "story_id": 5, "subtopic_id": 8}
    stories, subtopics = summarized([row], [("story", 2, 5), ("subtopic", 9, 8)])
    assert [(s["story_id"], s["size"], s["merged_into"]) for s in stories] == [(2, 0, 5), (5, 1, None)]
    assert [(s["subtopic_id"], s["story_id"], s["merged_into"]) for s in subtopics] == [
        (8, 5, None),
        (9, 5, 8),
    ]


@pytest.mark.parametrize(
    "headlines",
    [
        [
            "评论：货船撞上云溪大桥桥墩的启示",
            "货船为何撞上云溪大桥桥墩？",
            "惊呆！货船竟撞上云溪大桥桥墩",
            "云溪大桥",
            "货船撞上云溪大桥桥墩 两名船员落水",
            "青岚市宣布举办秋季菊花展览会",
        ],
        [
            "Opinion: cargo ship crash shows our bridge is unsafe",
            "Why did a cargo ship hit the bridge in fog?",
            "Cargo ship hit the bridge in fog: what you need to know",
            "Bridge",
            "Cargo ship hits bridge in fog, two crew missing",
            "Autumn flower show opens in the city gardens",
        ],
    ],
)
def test_a_typical_report_names_the_story(headlines):
    assert only_story(headlines)["name"] == only_story(headlines, None)["name"] == headlines[4]


def test_keywords_tell_siblings_apart_and_do_not_nest():
    rescue = {"subtopic_id": 1, "keywords": ["云溪大桥", "大桥", "搜救", "船员"]}
    detour = {"subtopic_id": 2, "keywords": ["云溪大桥", "绕行", "隧道"]}
    stray = {"subtopic_id": 2, "keywords": ["菊花"]}
    stories, subtopics = summarized([rescue] * 5 + [detour] * 5 + [stray])
    assert stories[0]["keywords"][0] == "云溪大桥"
    assert not {"大桥", "菊花"} & {*stories[0]["keywords"]}
    assert {"搜救", "船员"} < {*subtopics[0]["keywords"][:3]}
    assert subtopics[1]["keywords"][:2] == ["绕行", "隧道"]


@pytest.mark.parametrize(
    ("headlines", "hours_apart", "recurring"),
    [
        (["北湾流感病例增至940例", "北湾流感病例增至1047例"], 24, True),
        (
            ["北湾新增流感病例3例", "松涛报告2例新增病例", "望潮无新增流感病例", "雁回累计确诊流感30例"],
            1,
            True,
        ),
        (["澄湖水位12.1米", "澄湖水位12.4米", "澄湖水位11.9米"], 24, True),
        (["澄湖水位12.1米", "澄湖水位12.4米", "澄湖水位11.9米"], None, True),
        (["今日天气"] * 3, 24, True),
        (["北灣流感累計940例", "北灣流感累計1047例"], 24, True),
        (["第1届龙舟赛开幕", "第2届龙舟赛开幕", "第3届龙舟赛开幕"], 24 * 365, False),
        (["北湾新增流感病例3例", "北湾新增流感病例8例", "北湾拒绝违反隔离者入境"], 24, False),
        (["踩踏事故死亡人数升至15人", "踩踏事故死亡人数升至17人"], 24, False),
        ([f"{firm} CORP 4TH QTR NET" for firm in FIRMS], 6, True),
        ([f"{firm} CORP 4TH QTR NET" for firm in FIRMS], None, True),
        ([f"{chr(0x6797 + n)}禾股份发布年度业绩快报" for n in range(24)], 6, True),
        ([f"{chr(0x6797 + n)}禾同志逝世" for n in range(24)], 24 * 40, True),
        ([f"{a} and {b} join harbour parade" for a in FIRMS[:5] for b in FIRMS[:5]], 6, False),
        ([f"市长会见{chr(0x6797 + n)}{chr(0x7000 + n)}市代表团" for n in range(12)], 24 * 15, True),
        ([f"市长会见{chr(0x6797 + n)}{chr(0x7000 + n)}市代表团" for n in range(12)], 5, False),
        ([f"{chr(0x6797 + n)}山县气象台发布雷电黄色预警信号" for n in range(35)], 24, True),
        ([f"群岛运动会{chr(0x6797 + n)}山队获得金牌" for n in range(14)], 24, False),
        (["北湾流感确诊超3万", "松涛流感确诊病例逾900例", "望潮感染者达12人"], 24, True),
        (["Reed index closes up 1.2%", "Reed index closes down 0.4% on storm fears"], 24, True),
        (["山火已致3人遇难", "山火已致9人遇难", "山火遇难人数增至19人", "山火已致20人遇难"], 24, False),
        (["Storm kills 3", "Storm kills 9", "Storm kills 12"], 24, False),
        (["青岚发行新增债券30亿元", "青岚今年新增债券发行过半 累计52.5亿元"], 24, False),
        (["云溪大桥恢复通车"] * 3, 1, False),
        (["青岚新增2条轮渡航线", "青岚市轮渡航线新增2条"], 1, False),
        (
            [
                "山火过火面积增至80公顷",
                "山火过火面积增至200公顷",
                "直升机赴望潮灭火",
                "明火扑灭",
                "山火原因查明",
            ],
            24,
            False,
        ),
    ],
)
def test_recurring(headlines, hours_apart, recurring):
    assert only_story(headlines, hours_apart)["recurring"] is recurring


def counts_and_reports(counts, subjects):
    rows = [{"headline": f"北湾新增带菌者{n + 1}例", "keywords": ["带菌者"]} for n in range(counts)]
    rows += [{"headline": f"卫生局公布{subject}管理办法", "keywords": [subject]} for subject in subjects]
    return summarized(rows)[0][0]


def test_reports_on_one_subject_are_news_among_any_counts_and_name_the_story():
    story = counts_and_reports(12, ["带菌者"] * 8)
    assert (story["recurring"], story["name"]) == (False, "卫生局公布带菌者管理办法")


@pytest.mark.parametrize(
    ("counts", "subjects"),
    [(6, ["口罩", "学校", "轮渡", "疫苗", "医院", "市场", "码头", "影院"]), (40, ["带菌者"] * 8)],
)
def test_stray_or_few_reports_leave_a_series_named_by_an_issue(counts, subjects):
    story = counts_and_reports(counts, subjects)
    assert story["recurring"]
    assert "新增" in story["name"]


@pytest.mark.parametrize(
    "form",
    [
        *("【江评线】{}", "江潮评｜{}", "社論：{}", "{}（港口论坛）", "{} 更要查隐患", "让{}"),
        *("{}（附名单", '"通告“{}"全文“', "{}像极当年", "{} 损失到底多大", "{} 新增班车3班"),
    ],
)
def test_a_plain_report_has_far_more_merit(form):
    report = "云溪大桥宣布完成加固恢复通车"
    plain, other = headline_merit(pa.array([report, form.format(report)]))
    assert other <= 0.7 * plain


def test_a_word_that_starts_like_a_teaser_is_none():
    assert (
        len(set(headline_merit(pa.array(["太湖大桥宣布完成加固恢复通车", "云溪大桥宣布完成加固恢复通车"]))))
        == 1
    )
