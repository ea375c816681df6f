"""Giving freed memory back to the system."""

import pyarrow as pa


def release_memory() -> None:
    """Return what Arrow and NumPy have freed. Each would keep it, and neither can use the other's."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
