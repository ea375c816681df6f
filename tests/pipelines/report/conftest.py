import pytest

from pipelines.cli.main import main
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
