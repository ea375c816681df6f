"""What the feed's tests share."""

import json
import threading
from contextlib import contextmanager
from functools import cache

from ldatransforms.job.settings import Settings
from ldatransforms.results import open_results
from pipelines.feed.follow import follow
from pipelines.feed.options import FeedOptions
from pipelines.feed.sources import growing_files, intake
from tests.news import generated_records
from tests.servers import eventually


@cache
def records():
    return generated_records(900)


def message(record):
    return json.dumps(record, ensure_ascii=False).encode()


def lines(some):
    return b"".join(message(record) + b"\n" for record in some)


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


def catch_up(source, out, settings=None, **options):
    follow(source, out, settings or Settings(), FeedOptions(until_idle=True, **options))
    return open_results(out)


def small_steps(monkeypatch, count):
    monkeypatch.setattr(growing_files, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(intake, "STEP_RECORDS", count)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ids(some):
    return [record["id"] for record in some]


def stored_ids(results):
    return results.articles(["id"])["id"].to_pylist()


def until(condition):
    def check():
        assert condition()

    eventually(check, (AssertionError,))


@contextmanager
def following(source, out, **options):
    """A feed on another thread. Gives the list of its steps' figures."""
    steps, stop, errors = [], threading.Event(), []

    def run():
        try:
            follow(source, out, options=FeedOptions(**options), should_stop=stop.is_set, on_step=steps.append)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield steps
    finally:
        stop.set()
        thread.join()
        if errors:
            raise errors[0]


class Reader:
    """A source alone, with the marks that a feed would have stored."""

    def __init__(self, open_source):
        self._open_source, self.marks, self.source = open_source, {}, None
        self.restart()

    def restart(self, **options):
        if self.source:
            self.source.close()
        self.source = self._open_source(**options)
        self.source.seek(json.loads(json.dumps(self.marks)))

    def step(self):
        """The articles and the rejected of one poll."""
        if (delivery := self.source.poll()) is None:
            return [], []
        self.marks = {
            name: mark for name, mark in {**self.marks, **delivery.marks}.items() if mark is not None
        }
        self.source.acknowledge(delivery.marks)
        return tuple([row for chunk in delivery.chunks for row in chunk[at].to_pylist()] for at in (0, 1))

    def drain(self):
        """The ids of all that can be read now. The rows are left in `articles` and `rejected`."""
        self.articles, self.rejected = [], []
        while True:
            articles, rejected = self.step()
            self.articles += articles
            self.rejected += rejected
            if not articles and not rejected and self.source.is_drained():
                return ids(self.articles)
