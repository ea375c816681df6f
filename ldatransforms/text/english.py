"""One spelling for the forms of an English word.

Plurals are folded by rule and nothing else is stemmed, since these words are shown as keywords and names.
"""

import re

# These are stop words in lower case, but not in capitals.
ACRONYMS = frozenset({"US", "WHO", "IT"})

_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")
_IRREGULAR = {
    **{
        "men": "man",
        "women": "woman",
        "children": "child",
        "feet": "foot",
        "teeth": "tooth",
        "mice": "mouse",
    },
    **{"crises": "crisis", "analyses": "analysis", "diagnoses": "diagnosis", "indices": "index"},
    **{"criteria": "criterion", "quizzes": "quiz", "goes": "go"},
    **{word[:-2] + "ves": word for word in "knife life wife".split()},
    **{word[:-1] + "ves": word for word in "calf half loaf shelf thief wolf".split()},
    **{
        word + "es": word
        for word in "bias bonus bus campus census focus gas lens status surplus virus coronavirus".split()
    },
    # Regular plurals that the rules would leave alone or cut too short.
    **{
        word + "s": word
        for word in """
        ache agenda area arena auto avalanche cache calorie camera canoe casino clinic cookie critic demo
        diploma drama electronic epidemic euro fabric foe formula guerrilla headache idea iraqi israeli
        kilo logo memo menu militia movie niche pakistani pandemic peso photo piano portfolio quota radio
        ratio republic rookie saudi scenario sea selfie semi shoe ski sortie studio tactic taxi toe topic
        tranche video villa visa woe zombie zoo
        """.split()
    },
}
_NOT_PLURAL = frozenset(
    """
    news series species means goods arms customs headquarters diabetes measles rabies lens sales always
    afterwards sometimes overseas adams algiers andes angeles athens brussels buenos aires cannes charles
    collins davies edwards emirates evans forbes hughes jacques james jones leeds lyons maldives mars
    mercedes moses naples netherlands orleans philippines reuters roberts rogers sanders seychelles siemens
    simmons stevens thames wales williams
    """.split()
)
_SINGULAR_ENDINGS = ("ss", "us", "is", "as", "os", "ics")


def plain_form(word: str) -> str:
    """In lower case, without 's and the like, or the signs inside U.N., F-16 and 1,000."""
    word = _CLITIC.sub("", word.lower()).replace("-", "").replace(",", "")
    return word.replace(".", "") if word[1:2] == "." and word[:1].isalpha() else word


def singular(word: str) -> str:
    """The singular of a word in its plain form."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4 or not (word.endswith("s") and word.isascii() and word.isalpha()):
        return word
    if word in _NOT_PLURAL or word.endswith(_SINGULAR_ENDINGS):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes", "oes", "zzes")) else word[:-1]


def is_acronym(word: str) -> bool:
    """Whether a word as the text spelt it is one of `ACRONYMS`, with or without dots or 's."""
    return word.removesuffix("'s").replace(".", "") in ACRONYMS or word.lower() == "u.s"
