"""From traditional Chinese characters to simplified ones, as tables drawn from OpenCC."""

from collections.abc import Iterator, Sequence

from ldatransforms.text.jieba_data import package_folder
from ldatransforms.text.segmenting.steps import FIRST_HAN, LAST_HAN

# Simplified text uses these too (乾隆, 著名), so only the word around one says whether it is to change.
AMBIGUOUS = {"乾": "干", "著": "着", "藉": "借", "瞭": "了", "吒": "咤", "薹": "苔", "昇": "升"}
_PRONOUNS = {"妳": "你", "牠": "它"}


def sources() -> Iterator[bytes]:
    """OpenCC's data, so that a table built from an older release is not used."""
    return (path.read_bytes() for path in sorted(package_folder("opencc").rglob("TS*.ocd2")))


def simplified_characters() -> dict[str, str]:
    """The characters that always have the same simplified form."""
    # 么 is simplified already; in Taiwan it is another character, and a rare one.
    characters = [chr(code) for code in range(FIRST_HAN, LAST_HAN + 1) if chr(code) not in {*AMBIGUOUS, "么"}]
    simplified = dict(_PRONOUNS)
    for region in ("tw2s", "hk2s"):
        for old, new in zip(characters, _convert(characters, region), strict=True):
            if old != new and FIRST_HAN <= ord(new) <= LAST_HAN:
                simplified.setdefault(old, new)
    return {old: simplified.get(new, new) for old, new in simplified.items()}


def variant_spellings(frequencies: dict[str, int]) -> dict[str, str]:
    """Spellings with an `AMBIGUOUS` character, each with the commoner word that it stands for."""
    candidates = {
        word.replace(new, old): word for old, new in AMBIGUOUS.items() for word in frequencies if new in word
    }
    return {
        variant: word
        for (variant, word), converted in zip(
            candidates.items(), _convert([*candidates], "tw2s"), strict=True
        )
        if converted == word and frequencies[word] > frequencies.get(variant, 0)
    }


def _convert(words: Sequence[str], configuration: str) -> list[str]:
    import opencc

    return opencc.OpenCC(configuration).convert("\n".join(words)).split("\n")
