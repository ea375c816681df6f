"""What every numba kernel shares: compilation, threads, hashing and vector instructions."""
