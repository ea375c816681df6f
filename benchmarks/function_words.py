"""Rebuilds ldatransforms/text/function_words.txt.

    pip install wordfreq stopwordsiso
    python -m benchmarks.function_words

A function word is one of a language's commonest words in wordfreq that Stopwords ISO also lists. Either test
alone would let content words through: "France" is common in French, and stop lists hold rare nouns.
"""

import math
from importlib import resources

from ldatransforms.text.rules import builtin_stop_words, normalise

_COMMONEST = 200
_RAREST = 1e-7
_UNSPACED = {"zh", "ja"}
_HEADER = """\
# Built by `python -m benchmarks.function_words` from wordfreq (Robyn Speer; CC BY-SA 4.0, like this file)
# and Stopwords ISO (Gene Diaz; MIT). Each line is a language, and words as the tokeniser folds them. A word's
# figure is 10 * log10 of how much commoner it is there than in English. Those below 0 are English stop words.
"""


def main() -> None:
    """Write a line for each language that both sources have."""
    import stopwordsiso
    import wordfreq

    english = builtin_stop_words("english")
    common_english = [word for word in wordfreq.top_n_list("en", 100) if word in english]
    languages = (wordfreq.available_languages().keys() & stopwordsiso.langs()) - {"en", *_UNSPACED}
    lines = []
    for language in sorted(languages):
        listed = {normalise(word) for word in stopwordsiso.stopwords(language)}
        common = [word for word in wordfreq.top_n_list(language, _COMMONEST) if normalise(word) in listed]
        frequencies = wordfreq.get_frequency_dict(language)
        figures: dict[str, int] = {}
        for word in [*common, *common_english]:
            folded = normalise(word)
            here, there = (
                frequencies.get(word, _RAREST),
                wordfreq.word_frequency(folded, "en", minimum=_RAREST),
            )
            figure = round(10 * math.log10(here / there))
            if not any(map(str.isdigit, word)) and (figure > 0 or folded in english):
                figures.setdefault(folded, figure)
        lines.append(" ".join([language, *(f"{word}:{figure}" for word, figure in figures.items())]))
    with resources.as_file(resources.files("ldatransforms.text") / "function_words.txt") as path:
        path.write_text(_HEADER + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
