"""Correct a result: merge, split, move, rename or hide, and list or undo.

Corrections are kept in DIR/edits.jsonl. They last through a feed's later steps, `run --overwrite` and a redo,
and may be made while a feed is running.
"""

import argparse
import json
from typing import Any

from pipelines.cli.terminal import say

_STORY = {"type": int, "metavar": "ID", "help": "a story's id"}
_ACTIONS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "merge": ("make these stories one", [_STORY | {"nargs": "+"}]),
    "split": (
        "make these sub-topics a story of their own",
        [{"type": int, "metavar": "SUBTOPIC_ID", "nargs": "+", "help": "a sub-topic's id"}],
    ),
    "move": (
        "move an article and its reprints to a story",
        [{"metavar": "ARTICLE_ID", "help": "the article's id or key"}, _STORY],
    ),
    "rename": ("give a story a name that stays", [_STORY, {"metavar": "NAME", "help": "its new name"}]),
    "hide": ("leave a story out of rankings and briefings; nothing is deleted", [_STORY]),
    "list": ("list the corrections", []),
    "undo": (
        "take a correction back",
        [{"type": int, "metavar": "N", "nargs": "?", "help": "its number in the list (default: the latest)"}],
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add DIR and a sub-command for each action."""
    parser.add_argument("folder", metavar="DIR", help="a result folder, local or s3://")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)
    for name, (about, operands) in _ACTIONS.items():
        action = actions.add_parser(name, help=about, description=about)
        for place, operand in enumerate(operands):
            action.add_argument(f"operand_{place}", **operand)
        action.add_argument("--json", action="store_true", help="print a line of JSON for each correction")


def main(args: argparse.Namespace) -> None:
    """Carry out the action, and print the corrections that it concerns."""
    from pipelines.editing import Editor

    operands = [value for name, value in sorted(vars(args).items()) if name.startswith("operand_")]
    if args.action in ("merge", "split"):
        (operands,) = operands
    done = getattr(Editor(args.folder), args.action)(*operands)
    for edit in done if args.action == "list" else [done]:
        if args.json:
            print(json.dumps(edit, ensure_ascii=False))
        else:
            where = f", now story {edit['story_id']}" if edit["state"] == "applied" else ""
            say(f"{edit['number']:>3}  {edit['action']} {edit['description']}  ({edit['state']}{where})")
    if not done and not args.json:
        say("No corrections yet.")
