from contextlib import ExitStack

import pytest

from pipelines.cli.main import main
from tests.pipelines.report import browsers
from tests.pipelines.report.serving import serving
from tests.results.briefing.folders import hostile, newsroom, write_result


@pytest.fixture(scope="session")
def newsroom_folder(tmp_path_factory):
    return write_result(tmp_path_factory.mktemp("newsroom"), newsroom()).folder


@pytest.fixture(scope="session")
def hostile_folder(tmp_path_factory):
    return write_result(tmp_path_factory.mktemp("hostile"), hostile()).folder


@pytest.fixture
def newstopics(capsys):
    """Run the command, and give what it printed."""

    def run(*arguments):
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Gives a browser by name, and starts it when it is first asked for."""
    starts = {
        "chromium": browsers.chromium,
        "firefox": lambda: browsers.firefox(tmp_path_factory.mktemp("fox")),
    }
    running = {}
    with ExitStack() as stack:
        yield lambda name: running.get(name) or running.setdefault(name, stack.enter_context(starts[name]()))


@pytest.fixture
def page(started, request):
    """A browser's page. A test that uses it also fails on a script's error."""
    page = started(getattr(request, "param", "chromium"))
    page.faults.clear()
    yield page
    assert not page.faults


@pytest.fixture
def opened(page, newstopics, tmp_path):
    """Opens a folder's report.html, made with `options`, or its served page."""
    with ExitStack() as stack:

        def open_page(folder, *options, form="offline", address="", size=(1280, 800), watching=None):
            watchlist = None if watching is None else tmp_path / "names.txt"
            if watchlist:
                watchlist.write_text(watching, "utf-8")
            if form == "served":
                root = stack.enter_context(serving(folder, watchlist=watchlist)).address
            else:
                names = ["--watchlist", watchlist] if watchlist else []
                newstopics("report", folder, *options, *names, "--out", tmp_path / "report.html")
                root = (tmp_path / "report.html").as_uri()
            return page.open(f"{root}#{address}", size)

        yield open_page
