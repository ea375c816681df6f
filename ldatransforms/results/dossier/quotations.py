"""Direct speech whose speaker the same sentence names. Where the speaker is in any doubt, it is left out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ldatransforms.results.dossier.entities import PLACES, Entity
from ldatransforms.results.dossier.speech import LATIN_NAME, LATIN_SAYS, ROLE, SAYS
from ldatransforms.results.search.words import PERSON, UNKNOWN, has_surname, words_in
from ldatransforms.text.titles import width

_LEAST_WIDTH = 24
_QUOTED = re.compile(r'(?:[“「]|(?:^|(?<=[\s，：,:]))")(?P<words>[^“”「」"\n]{8,400})[”」"]')
# What may stand between a speaker and the verb: when, where, to whom and how.
_CIRCUMSTANCES = (
    r"(?:(?:当地时间|于)?[\d年月]*\d日|[当今昨近][天日晚]|周[一二三四五六日]|[上下]午|晚间?|日前|此前|随后|此外|对此|当时|最后"
    r"|[在于][^，。]{1,24}?[上中时里后]|接受[^，。]{0,14}采访时|[对向][^，。]{0,10}?(?:记者|媒体|新闻)"
    r"|发[文推]|发表声明|公开|当庭|明确|进一步|这样|如是|[也还则曾就又]|回应|补充|解释|回忆)*"
)
_CLAUSE = rf"(?P<speaker>[^\s，。！？；：、,:;“”「」\"]{{2,40}}?){_CIRCUMSTANCES}{SAYS}"
_BEFORE = re.compile(rf"(?:^|[\s，。！？；,”」]){_CLAUSE}[：:，,]{{1,2}} ?$")
_AFTER = re.compile(rf"[，,。]?{_CLAUSE}(?:。|，|$)")
# The name is then not the subject: 记者向律师某某说, 有人引用某某说.
_NOT_THE_SUBJECT = re.compile(
    r"[对向跟给被据让把问与和及像如当]|引[用述]|告诉|听|援引|回应|批评|不|没|[(（][^)）]*$"
)
_NAMED_BY_ROLE = re.compile(rf".*{ROLE}(?P<name>[一-鿿]{{2,3}})")
_INTRODUCTION = re.compile(rf".*{ROLE}(?:[一-鿿]{{1,4}}·)?")
_LATIN_BEFORE = re.compile(
    rf"(?:^|[.,] )(?P<speaker>{LATIN_NAME}) {LATIN_SAYS}(?: in a \w+| on \w+day)?[:,] $"
)
_LATIN_AFTER = re.compile(
    rf",? (?:(?P<speaker>{LATIN_NAME}) {LATIN_SAYS}\b|said (?P<inverted>{LATIN_NAME})[.,](?! [A-Z]))"
)
_REACH = 90


class Quotation(NamedTuple):
    """The `words` of `name`, who is introduced as `speaker`, and the articles that carry them."""

    name: str
    speaker: str
    words: str
    articles: list[int]


def find_quotations(texts: Mapping[int, str], entities: Sequence[Entity]) -> list[Quotation]:
    """The different quotations in `texts`, those that most articles carry first."""
    speakers = {
        form: each.name for each in entities if each.kind != PLACES for form in (each.name, *each.short_forms)
    }
    found: dict[tuple[str, str], Quotation] = {}
    for article, text in texts.items():
        for speaker, words in _attributed(text):
            if named := _name_in(speaker, speakers):
                name, speaker = named
                key = name, re.sub(r"\W+", "", words)[:12]
                articles = found.setdefault(key, Quotation(name, speaker, words, [])).articles
                if article not in articles:
                    articles.append(article)
    return sorted(found.values(), key=lambda quotation: -len(quotation.articles))


def _attributed(text: str) -> Iterator[tuple[str, str]]:
    """Each quoted sentence, and the subject of the verb of speech that comes just before or after it."""
    for quoted in _QUOTED.finditer(text):
        words = " ".join(quoted["words"].split())
        before = text[max(quoted.start() - _REACH, 0) : quoted.start()].rpartition("\n")[2]
        after = text[quoted.end() :][:_REACH].partition("\n")[0]
        is_closed = words[-1] in "。！？…，.!?," or after[:1] in ("", "。", ".")
        if width(words) < _LEAST_WIDTH or not words[0].isalnum():
            continue
        if introduced := _BEFORE.search(before) or _LATIN_BEFORE.search(before):
            if is_closed:
                yield introduced["speaker"], words
        # Words in the middle of a sentence belong to its subject, not to whoever speaks next.
        elif (not before.strip() or before.rstrip()[-1] in "。！？.") and (is_closed or after[0] in "，,"):
            if followed := _AFTER.match(after):
                yield followed["speaker"], words
            elif words[-1] in ",?!" and (followed := _LATIN_AFTER.match(after)):
                yield followed["speaker"] or followed["inverted"], words


def _name_in(speaker: str, known: Mapping[str, str]) -> tuple[str, str] | None:
    """Who the subject of a verb of speech is, and how to introduce them: with their role, if it gives one."""
    if re.fullmatch(LATIN_NAME, speaker):
        name = known.get(speaker) or known.get(speaker.split()[-1])
        is_named = " " in speaker and not speaker.startswith(("The ", "But ", "And ", "As ", "When "))
        return (name or speaker, speaker if is_named else name or speaker) if name or is_named else None
    start = next((start for start in range(len(speaker) - 1) if speaker[start:] in known), None)
    if start is None and (named := _NAMED_BY_ROLE.fullmatch(speaker)):
        (word, kind), *others = words_in([named["name"]])[0]
        start = (
            None if others or kind not in (UNKNOWN, PERSON) or not has_surname(word) else named.start("name")
        )
    if start is None or _NOT_THE_SUBJECT.search(speaker[:start]):
        return None
    name = known.get(speaker[start:], speaker[start:])
    if _INTRODUCTION.fullmatch(speaker[:start]):
        return name, speaker
    # A name after anything else may be the end of a longer one: 俄罗斯 is not 罗斯.
    return (name, speaker[start:]) if re.fullmatch(_CIRCUMSTANCES, speaker[:start]) else None
