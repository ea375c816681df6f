import pytest

from ldatransforms.articles.settings import ReadSettings
from pipelines.feed.sources.address import open_source
from tests.pipelines.feed.feeding import Reader


@pytest.fixture
def read():
    readers = []

    def reader(address, **client):
        readers.append(
            Reader(lambda skip_lost=False: open_source(address, ReadSettings(), client, skip_lost))
        )
        return readers[-1]

    yield reader
    for opened in readers:
        opened.source.close()
