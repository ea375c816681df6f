import random

import pytest

from ldatransforms.store.compaction import LARGEST_BYTES, plan_compaction
from ldatransforms.store.manifest import Entry


@pytest.mark.parametrize("step_bytes", [10_000, 300_000, 5_000_000])
def test_files_stay_few_and_rows_are_rewritten_a_few_times(step_bytes):
    chance, sizes, rewritten = random.Random(0), [], 0
    for _ in range(1500):
        sizes.append(chance.randrange(step_bytes))
        while run := plan_compaction({at: Entry(size, 0) for at, size in enumerate(sizes)}):
            joined = sum(sizes[run[0] : run[-1] + 1])
            assert joined <= LARGEST_BYTES
            sizes[run[0] : run[-1] + 1], rewritten = [joined], rewritten + joined
    assert len(sizes) < 25 + sum(sizes) / (LARGEST_BYTES / 2)
    assert rewritten < 10 * sum(sizes)
