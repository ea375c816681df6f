from ldatransforms import find_stories
from tests.news import read_records

ENDINGS = [
    "救援力量赶赴震区",
    "消防队伍抵达震中",
    "多支救援队连夜进入",
    "道路正在抢通",
    "群众得到安置",
    "电力逐步恢复",
]
NEEDS = ["道路", "桥梁", "帐篷", "医疗", "通信", "电力", "学校", "物资", "滑坡", "食品", "药品", "饮水"]


def test_a_days_headline_has_no_figure_that_its_other_headlines_lack(sample_path):
    records = [
        {
            "title": f"云杉县6.8级地震 {ENDINGS[at % 6]}" + "（续）" * (at // 6),
            "text": f"云杉县地震，{need}方面，{NEEDS[at - 3]}和{NEEDS[at - 5]}要紧，云杉震区{need}工作继续。",
            "published": f"2022-09-0{5 + at // 6 * 2} 1{at % 6}:00",
        }
        for at, need in enumerate(NEEDS)
    ]
    slip = {
        "title": "云杉县发生3.6级地震 救援力量抵达震区",
        "text": "云杉县地震，云杉震区救援继续，云杉地震救援。",
    }
    found = find_stories([*records, slip | {"published": "2022-09-07 12:30"}, *read_records(sample_path)])
    (story,) = found.briefing(since="1d", as_of="2022-09-07")["stories"]
    assert story["articles"] == 7
    assert "6.8级" in story["headline"]
