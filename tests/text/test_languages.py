import pyarrow as pa
import pytest

from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize

CASES = {
    "Grève dans les ports à Calais": "greve port calais",
    "L'usine d'Eastmere ferme": "usine eastmere ferme",
    "Die Brücke war nicht offen": "brucke offen",
    "El puente de la ciudad abre": "puente ciudad abre",
    "Il ponte dell'isola non apre": "ponte isola apre",
    "Пожар на складе в порту": "пожар складе порту",
    "Man dies in LA": "man die la",
    "War hero's son buys car": "war hero son buy car",
    "Film wins the Palme d'Or": "film win palme d'or",
    "MIT names dean": "mit name dean",
}


def cut(titles, **settings):
    tokens = tokenize(pa.array(titles), pa.repeat("", len(titles)), TokenizerSettings(**settings))
    return [" ".join(words) for words in tokens.to_lists()]


@pytest.mark.parametrize("title", CASES)
def test_function_words_go_in_their_own_language_only(title):
    assert cut([title]) == [CASES[title]]


def test_an_article_is_not_judged_by_its_batch():
    assert cut(list(CASES)) == list(CASES.values())


def test_settings_keep_function_words():
    assert cut(["Feu dans le port"], builtin_stop_words=False) == ["feu dan le port"]
    assert cut(["Feu dans le port"], user_words=("le",)) == ["feu le port"]
