"""How articles are cut into words. These settings travel inside every model."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ldatransforms.errors import UserError


class UserWord(NamedTuple):
    """A line of a user dictionary. As in jieba, a frequency of 0 says that this is not a word."""

    word: str
    frequency: int | None = None
    tag: str = ""


@dataclass(frozen=True)
class TokenizerSettings:
    """The entries themselves are held, not their files, so a saved model needs nothing beside it.

    `user_words` are matched before anything else; a plain string stands for `UserWord(string)`.
    `stop_words` are dropped, along with the built-in lists unless `builtin_stop_words` is false.
    `only_words`, unless empty, are the only tokens kept.
    `nouns_and_verbs` drops every other part of speech.
    `raw` gives `jieba.lcut(title + "\\n" + text)`, and allows none of the others.
    """

    user_words: tuple[UserWord, ...] = ()
    stop_words: tuple[str, ...] = ()
    nouns_and_verbs: bool = False
    raw: bool = False
    builtin_stop_words: bool = True
    only_words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("user_words", "stop_words", "only_words"):
            if isinstance(getattr(self, name), str):
                reader = "read_user_words" if name == "user_words" else "read_stop_words"
                raise UserError(
                    f"{name} takes a list of words, not one string. To read a file, use "
                    f"ldatransforms.text.wordlists.{reader}(path)."
                )
        entries = [
            UserWord(entry) if isinstance(entry, str) else UserWord(*entry) for entry in self.user_words
        ]
        latest = {entry.word: entry for entry in entries if entry.word.strip()}
        # Sorted, so that the same lists in another order give equal settings and the same model.
        object.__setattr__(self, "user_words", tuple(sorted(latest.values())))
        object.__setattr__(self, "stop_words", tuple(sorted(set(self.stop_words))))
        object.__setattr__(self, "only_words", tuple(sorted(set(self.only_words))))
        if self.raw and (self.user_words or self.stop_words or self.only_words or self.nouns_and_verbs):
            raise UserError(
                "Raw tokens are exactly jieba's, so they take no user dictionary, word list or "
                "nouns-and-verbs filter. Leave out either raw or those options."
            )

    def __hash__(self) -> int:
        # Settings are a cache key for every batch, so the hash uses the lists' lengths and not their words.
        return hash(
            (len(self.user_words), len(self.stop_words), len(self.only_words), self.nouns_and_verbs, self.raw)
        )

    def to_dict(self) -> dict[str, Any]:
        """The settings as a model stores them."""
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "TokenizerSettings":
        """The settings that `to_dict` described."""
        return cls(**values)
