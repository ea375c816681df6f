"""One spelling for the forms of an English word.

Plurals are folded by rule and nothing else is stemmed, since these words are shown as keywords and names.
"""

import re

# These are stop words in lower case, but not in capitals.
_ACRONYMS = frozenset({"US", "WHO", "IT"})
_VOWELS = frozenset("AEIOUY")

_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")
_SINGULAR_ENDINGS = ("ss", "us", "is", "as", "os", "ics")

# Words with a regular plural that the rules would leave alone or cut wrongly.
_ADD_S = """
    ache agenda area arena auto avalanche cache calorie camera canoe casino ceo clinic cookie critic demo
    diploma drama epidemic euro fabric foe formula guerrilla headache idea iraqi israeli kilo logo memo menu
    militia movie ngo niche pakistani pandemic peso photo piano portfolio quota radio ratio republic rookie
    saudi scenario sea selfie shoe ski sortie studio tactic taxi toe topic tranche video villa visa woe
    zombie zoo
"""
_ADD_ES = "bias bonus bus campus census coronavirus focus gas lens status surplus virus"
_CHANGED = """
    analyses:analysis calves:calf children:child crises:crisis criteria:criterion diagnoses:diagnosis
    feet:foot halves:half indices:index knives:knife lives:life loaves:loaf men:man mice:mouse quizzes:quiz
    shelves:shelf teeth:tooth thieves:thief wives:wife wolves:wolf women:woman
"""
# Words and names that only look plural, or whose singular means something else.
_UNCHANGED = """
    afterwards aids arms customs diabetes goods headquarters lens means measles mers news rabies sars series
    species adams aires algiers andes angeles athens brussels cannes charles collins davies edwards emirates
    evans forbes hughes jacques james jones leeds maldives mars mercedes moses naples netherlands orleans
    philippines reuters roberts rogers sanders seychelles siemens simmons stevens thames wales williams
"""
_EXCEPTIONS = {
    **{word + "s": word for word in _ADD_S.split()},
    **{word + "es": word for word in _ADD_ES.split()},
    **dict(pair.split(":") for pair in _CHANGED.split()),
    **{word: word for word in _UNCHANGED.split()},
}


def plain_form(word: str) -> str:
    """In lower case, without 's and the like, or the signs inside U.N., F-16 and 1,000."""
    if word.isalnum():
        return word.lower()
    word = _CLITIC.sub("", word.lower()).replace("-", "").replace(",", "")
    return word.replace(".", "") if word[1:2] == "." and word[:1].isalpha() else word


def singular(word: str) -> str:
    """The singular of a word in its plain form."""
    if word in _EXCEPTIONS:
        return _EXCEPTIONS[word]
    if len(word) < 4 or not (word.endswith("s") and word.isascii() and word.isalpha()):
        return word
    if word.endswith(_SINGULAR_ENDINGS):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes", "oes", "zzes")) else word[:-1]


def is_acronym(found: str) -> bool:
    """Whether a word, as the text spelt it, is neither a stop word nor a plural: WHO, U.S., GPRS."""
    word = found.removesuffix("'s").replace(".", "")
    return word in _ACRONYMS or (len(word) == 4 and word.isupper() and _VOWELS.isdisjoint(word))
