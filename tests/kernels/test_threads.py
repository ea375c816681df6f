import random
import threading

import pytest

from ldatransforms.kernels.threads import map_threads

WAIT = 20  # seconds before a test that would hang fails instead


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_calls_equal_plain_loops_and_stay_within_the_threads(threads):
    lots, used = random.Random(threads), set()

    def tree(depth):
        return [tree(depth - 1) for _ in range(lots.randrange(6))] if depth else lots.random()

    def doubled(node, each):
        used.add(threading.current_thread())
        return each(lambda child: doubled(child, each), node) if isinstance(node, list) else 2 * node

    for _ in range(20):
        nodes = [tree(3), tree(3)]
        expected = doubled(nodes, lambda function, items: list(map(function, items)))
        used.clear()
        assert doubled(nodes, lambda function, items: map_threads(function, items, threads)) == expected
        assert len(used) <= threads


def test_an_idle_thread_helps_with_an_inner_call():
    both = threading.Barrier(2, timeout=WAIT)

    def outer(items):
        return sorted(map_threads(lambda _: both.wait(), range(items), 2))

    assert map_threads(outer, [0, 2], 2) == [[], [0, 1]]
    assert map_threads(outer, [2, 0], 2) == [[0, 1], []]


def test_a_lock_may_be_held_over_an_inner_call():
    lock = threading.Lock()

    def outer(number):
        assert lock.acquire(timeout=WAIT)
        try:
            return sum(map_threads(lambda each: each * number, range(50), 3))
        finally:
            lock.release()

    assert map_threads(outer, range(40), 3) == [1225 * number for number in range(40)]


def test_the_earliest_error_is_raised_and_no_more_items_begin():
    both, begun = threading.Barrier(2, timeout=WAIT), []

    def fail(number):
        begun.append(number)
        both.wait()
        raise ValueError(number)

    with pytest.raises(ValueError, match=r"^0$"):
        map_threads(fail, range(100), 2)
    assert sorted(begun) == [0, 1]
