"""report.html works out in JavaScript what the server works out in Python. They must agree."""

import random
import re
from datetime import timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from tests.pipelines.report.browsers import chromium
from tests.pipelines.report.comparing import Twins
from tests.pipelines.report.serving import serving
from tests.results.briefing import folders
from tests.results.briefing.folders import article, at, write_result

WORDS = re.findall("..", "山火救援调查高考延期大桥贸易谈判暴雨预警铁路开通疫苗试验")
# New York's clocks went forward on 8 March 2020, which is day -23.
FIRST_DAY, DAYS = -29, 14


def random_news(draw):
    """Stories of every size and length, with reprints, versions, and missing and wrong dates."""
    rows = []
    for story in range(1, 70):
        start, length = FIRST_DAY + draw.uniform(0, DAYS), draw.choice([0.2, 1, 8])
        words = draw.sample(WORDS, 6)
        for n in range(60 if story == 1 else int(draw.paretovariate(0.9)) % 25):
            time = at(min(start + draw.uniform(0, length), FIRST_DAY + DAYS), 0).replace(microsecond=0)
            keywords = draw.sample(words, draw.randint(0, 5))
            headline = "新增" * (story == 2) + " ".join(
                [*keywords, draw.choice(["宣布", "为何？", f"第{n}"])]
            )
            row = article(story, time, headline, keywords=keywords, key=f"key{len(rows)}")
            row |= {
                "subtopic_id": 10 * story + draw.randrange(3),
                "source": draw.choice(["晚报", "日报", "快报", None]),
                "channel": draw.choice(["国内", "财经", None]),
                "text": draw.choice(["", "", "瑞幸咖啡宣布了。瑞幸说。", "别的事。" * 60 + "也有瑞幸。"]),
            }
            if n and draw.random() < 0.3:
                earlier = draw.choice(rows[-n:])
                row |= {"duplicate_of": earlier.get("duplicate_of") or earlier["key"]}
                if draw.random() < 0.4:
                    row |= {"version_of": earlier.get("version_of") or earlier["key"]}
                    row |= {"subtopic_id": earlier["subtopic_id"]}
            if draw.random() < 0.02:
                row["published"] = draw.choice([None, time - timedelta(days=200)])
            rows.append(row)
    return [*rows, article(None, at(FIRST_DAY + 3), "……", keywords=[], topic_mixture=None)]


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


@pytest.mark.parametrize("seed, zone", [(0, "Asia/Shanghai"), (1, "America/New_York")])
def test_the_offline_page_gives_the_servers_answers(browser, newstopics, tmp_path, monkeypatch, seed, zone):
    time = pa.timestamp("us", str(ZoneInfo(zone)))
    place = folders.SCHEMA.get_field_index("published")
    monkeypatch.setattr(folders, "SCHEMA", folders.SCHEMA.set(place, pa.field("published", time)))
    draw = random.Random(seed)
    rows = random_news(draw)
    columns = {"related": {n: draw.sample(range(1, 70), 3) for n in range(1, 40)}}
    columns |= {"hidden": {3: True}, "renamed": {4: True, 5: True}}
    folder = write_result(tmp_path / "out", rows, summarised=len(rows) - 20, story_columns=columns).folder
    (tmp_path / "out" / "watchlist.txt").write_text("瑞幸\n没有的名字", "utf-8")
    newstopics("report", folder, "--out", tmp_path / "report.html")

    def day(number):
        return f"{at(FIRST_DAY + number):%Y-%m-%d}"

    periods = [{"period": name} for name in ("day", "week", "all")]
    periods += [{"since": day(3)}, {"as_of": day(6)}]
    periods += [{"since": day(n), "as_of": day(n + draw.choice([0, 0, 1, 3]))} for n in range(0, DAYS, 2)]
    filters = [{"source": "晚报"}, {"topic": 1}, {"client": "瑞幸"}]
    marks = set()
    with serving(folder) as server:
        twins = Twins(browser.open((tmp_path / "report.html").as_uri()), server.address)
        for period in periods:
            for asked in (period, period | draw.choice(filters)):
                ranking = {
                    "order": draw.choice(["top", "top", "latest", "rising"]),
                    "limit": 99,
                    "bulletins": 9,
                }
                front = twins.compare("stories", **asked, **ranking)
                marks |= {story["status"] for story in front["stories"]} | {"rising" for _ in front["rising"]}
                twins.compare("story", **asked, story=draw.randint(1, 9))
            twins.compare("story", **period, story=1, at=draw.choice(rows[:80])["key"])
            twins.compare(
                "stories", **period, order="top", bulletins=10, sections=draw.choice(["channel", "topic"])
            )
            twins.compare("clients", **period)
            twins.compare("counts", **period, source="日报", by=draw.choice(["day", "week", "month", None]))
            twins.compare("articles", **period, client="瑞幸", limit=20)
    assert marks == {None, "new", "continuing", "revived", "rising"}
