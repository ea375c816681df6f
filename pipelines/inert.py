"""Making users' text safe to print on a terminal."""

import re

# Control characters start escape sequences, and the bidirectional marks reorder what follows them.
ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def inert(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return ACTIVE.sub(" ", text)
