"""The options that say how articles are cut into words."""

import argparse

from ldatransforms.errors import UserError
from ldatransforms.text.settings import TokenizerSettings


def add_text_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `tokenizer_settings` reads."""
    group = parser.add_argument_group("words")
    group.add_argument(
        "--user-dict",
        action="append",
        default=[],
        metavar="FILE",
        help="words to keep whole, as lines of 'word [frequency] [tag]'; may be repeated",
    )
    group.add_argument(
        "--stop-words",
        action="append",
        default=[],
        metavar="FILE",
        help="further words to drop, one to a line; may be repeated",
    )
    group.add_argument("--no-builtin-stop-words", action="store_true", help="drop only your own stop words")
    group.add_argument("--only-words", metavar="FILE", help="drop every word but these, one to a line")
    group.add_argument("--nouns-and-verbs", action="store_true", help="drop every other part of speech")


def tokenizer_settings(args: argparse.Namespace) -> TokenizerSettings:
    """The settings that `add_text_options` asked for, raw if the command has a `--raw` and it is set."""
    from ldatransforms.text.wordlists import read_stop_words, read_user_words

    only_words = tuple(read_stop_words(args.only_words)) if args.only_words else ()
    if args.only_words and not only_words:
        raise UserError(f"{args.only_words} has no words, so --only-words would drop everything.")
    return TokenizerSettings(
        only_words=only_words,
        user_words=tuple(entry for path in args.user_dict for entry in read_user_words(path)),
        stop_words=tuple(word for path in args.stop_words for word in read_stop_words(path)),
        nouns_and_verbs=args.nouns_and_verbs,
        raw=getattr(args, "raw", False),
        builtin_stop_words=not args.no_builtin_stop_words,
    )
