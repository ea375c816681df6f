"""The entry point for Beam's --setup_file. The package is described in pyproject.toml."""

from setuptools import setup

setup()
