"""List the articles nearest to an article or a text, or print a story's distance matrix.

Distance is the Jensen-Shannon divergence of topic mixtures in bits: 0 for equal ones, 1 for disjoint ones.
"""

import argparse
import sys
from typing import TYPE_CHECKING

from ldatransforms.errors import UserError
from pipelines.cli.terminal import say, say_json

if TYPE_CHECKING:
    from ldatransforms.results import Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `newstopics nearest`."""
    parser.add_argument("folder", metavar="DIR", help="a result folder")
    parser.add_argument("article", nargs="?", metavar="ID", help="an article's id or key")
    parser.add_argument("--text", help="a new text instead, or - to read it from standard input")
    parser.add_argument("--story", type=int, metavar="ID", help="print this story's matrix as CSV instead")
    parser.add_argument("-n", "--count", type=int, default=10, metavar="N", help="how many (default: 10)")
    parser.add_argument("--reprints", action="store_true", help="include reprints")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each article")


def main(args: argparse.Namespace) -> None:
    """Print the nearest articles, or a story's matrix."""
    if [args.article, args.text, args.story].count(None) != 2:
        raise UserError("Give one of: an article's id or key, --text TEXT, or --story ID.")
    from ldatransforms.clustering.nearest import nearest_articles
    from ldatransforms.results import open_results

    results = open_results(args.folder)
    if args.story is not None:
        _print_matrix(results, args)
        return
    text = sys.stdin.read() if args.text == "-" else args.text
    found = nearest_articles(results, args.article, text=text, count=args.count, reprints=args.reprints)
    id_width = max(map(len, ["id", *found["id"].to_pylist()]))
    if not args.json:
        say(f"distance  {'story':>6}  {'published':<10}  {'id':<{id_width}}  headline")
    for row in found.to_pylist():
        if args.json:
            say_json(row | {"distance": round(row["distance"], 6)})
        else:
            day = f"{row['published']:%Y-%m-%d}" if row["published"] else ""
            story = "" if row["story_id"] is None else row["story_id"]
            say(f"{row['distance']:8.4f}  {story:>6}  {day:<10}  {row['id']:<{id_width}}  {row['headline']}")


def _print_matrix(results: "Results", args: argparse.Namespace) -> None:
    from ldatransforms.clustering.divergence import js_to_many
    from ldatransforms.clustering.nearest import story_mixtures

    articles, mixtures = story_mixtures(results, args.story, reprints=args.reprints)
    # Keys label the matrix: ids need not be unique, and a spreadsheet could take one for a formula.
    if not args.json:
        print(",".join(["key", *articles["key"].to_pylist()]))
    for row, mixture in zip(articles.to_pylist(), mixtures, strict=True):
        distances = js_to_many(mixture, mixtures).astype(float).round(6).tolist()
        if args.json:
            say_json(row | {"distances": distances})
        else:
            print(",".join([row["key"], *map(str, distances)]))
