"""Serve the page of a result on this machine: live, with full-text search and corrections."""

import argparse
import sys
import threading
from contextlib import suppress

_HIGHEST_PORT = 65535


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a result of `run` or `follow`, local or s3://")
    parser.add_argument(
        "--port", type=_port, default=0, metavar="N", help="on 127.0.0.1 (default: 0, which takes a free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--watchlist", metavar="FILE", help="the watchlist to show and edit (default: DIR/watchlist.txt)"
    )
    parser.add_argument(
        "--language", choices=("en", "zh"), help="of the labels (default: to suit the articles)"
    )


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to {_HIGHEST_PORT}, not {text!r}")
    return int(text)


def main(args: argparse.Namespace) -> None:
    import webbrowser

    from pipelines.server.live import LiveResult
    from pipelines.server.running import PageServer

    server = PageServer(LiveResult(args.folder, args.watchlist, args.language), args.port)
    # Ctrl-C is how a server is meant to end, so it is no error.
    with suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        print(
            "Anyone on this machine with that address can read and correct the result. Ctrl-C stops.",
            file=sys.stderr,
        )
        if not args.no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.opening_address], daemon=True).start()
        server.run()
