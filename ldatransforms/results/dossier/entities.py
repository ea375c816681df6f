"""The people, organisations and places that a story's articles name most.

Most names in the news are in no dictionary, and jieba's tags for the rest are noisy. So the candidates are
the phrases that the story repeats, and a person is known by being given a role and by speaking.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ldatransforms.results.dossier.phrases import repeated_phrases
from ldatransforms.results.dossier.speech import LATIN_NAME, LATIN_ROLE, LATIN_SAYS, ROLE, SAYS
from ldatransforms.results.search import words
from ldatransforms.results.search.folding import folded

PEOPLE, ORGANISATIONS, PLACES = KINDS = ("people", "organisations", "places")

_MOST_TEXTS, _LONGEST_TEXT = 400, 2500
_LEAST_SHARE = 0.015
_LONGEST_PERSON = 9
_PLACE_ENDINGS = "市省县州"
_NOT_A_NAME = re.compile(
    r"^[有的在了是和对就也还都曾又他她其]|[的中上里时后还则曾就在是]$|[我你他她们]|先生|女士"
)
_BODY = re.compile(
    r".(?:[部局厅党署]|法院|中院|高院|检察院|议院|医院|学院|研究[院所]|公司|集团|银行|大学|政府|委员会|协会|国会|议会|物业|[支大总卫]队|警方|交易所|组织|[通讯同华]社)$"
)
_AFTER_ROLE, _BEFORE_SPEECH = (
    re.compile(rf"{ROLE}(?=([一-鿿·]{{2,9}}))"),
    re.compile(rf"([一-鿿·]{{2,9}}){SAYS}"),
)
_LATIN = re.compile(rf"(?P<before>\b\w+[.,]? )?(?P<name>\b{LATIN_NAME})(?P<says>(?= {LATIN_SAYS}\b))?")
_LATIN_TITLED = re.compile(rf"(?:.* )?(?:{LATIN_ROLE}) (?!of )(?=[A-Z])")
_LATIN_BODY = re.compile(
    r"\b(?:Inc|Corp|Co|Ltd|Group|Bank|Party|Court|Congress|Senate|House|Parliament|Council|Committee|Commission"
    r"|Department|Ministry|Agency|Office|Police|University|Association|Organi[sz]ation|Union|Nations)\b|^[A-Z]{3,5}$"
)
_LATIN_TIME = re.compile(
    r"(?:Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$|(?:Jan|Febr)uary|March|April|May|June|July|August|\w+ber$|\w+day$"
)


class Entity(NamedTuple):
    """One of the `KINDS`, a name, and the shorter forms that also stand for it, such as a surname."""

    kind: str
    name: str
    short_forms: tuple[str, ...] = ()


def find_entities(texts: Sequence[str]) -> list[Entity]:
    """Every name that enough of the texts use, the most widely used first."""
    sample = list(dict.fromkeys(text[:_LONGEST_TEXT] for text in texts[:: 1 + len(texts) // _MOST_TEXTS]))
    least = max(min(2, len(sample)), round(_LEAST_SHARE * len(sample)))
    found = sorted([*_chinese(sample, least), *_latin(sample, least)], key=lambda each: (-each[2], each[1]))
    kinds, spreads = {name: kind for kind, name, _ in found}, {name: spread for _, name, spread in found}

    # 安倍 stands for 安倍晋三, and 商务部 for 美国商务部, if that is the commonest longer form and not rare.
    entities: dict[str, list[str]] = {}
    fuller: dict[str, str] = {}
    for name in sorted(kinds, key=lambda name: (-len(name), "某" in name)):
        least_spread = (0.1 if kinds[name] == PEOPLE else 0.5) * spreads[name]
        longer = (
            other
            for other in kinds
            if other in fuller and kinds[other] == kinds[name] and spreads[other] >= least_spread
        )
        fuller[name] = next((fuller[other] for other in longer if _is_part(name, other, kinds[name])), name)
    for name in kinds:
        entities.setdefault(fuller[name], []).append(name)
    return [
        Entity(kinds[name], name, tuple(each for each in forms if each != name))
        for name, forms in entities.items()
    ]


def _is_part(name: str, other: str, kind: str) -> bool:
    """Whether `name` can be short for `other`."""
    if name.isascii():
        return kind == PEOPLE and other.endswith(f" {name}")
    is_abbreviation = len(name) <= 4 and bool(re.fullmatch(name[:2] + ".*".join(["", *name[2:]]), other))
    if kind == PLACES:
        return other[:-1] == name or other.endswith(name)
    if kind == PEOPLE:  # reports of crimes mask a character
        return bool(re.search(folded(name).replace("某", "."), folded(other))) and "某" not in other
    return name in other.replace("人民", "") or name in other or is_abbreviation


def _chinese(texts: Sequence[str], least: int) -> Iterator[tuple[str, str, int]]:
    phrases, whole = dict(repeated_phrases(texts, least)), "\n".join(texts)
    roles = Counter(run[:end] for run in _AFTER_ROLE.findall(whole) for end in range(2, len(run) + 1))
    speaks = Counter(run[start:] for run in _BEFORE_SPEECH.findall(whole) for start in range(len(run) - 1))
    given_names = Counter(
        run[start:] for run in re.findall("([一-鿿]{2,6})·", whole) for start in range(len(run))
    )
    for (phrase, spread), parts in zip(phrases.items(), words.words_in(list(phrases)), strict=True):
        if 2 * given_names[phrase] > spread:  # the start of a foreign name
            continue
        if (
            len(phrase) > 2
            and roles[phrase[:-1]] + speaks[phrase[:-1]] > 3 * (roles[phrase] + speaks[phrase]) > 0
        ):
            continue  # a name and the first character of the next word
        first, is_one_word = parts[0][1], len(parts) == 1
        is_tagged = first >= words.PERSON and all(len(word) > 1 for word, _ in parts[:-1])
        if is_one_word and first == words.PLACE and _is_place(phrase, whole):
            yield PLACES, phrase, spread
        elif is_tagged and _BODY.search(phrase):
            # 美国公司 is a kind of firm, and the last word of 中兴内部 is not a department.
            is_generic = len(phrase) <= 4 and phrase.endswith("公司")
            if not is_generic and not (len(parts[-1][0]) == 2 and phrase[-1] in "部局厅署"):
                yield ORGANISATIONS, phrase, spread
        elif (
            is_tagged
            and is_one_word
            and speaks[phrase]
            and (first == words.BODY or whole.count(f"{phrase}公司") > 1)
        ):
            yield ORGANISATIONS, phrase, spread
        elif roles[phrase] + speaks[phrase] >= max(2, 0.1 * spread) and _is_person(
            parts, roles[phrase], speaks[phrase]
        ):
            yield PEOPLE, phrase, spread


def _is_place(name: str, text: str) -> bool:
    """jieba also tags some firms and verbs as places. A real one has a government, or forms 某市 or 某人."""
    if _BODY.search(name) or re.fullmatch("[回出归全各该本我两]国", name):
        return False
    if name[-1] == "国" or (len(name) > 2 and name[-1] in _PLACE_ENDINGS) or f"{name}政府" in text:
        return True
    derived = words.words_in([name + ending for ending in _PLACE_ENDINGS + "人"])
    return any(len(parts) == 1 and parts[0][1] != words.UNKNOWN for parts in derived)


def _is_person(parts: list[tuple[str, int]], roles: int, speaks: int) -> bool:
    """`roles` and `speaks` count the phrase's uses after a role and before a verb of speech."""
    phrase = "".join(word for word, _ in parts)
    if (
        re.search(ROLE, phrase)
        or _NOT_A_NAME.search(phrase)
        or len(phrase) > (_LONGEST_PERSON if "·" in phrase else 4)
    ):
        return False
    if len(parts) == 1 and parts[0][1] == words.UNKNOWN:
        return min(roles, speaks) >= 2 or (words.has_surname(phrase) and (roles > 0 or len(phrase) == 3))
    if len(parts) == 1:
        return parts[0][1] == words.PERSON and (roles > 0 or (len(phrase) == 3 and words.has_surname(phrase)))
    is_ordinary = all(len(word) > 1 and kind in (words.COMMON, words.VERB) for word, kind in parts)
    return min(roles, speaks) >= 2 and not is_ordinary


