import pytest

from benchmarks.crawlers import CRAWLERS
from benchmarks.kills import faults, survive_kills


@pytest.mark.parametrize("kind", ["folder", "redis"])  # Kafka is with the tests that share a broker
def test_kills_lose_and_double_nothing(tmp_path, kind):
    with CRAWLERS[kind](tmp_path) as crawler:
        records = survive_kills(crawler, tmp_path / "out", kills=3, seed=len(kind))
    assert not any(faults(tmp_path / "out", records).values())
