import pytest

from ldatransforms import find_stories
from tests.editing import story

BLAST = (
    "A blast at the port killed {} people on Monday, officials said. Rescue teams were searching the "
    "warehouse district for survivors through the night."
)
PAGE = {"id": "1", "url": "https://news.example/a/1.html"}


@pytest.mark.parametrize("hours", [("08", "09"), ("08", "08")])
@pytest.mark.parametrize("tolls", [(50, 5), (5, 50)])
def test_a_correction_names_the_story(tolls, hours):
    rows = [
        PAGE
        | {"title": f"Blast kills {n} at port", "text": BLAST.format(n), "published": f"2024-03-01 {hour}:00"}
        for n, hour in zip(tolls, hours, strict=True)
    ]
    found = find_stories(rows)
    assert found.articles["version_of"].to_pylist() == [None, found.articles["key"][0].as_py()]
    assert found.stories.select(["name", "size"]).to_pylist() == [{"name": rows[1]["title"], "size": 1}]


def test_a_page_crawled_all_day_is_one_article():
    title, text = story(0)
    rows = [
        PAGE | {"title": title, "text": f"{text}\nRead {n} times.", "published": "2024-03-01"}
        for n in range(24)
    ]
    found = find_stories(rows)
    assert (len(found.articles), found.stories["size"].to_pylist()) == (24, [1])
