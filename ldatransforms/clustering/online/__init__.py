"""The single pass: its records, its index and its kernels."""
