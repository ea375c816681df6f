"""Which files of a folder or an archive hold no articles: pictures, logs, word lists and the like."""

import posixpath
import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ldatransforms.articles.formats import SUFFIXES, TEXT_SUFFIXES, Format
from ldatransforms.articles.garbled import mostly_undecoded
from ldatransforms.articles.paths import suffix
from ldatransforms.articles.prose import sentences
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

# Files with these extensions are often something else, so they count only if they are in this format.
_DOUBTFUL = {
    **dict.fromkeys(Format.SQLITE.suffixes, Format.SQLITE),
    **dict.fromkeys((".php", ".asp", ".aspx", ".jsp", ".jhtml", ".shtm", ".stm"), Format.PAGE),
}
_NOTES = ("readme", "license", "licence", "requirements.txt")
_WORKING_FILE = re.compile(
    r"(?i)(?:^|[\W_])(?:logs?|stop_?words?|(?:user_?)?dict|urls?|robots|todo)[\W_\d]|日志|停用词"
)
_FEW_TEXT_FILES = 20
_ASSETS_FOLDER = re.compile(r"(.*)[_.]files/")


def needs_a_look(path: str) -> bool:
    """Whether a file's name leaves open if it holds articles."""
    return suffix(path) in _DOUBTFUL


def is_stray(path: str, source: "Source | None" = None) -> bool:
    """Whether a file's name, or its `source` if that is given, shows that it holds no articles."""
    if source is None or not needs_a_look(path):
        named = suffix(path) in SUFFIXES or needs_a_look(path)
        return not named or posixpath.basename(path).lower().startswith(_NOTES)
    try:
        return source.format is not _DOUBTFUL[suffix(path)]
    except UserError:
        return True


def is_page_asset(path: str, exists: Callable[[str], bool]) -> bool:
    """Whether a file is among the frames and pictures that a browser saved in a folder beside a page."""
    folder = _ASSETS_FOLDER.match(path)
    return folder is not None and any(exists(folder[1] + extension) for extension in Format.PAGE.suffixes)


def texts_beside_data(paths: Collection[str]) -> list[str]:
    """The text files among `paths`, if they are few and lie beside data, so may be working files."""
    texts = [path for path in paths if suffix(path) in TEXT_SUFFIXES]
    return texts if len(texts) <= min(_FEW_TEXT_FILES, len(paths) - 1) else []


def is_working_file(source: "Source") -> bool:
    """Whether a text file that lies beside data files is a log or a list of words or addresses."""
    if source.format is not Format.TEXT:
        return False
    # Text that did not decode has no sentences either. It is read, so that it is rejected with its bytes.
    is_list = not sentences(source.head_text) and not mostly_undecoded(source.head_text)
    return is_list or bool(_WORKING_FILE.search(posixpath.basename(source.name)))
