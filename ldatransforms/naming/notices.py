"""Telling one form that is filled in for many subjects, such as companies' results, from an event."""

from collections import Counter

MIN_NOTICES = 20
_SHARED_BY = 3


def are_notices(headlines: list[str]) -> bool:
    """Whether half of the headlines end as others do, and start with a name that hardly any other has.

    An event's headlines may end alike too, but the words that they start with are all over the others.
    """
    lines = [headline.lower() for headline in headlines]
    needed = max(MIN_NOTICES, len(lines) / 2)
    endings = [_ending(line) for line in lines]
    uses = Counter(endings)
    alike = [line for line, ending in zip(lines, endings, strict=True) if uses[ending] >= _SHARED_BY]
    if len(alike) < needed:
        return False
    everything = "".join(f" {line} " for line in lines)
    return sum(everything.count(_opening(line)) < _SHARED_BY for line in alike) >= needed


def _opening(line: str) -> str:
    return f" {line.partition(' ')[0]} " if line.isascii() else line[:3]


def _ending(line: str) -> str:
    return " ".join(line.split()[-2:]) if line.isascii() else line[-4:]
