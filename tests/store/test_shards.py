import pyarrow as pa
import pytest

from ldatransforms.store.shards import Shard, extend, read_part, read_rows, spill

BATCH = pa.record_batch({"n": range(1000), "text": [f"第{n}" for n in range(1000)]})


def test_a_shard_behaves_as_the_batch_it_stands_for(tmp_path):
    columns = {"n": pa.array(range(1000, 0, -1)), "more": pa.array([[1.5]] * 1000)}
    shard = spill(BATCH, str(tmp_path / "a"))
    extended = Shard.from_json(extend(shard, "next", columns).to_json())
    assert read_part(extended) == extend(BATCH, "next", columns)
    assert read_part(extended, ["more", "text"]).column_names == ["more", "text"]
    assert read_part(shard) == BATCH


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize(("start", "stop"), [(0, 0), (0, 1000), (127, 129), (128, 256), (999, 1000)])
def test_any_range_of_rows_can_be_read(tmp_path, start, stop, in_blocks):
    assert read_rows(spill(BATCH, str(tmp_path / "a"), in_blocks), start, stop) == BATCH[start:stop]
