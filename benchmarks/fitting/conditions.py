"""The corpora that the story rule is fitted on: each labelled set under many conditions.

A rule fitted on the sets as they are learns which set it is in, such as "dated means large stories". So each
is also used without its dates or bodies, thinned, cut to a few events or one, and mixed with others.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.generated import generate
from benchmarks.labelled import Records, load_records, without

# Sets of one source are left out of a fit together.
FAMILIES = {
    "dtels": ("stories_dtels",),
    "eventmonitor": ("stories_eventmonitor",),
    "googlenews": ("stories_googlenews",),
    "chinanews": ("feed_chinanews",),
    "ecbplus": ("stories_ecbplus",),
    "allsides": ("stories_allsides", "stories_allsides_dated"),
    "epimine": ("stories_epimine",),
    "uci": ("stories_uci",),
    "gnews": ("stream_gnews",),
}
_MOST_ARTICLES = 3500  # of a set under a changed condition


class Condition(NamedTuple):
    """One corpus to fit on.

    Attributes:
        families: Those whose labels it uses. With none, it has no labels: see `_of_themes`.
        slices: The number of slices to merge it in, so that the rule also meets an archive's old stories.
        topics: Too few topics, such as a feed's first model has, or None for the default number.
    """

    name: str
    families: tuple[str, ...]
    records: Records
    slices: int = 1
    topics: int | None = None


def conditions(data: Path) -> Iterator[Condition]:
    """Every condition, the same each time."""
    sets = {}
    for family, names in FAMILIES.items():
        for name in names:
            sets[name] = records = load_records(data, name)
            make = _of_stream if family == "gnews" else _of_portal if family == "chinanews" else _of_events
            for label, chosen, slices in make(records, random.Random(name)):
                yield Condition(f"{name}/{label}", (family,), chosen, slices)
    yield from _mixtures(sets, random.Random(0))
    yield from _with_few_topics(sets, random.Random(0))
    yield from _of_themes(data, random.Random(0))
    yield from _of_keywords(sets, random.Random(0))
    yield from _in_one_week(data, random.Random(0))
    yield from _as_they_arrive(sets, random.Random(0))
    yield from _handfuls(sets, random.Random(0))
    yield from _generated(random.Random(0))


def _of_events(records: Records, lots: random.Random) -> Iterator[tuple[str, Records, int]]:
    if len({row.get("published") for row in records}) > 1 and len(_stories(records)[0]) <= 3:
        records = _jittered(records, lots)  # a story's reports share one date there, as real ones do not
    yield "whole", _some_stories(records, 7000, lots), 1
    some = _some_stories(records, _MOST_ARTICLES, lots)
    for label, changed in _stripped(some):
        yield label, changed, lots.choice([1, 1, 3])
    for label, changed in [("whole", records), *_stripped(records)]:
        yield f"thinned, {label}", _some_stories(_thinned(changed, lots), _MOST_ARTICLES // 2, lots), 1
        yield f"few, {label}", _some_stories(changed, lots.choice([150, 400, 800]), lots), lots.choice([1, 2])
        yield f"tiny, {label}", _some_stories(_thinned(changed, lots), lots.choice([8, 20, 60]), lots), 1
    largest = [story for story in _stories(records) if len(story) >= 12 and not story[0]["aside"]][:12]
    for number, story in enumerate(lots.sample(largest, min(len(largest), 5))):
        yield f"one event {number}", lots.choice([story, story, *(each for _, each in _stripped(story))]), 1


def _of_portal(records: Records, lots: random.Random) -> Iterator[tuple[str, Records, int]]:
    labelled = [row for row in records if row["label"]]
    for label, changed in [("whole", records), *_stripped(records)]:
        yield label, changed, 1
    yield "in slices", records, 4
    for label, changed in [("whole", labelled), *_stripped(labelled)]:
        yield f"few, {label}", _some_stories(changed, 400, lots), 1
        yield f"tiny, {label}", _some_stories(changed, lots.choice([8, 20, 60]), lots), 1


def _of_stream(records: Records, lots: random.Random) -> Iterator[tuple[str, Records, int]]:
    records = [row for row in records if not row["aside"]]

    def stretch(length: int) -> Records:
        start = lots.randrange(len(records) - length)
        return records[start : start + length]

    for _ in range(2):
        yield "archive", stretch(32_000), 4
    for number in range(2):
        yield f"week {number}", stretch(4000), 1
        yield f"day {number}", stretch(500), 1
        yield f"thinned {number}", _thinned(stretch(4000), lots), 1
    yield "undated week", without(stretch(3000), "published"), 1
    for number, size in enumerate([4, 6, 10, 20, 40, 80]):
        yield f"tiny {number}", lots.sample(stretch(60 * size), size), 1


def _mixtures(sets: dict[str, Records], lots: random.Random) -> Iterator[Condition]:
    """Large stories among small ones, and sets with and without dates or bodies together."""
    sets = sets | {"stream_gnews": [row for row in sets["stream_gnews"] if not row["aside"]][50_000:52_000]}
    pairs = [
        ("stories_eventmonitor", "feed_chinanews"),
        ("stories_dtels", "stream_gnews"),
        ("stories_eventmonitor", "stories_dtels"),
        ("stories_epimine", "stories_allsides"),
        ("stories_ecbplus", "stories_googlenews"),
        ("stories_uci", "stories_allsides"),
    ]
    for names in pairs:
        records = [row for name in names for row in _some_stories(sets[name], 1200, lots)]
        families = tuple(family for family, members in FAMILIES.items() if set(members) & set(names))
        yield Condition(" + ".join(names), families, records)


def _with_few_topics(sets: dict[str, Records], lots: random.Random) -> Iterator[Condition]:
    for family, (name, *_) in FAMILIES.items():
        for articles, topics in (1500, lots.choice([4, 8])), (400, lots.choice([1, 2, 3])):
            records = (
                sets[name][80_000:82_000]
                if family == "gnews"
                else [row for row in sets[name] if row["label"]]
            )
            yield Condition(
                f"{name}/{topics} topics", (family,), _some_stories(records, articles, lots), 1, topics
            )


def _of_themes(data: Path, lots: random.Random) -> Iterator[Condition]:
    """News with many themes and few large stories: channels of portals, and a slow daily bulletin."""
    for name in "classes_qq", "classes_thucnews", "classes_reuters", "headlines_thucnews":
        records = load_records(data, name)
        channel = _stories(records)[0]
        yield Condition(f"{name}/channels", (), lots.sample(records, min(len(records), 2500)))
        if name != "classes_reuters":  # whose largest channel is earnings tables, which TF-IDF lumps together
            yield Condition(f"{name}/one channel", (), lots.sample(channel, min(len(channel), 800)))
        if records[0]["text"]:
            leads = [row | {"text": row["text"][:250]} for row in lots.sample(records, 1900)]
            yield Condition(f"{name}/leads", (), leads)
    bulletins = load_records(data, "feed_xinwenlianbo")
    yield Condition("feed_xinwenlianbo/months", (), bulletins[:4000], 2)
    yield Condition("feed_xinwenlianbo/weeks", (), bulletins[4000:4600])


def _of_keywords(sets: dict[str, Records], lots: random.Random) -> Iterator[Condition]:
    """What a crawl for a keyword finds: stories that share a person, a place or a kind of event."""
    for family, (name, *_) in FAMILIES.items():
        commonest = _by_keyword(sets[name])[:40]
        for stories in [commonest[0], *lots.sample(commonest[1:], 7 if family in ("gnews", "dtels") else 2)]:
            records = [row for story in stories for row in story]
            if family == "gnews" and lots.random() < 0.5:
                records = [row for story in stories for row in story[: lots.randint(1, 5)]]
            records = lots.choice([records, *(each for _, each in _stripped(records))])
            yield Condition(f"{name}/keyword", (family,), _some_stories(records, 2000, lots))


def _in_one_week(data: Path, lots: random.Random) -> Iterator[Condition]:
    """Sets squeezed into a few days, as on a busy site, where coming out together proves little."""

    def squeezed(records: Records, days: int) -> Records:
        start, step = datetime(2024, 1, 1), timedelta(days) / len(records)
        return [
            row | {"published": (start + step * at).isoformat(timespec="minutes")}
            for at, row in enumerate(records)
        ]

    bulletins, channels = load_records(data, "feed_xinwenlianbo"), load_records(data, "classes_qq")
    about_a_theme = [row for row in bulletins[:12_000] if "俄" in row["title"] or "发展" in row["title"]]
    for name, records in (
        ("feed_xinwenlianbo", bulletins[5000:7500]),
        ("feed_xinwenlianbo, two themes", about_a_theme[:1500]),
        ("classes_qq", lots.sample(channels, 2500)),
        ("classes_qq, one channel", lots.sample(_stories(channels)[1], 700)),
        (
            "classes_reuters",
            lots.sample(
                [row for story in _stories(load_records(data, "classes_reuters"))[2:] for row in story], 1500
            ),
        ),
    ):
        yield Condition(f"{name}/one week", (), squeezed(records, lots.choice([2, 6])))
    for family in "dtels", "epimine":
        records = _thinned(load_records(data, FAMILIES[family][0]), lots)
        records.sort(key=lambda row: row["published"])
        yield Condition(f"{family}/one week", (family,), squeezed(records, 6))


def _as_they_arrive(sets: dict[str, Records], lots: random.Random) -> Iterator[Condition]:
    """A few articles at a time, as a feed's pass meets them: an event's first report has no partner yet."""
    for family, (name, *_) in FAMILIES.items():
        records = (
            sets[name][120_000:121_000] if family == "gnews" else [row for row in sets[name] if row["label"]]
        )
        records = _some_stories(lots.sample(records, min(len(records), 1500)), 400, lots)
        yield Condition(
            f"{name}/as they arrive", (family,), records, len(records) // 2, lots.choice([None, 4])
        )


def _handfuls(sets: dict[str, Records], lots: random.Random) -> Iterator[Condition]:
    """A few articles that share a keyword, and are mostly of different stories."""
    for family, (name, *_) in FAMILIES.items():
        groups = [stories for stories in _by_keyword(sets[name][:20_000])[:300] if len(stories) >= 3]
        for stories in lots.sample(groups, min(len(groups), 40 if family in ("gnews", "allsides") else 10)):
            chosen = [*lots.sample(stories, 3), *lots.choice(groups)[:1]]
            records = [
                row
                for story in chosen
                for row in lots.sample(story, min(len(story), lots.choice([1, 1, 1, 3])))
            ]
            records = list({row["id"]: row for row in records}.values())
            records = lots.choice([records, *(each for _, each in _stripped(records) if each)])
            if lots.random() < 0.6:
                records = [row | {"published": "2024-01-01"} for row in records]
            yield Condition(f"{name}/handful", (family,), records)


def _generated(lots: random.Random) -> Iterator[Condition]:
    """Large stories of one theme that break on the same days, which the real sets have few of."""
    for seed, (articles, body_words) in enumerate([(6000, 120), (2500, 60), (2500, 36), (600, 120)], 100):
        records = [
            row | {"aside": False} for day in generate(articles, body_words, seed) for row in day.to_pylist()
        ]
        records = without(records, "published") if seed % 2 else records
        yield Condition(f"generated/{seed}", ("generated",), records, lots.choice([1, 2]))


def _by_keyword(records: Records) -> list[list[Records]]:
    """For each word or pair of Chinese characters, commonest first, the stories that open with it."""
    found = defaultdict(list)
    for story in _stories([row for row in records if row["label"] and not row["aside"]]):
        opening = f"{story[0]['title']} {story[0]['text'][:60]}"
        for keyword in dict.fromkeys(re.findall(r"(?=([一-鿿]{2}|\b[A-Za-z]{5,}))", opening)):
            found[keyword].append(story)
    return sorted(found.values(), key=len, reverse=True)


def _stripped(records: Records) -> Iterator[tuple[str, Records]]:
    """The records without each of the fields that they have and can spare."""
    if any(row.get("published") for row in records):
        yield "undated", without(records, "published")
    if any(row["title"] and row["text"] for row in records):
        yield "titles", [row for row in without(records, "text") if row["title"]]
    elif any(row["text"] for row in records):
        yield "leads", [row | {"text": row["text"][:300]} for row in records]


def _stories(records: Records) -> list[Records]:
    """The records of each label, largest first."""
    stories = defaultdict(list)
    for row in records:
        stories[row["label"] or row["id"]].append(row)
    return sorted(stories.values(), key=len, reverse=True)


def _some_stories(records: Records, articles: int, lots: random.Random) -> Records:
    """Whole stories, drawn until there are about this many articles."""
    stories, chosen = _stories(records), []
    lots.shuffle(stories)
    while stories and len(chosen) < articles:
        chosen += stories.pop()
    return chosen


def _thinned(records: Records, lots: random.Random) -> Records:
    """Most stories cut to one to five reports, and a few left large, as in one outlet's feed."""
    sizes = ((story, int(lots.paretovariate(0.8))) for story in _stories(records))
    return [row for story, size in sizes for row in lots.sample(story, min(len(story), size))]


def _jittered(records: Records, lots: random.Random) -> Records:
    def later(day: str) -> str:
        return (datetime.fromisoformat(day) + timedelta(lots.expovariate(2))).isoformat(timespec="minutes")

    return [row | {"published": later(row["published"])} for row in records]
