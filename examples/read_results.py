"""Read a result folder from Python.

newstopics run pipelines/sample/news.jsonl --out out
python examples/read_results.py out
"""

import sys

import pyarrow.compute as pc

from ldatransforms import open_results

results = open_results(sys.argv[1])

# The tables are Arrow. `.to_pandas()`, `polars.from_arrow` and DuckDB all take them.
stories = results.stories.filter(pc.field("merged_into").is_null() & ~pc.field("hidden"))
print(f"{len(results)} articles in {len(stories)} stories")
if not len(stories):
    sys.exit()

# How the largest story unfolded.
story = stories.sort_by([("size", "descending")]).to_pylist()[0]
print(f"\n{story['name']}")
subtopics = results.subtopics.filter((pc.field("story_id") == story["story_id"]) & (pc.field("size") > 0))
for subtopic in subtopics.sort_by("first_published").to_pylist():
    print(f"  {str(subtopic['first_published'])[:16]}  {subtopic['size']:>3}  {subtopic['name']}")

# Who reported it, reprints aside. Articles come with their current ids, even from a running feed.
articles = results.articles(["story_id", "source", "duplicate_of"])
originals = articles.filter((pc.field("story_id") == story["story_id"]) & pc.field("duplicate_of").is_null())
by_source = originals.group_by("source").aggregate([([], "count_all")]).sort_by([("count_all", "descending")])
print("\nOriginal reports by source")
for row in by_source.slice(0, 5).to_pylist():
    print(f"  {row['count_all']:>3}  {row['source']}")

# A briefing, as `newstopics show --since 3d --json` gives it.
if pc.count(stories["last_published"]).as_py():
    print("\nThe last three days")
    for story in results.briefing(since="3d", limit=5)["stories"]:
        print(f"  {story['status']:<10}  {story['articles']:>3}  {story['headline']}")