def _latin(texts: Sequence[str], least: int) -> Iterator[tuple[str, str, int]]:
    """Capitalised phrases. A person has a title or speaks, and a place mostly follows "in"."""
    spreads: Counter[str] = Counter()
    signs: Counter[tuple[str, str]] = Counter()
    for text in texts:
        names = set()
        for found in _LATIN.finditer(text):
            before, name = found["before"] or "", re.sub(r"['’]s$", "", found["name"])
            if titled := _LATIN_TITLED.match(before + name):
                name = (before + name)[titled.end() :]
            elif before[:1].isupper() and before[-2].isalpha():
                before, name = ("the ", name) if before == "The " else ("", before + name)
            if name.startswith("The "):
                before, name = "the ", name.removeprefix("The ")
            names.add(name)
            signs[name, "any"] += 1
            signs[name, before] += 1
            signs[name, "titled"] += bool(titled)
            signs[name, "speaks"] += found["says"] is not None or before == "said "
        spreads.update(names)
    lower = set(re.findall(r"\b[a-z]+\b", " ".join(texts)))
    surnames = {name.split()[-1] for name in spreads if signs[name, "titled"] or signs[name, "speaks"]}
    full_names_ends = {
        name.split()[-1] for name in spreads if " " in name and signs[name, "titled"] + signs[name, "speaks"]
    }
    for name, spread in spreads.items():
        uses, shorter = signs[name, "any"], name.partition(" ")[2]
        if " " in shorter and spreads[shorter] > spread:  # a word before a name: Democrat Joe Biden
            continue
        is_person = name.split()[-1] in surnames and (
            " " in name or name in full_names_ends or signs[name, "titled"] > 1
        )
        if (
            spread < least
            or len(name) < 3
            or (name.lower() in lower and not signs[name, "titled"])
            or _LATIN_TIME.match(name)
        ):
            continue
        if _LATIN_BODY.search(name):
            is_named = " " in name or name.isupper() or name in ("Congress", "Senate", "Parliament")
            if is_named and not re.fullmatch(rf".* (?:{LATIN_ROLE})", name):  # not House Speaker
                yield ORGANISATIONS, name, spread
        elif signs[name, "in "] >= max(2, 0.2 * uses):
            yield PLACES, name, spread
        elif (
            is_person and signs[name, "the "] <= 0.2 * uses and not re.fullmatch(rf".*(?:{LATIN_ROLE})", name)
        ):
            yield PEOPLE, name, spread
