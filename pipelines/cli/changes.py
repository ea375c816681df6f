"""Print what a feed's steps and the corrections changed, in order, as lines of JSON.

To go on later, give the last line's `position` plus one as --from.
"""

import argparse
import json
import sys
import time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add DIR, --from and --follow."""
    parser.add_argument("folder", metavar="DIR", help="a result folder, local or s3://")
    parser.add_argument(
        "--from", dest="position", type=int, metavar="N", help="start at this position (default: the first)"
    )
    parser.add_argument("--follow", action="store_true", help="keep printing changes as they are committed")


def main(args: argparse.Namespace) -> None:
    """Print the changes."""
    from ldatransforms.results import open_results
    from ldatransforms.store.files import seconds_between_looks
    from ldatransforms.store.manifest import manifest_numbers

    position = args.position
    while True:
        results = open_results(args.folder)
        for change in results.changes(position):
            print(json.dumps(change | {"time": change["time"].isoformat()}, ensure_ascii=False))
        sys.stdout.flush()
        if not args.follow:
            return
        position = results.position
        while manifest_numbers(results.folder)[-1:] == [results.snapshot.manifest.number]:
            time.sleep(seconds_between_looks(results.folder))
