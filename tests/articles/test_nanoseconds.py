from datetime import datetime, time, timedelta

import pyarrow as pa

from ldatransforms.articles.read import read_data
from ldatransforms.articles.settings import ReadSettings


def test_times_finer_than_pythons_become_its_own_types_at_any_depth():
    """Arrow gives such times as pandas objects, and raises where pandas is not installed."""
    times = pa.array([1_709_280_000_123_456_789], pa.timestamp("ns"))
    columns = {
        "visits": pa.StructArray.from_arrays([pa.ListArray.from_arrays([0, 1], times)], ["at"]),
        "took": pa.array([1500], pa.duration("ns")),
        "clock": pa.array([1500], pa.time64("ns")),
    }
    (chunk,) = read_data(pa.table({"title": ["港口新码头启用"], **columns}), ReadSettings())
    (row,) = chunk.articles.to_pylist()
    found = [row["visits"]["at"][0], row["took"], row["clock"]]
    assert found == [datetime(2024, 3, 1, 8, 0, 0, 123456), timedelta(microseconds=1), time(microsecond=1)]
    assert list(map(type, found)) == [datetime, timedelta, time]
