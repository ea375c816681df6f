"""Where the sentences of an article end."""

import re
from itertools import pairwise

# After a stop and the quotation marks that close with it. A Latin full stop counts after a word of three
# or more small letters or a number, which rules out most abbreviations. A line that goes on in lower
# case was only wrapped.
SENTENCE_END = re.compile(
    r"[。！？]+[”’」』）]*|\n(?! *[a-z])"
    r"|(?:(?<=[a-z\d%)]{3})(?<!Corp|Prof)\.|[!?]|\.(?=[\"”]))[\"”’]?(?=\s+[^\sa-z]|$)"
)
# A stop inside brackets, a title or a quotation does not end the sentence around it.
_ENCLOSED = re.compile(
    r"[(（][^()（）\n]{1,80}[)）]|《[^《》\n]{1,80}》|“[^“”\n]{1,400}”|「[^「」\n]{1,400}」"
)
_CLOSES_SENTENCE = re.compile(r"。[”」]$|[.!?]”$")


def split_sentences(text: str) -> list[str]:
    """The sentences and lines of `text`, word for word but with single spaces."""

    def blanked(enclosed: re.Match[str]) -> str:
        kept = 2 if _CLOSES_SENTENCE.search(enclosed[0]) else 0
        return "x" * (len(enclosed[0]) - kept) + enclosed[0][len(enclosed[0]) - kept :]

    ends = [0, *(end.end() for end in SENTENCE_END.finditer(_ENCLOSED.sub(blanked, text))), len(text)]
    return [sentence for a, b in pairwise(ends) if (sentence := " ".join(text[a:b].split()))]
