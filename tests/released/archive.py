"""format_1.tar.xz holds a result, a feed, a model and a classifier that the first release wrote.

All four come from the sample. The result has its first 50 articles. The feed took the first 60, shuffled,
in three steps: its state is only a journal, and a story and a sub-topic in it have merged.
"""

import tarfile
from pathlib import Path


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder
