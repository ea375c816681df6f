from ldatransforms import progress
from ldatransforms.kernels import jit


def test_a_kernel_runs_and_says_so_where_no_cache_is_writable(monkeypatch):
    def refuse(function):
        raise RuntimeError("no locator available")

    monkeypatch.setattr(jit, "_KernelCache", refuse)
    jit._announce.cache_clear()
    notices = []
    with progress.noticed_by(notices.append):
        assert jit.kernel(lambda number: 2 * number)(21) == 42
    assert len(notices) == 1 and "NUMBA_CACHE_DIR" in notices[0]
