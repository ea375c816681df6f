import argparse

import pytest

from ldatransforms.errors import UserError
from ldatransforms.text.settings import TokenizerSettings, UserWord
from ldatransforms.text.wordlists import read_stop_words, read_user_words
from pipelines.cli.text_options import add_text_options, tokenizer_settings

LINES = {
    "云计算 5": UserWord("云计算", 5),
    "*ST舜船 3 nz": UserWord("*ST舜船", 3, "nz"),
    "凯特琳\tnr": UserWord("凯特琳", None, "nr"),
    "  台中  ": UserWord("台中"),
    "杭研 0": UserWord("杭研", 0),
    "new york": UserWord("new york"),
    "Edu Trust认证 2000": UserWord("Edu Trust认证", 2000),
    "openai nz": UserWord("openai", None, "nz"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_lists_as_people_save_them(tmp_path, encoding, ending):
    path = tmp_path / "words.txt"
    path.write_bytes(ending.join(LINES).encode(encoding))
    assert read_user_words(path) == list(LINES.values())
    for words in (["的"], ["记者"], ["联通"], [*"，。！？《》$%", "啊"], []):
        path.write_bytes(ending.join(words).encode(encoding))
        assert read_stop_words(path) == words


def test_big5(tmp_path):
    words = ["記者", "報導", "台灣", "經濟", "我們", "這個", "時候"]
    (tmp_path / "words.txt").write_bytes("\r\n".join(words).encode("big5"))
    assert read_stop_words(tmp_path / "words.txt") == words


def test_what_is_not_a_list_is_refused(tmp_path):
    with pytest.raises(UserError, match="missing.txt"):
        read_stop_words(tmp_path / "missing.txt")
    (tmp_path / "words.xlsx").write_bytes(b"PK\3\4\0\0" + bytes(range(255)))
    with pytest.raises(UserError, match="Save it as UTF-8"):
        read_user_words(tmp_path / "words.xlsx")


def test_options(tmp_path):
    for name in "甲乙":
        (tmp_path / name).write_text(name, "utf-8")
    first, second = str(tmp_path / "甲"), str(tmp_path / "乙")
    parser = argparse.ArgumentParser()
    add_text_options(parser)
    assert tokenizer_settings(parser.parse_args([])) == TokenizerSettings()
    arguments = ["--user-dict", first, "--user-dict", second, "--stop-words", second, "--nouns-and-verbs"]
    expected = TokenizerSettings(user_words=("甲", "乙"), stop_words=("乙",), nouns_and_verbs=True)
    assert tokenizer_settings(parser.parse_args(arguments)) == expected
    assert tokenizer_settings(parser.parse_args(["--only-words", first])).only_words == ("甲",)
    (tmp_path / "甲").write_text("\n")
    with pytest.raises(UserError, match="no words"):
        tokenizer_settings(parser.parse_args(["--only-words", first]))
