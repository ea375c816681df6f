"""Telling running text from headlines, bylines and the entries of lists."""

import re

_FULL_STOP = re.compile(r"""。|[a-z\d][.]["”’)]?(?:\s|$)|</p>""")
_SENTENCE_END = re.compile(r"""[。！？.!?]["”’'」）)]?\s*$""")


def sentences(text: str) -> int:
    """About how many sentences of `text` end with a full stop."""
    return len(_FULL_STOP.findall(text))


def is_sentence(line: str) -> bool:
    """Whether a line ends as a sentence does."""
    return bool(_SENTENCE_END.search(line))
