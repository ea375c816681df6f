"""The language of a search: words, "phrases", AND, OR, NOT and brackets."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ldatransforms.errors import UserError
from ldatransforms.results.search.terms import Term

MAX_LENGTH, MAX_TERMS, MAX_DEPTH = 2000, 100, 20

_OPERATORS = {
    **dict.fromkeys(("and", "&", "&&", "＆", "+", "＋", "且", "并且"), "AND"),
    **dict.fromkeys(("or", "|", "||", "｜", "或", "或者"), "OR"),
    **dict.fromkeys(("not", "-", "－", "非"), "NOT"),
    "(": "(",
    "（": "(",
    ")": ")",
    "）": ")",
}
_QUOTES = '"“”＂「」'
# A comma between digits is part of a number. Other commas, and Chinese stops, separate terms.
_TOKEN = re.compile(
    rf"[{_QUOTES}](?P<phrase>[^{_QUOTES}]*)[{_QUOTES}]|[()（）｜\-－{_QUOTES}]|\|+"
    rf"|(?:[^\s\0()（）|｜{_QUOTES},，、;；。！？!?：《》]|(?<=\d),(?=\d))+"
)
# Outside a phrase: a phrase in single quotes, or an operator without spaces, as in (华为|中兴)+芯片.
_SHORTHAND = re.compile(
    rf"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|(?<![^\s(（-])['‘](?P<phrase>[^'‘’{_QUOTES}]+)['’](?![^\s)）])"
    rf"|(?<=[一-鿿)）{_QUOTES}])(?P<operator>[+＋&＆]|&&|AND|OR|NOT)(?=[一-鿿(（{_QUOTES}])"
)


@dataclass(frozen=True)
class Query:
    """An operator, "AND", "OR" or "NOT", applied to terms and other queries."""

    operator: str
    parts: tuple["Query | Term", ...]

    def terms(self, wanted: bool = True) -> Iterator[tuple[Term, bool]]:
        """Each term, and whether the query asks for it rather than against it."""
        wanted ^= self.operator == "NOT"
        for part in self.parts:
            yield from [(part, wanted)] if isinstance(part, Term) else part.terms(wanted)

    def holds(self, has: Mapping[Term, np.ndarray]) -> np.ndarray:
        """Which articles match, given which of them have each term."""
        values = [has[part] if isinstance(part, Term) else part.holds(has) for part in self.parts]
        if self.operator == "NOT":
            return ~values[0]
        return np.all(values, axis=0) if self.operator == "AND" else np.any(values, axis=0)


def parse_query(text: str) -> Query:
    """Terms that stand side by side must all match. NOT binds tightest, then AND, then OR."""
    if len(text) > MAX_LENGTH:
        raise UserError(f"A query has at most {MAX_LENGTH:,} characters, not {len(text):,}.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise UserError("The query is not valid text. Set the terminal to UTF-8.")
    tokens = list(_tokens(text))[::-1]
    if sum(isinstance(token, Term) for token in tokens) > MAX_TERMS:
        raise UserError(f"A query has at most {MAX_TERMS} words and phrases. Put more in a watchlist.")
    if not tokens:
        raise UserError("The query is empty. Give a word or a phrase to search for.")
    query = _alternatives(tokens, 0)
    if tokens:
        raise UserError("The query closes a bracket that it did not open.")
    return query


def _spelt_out(found: re.Match[str]) -> str:
    if found["phrase"]:
        return f'"{found["phrase"]}"'
    return f" {found['operator']} " if found["operator"] else found[0]


def _tokens(text: str) -> Iterator[Term | str]:
    for token in _TOKEN.finditer(_SHORTHAND.sub(_spelt_out, text)):
        word = token[0]
        if (phrase := token["phrase"]) is not None:
            term = Term.of(phrase.rstrip("*"), is_prefix=phrase.endswith("*"))
        elif word in _QUOTES:
            raise UserError("The query opens a quotation that it does not close.")
        elif word.lower() in _OPERATORS:
            yield _OPERATORS[word.lower()]
            continue
        elif re.search(r"(?i)[^\W\d_]\*[^\W\d_]|^NEAR/\d", word):
            raise UserError(
                f"A query cannot have {word}. It has AND, OR, NOT, phrases, and * at a word's end."
            )
        else:
            term = Term.of(word.lstrip("+").rstrip("*"), is_prefix=word.endswith("*"))
        if term.text:
            yield term


def _alternatives(tokens: list[Term | str], depth: int) -> Query:
    """Parse up to a closing bracket. `tokens` is a stack, with the next token last."""
    choices = []
    while True:
        parts = [_operand(tokens, depth)]
        while tokens and tokens[-1] not in ("OR", ")"):
            if tokens[-1] == "AND":
                tokens.pop()
            parts.append(_operand(tokens, depth))
        choices.append(Query("AND", tuple(parts)))
        if not tokens or tokens[-1] == ")":
            return Query("OR", tuple(choices))
        tokens.pop()


def _operand(tokens: list[Term | str], depth: int) -> Query | Term:
    if depth > MAX_DEPTH:
        raise UserError(f"A query nests brackets and NOT at most {MAX_DEPTH} deep.")
    token = tokens.pop() if tokens else None
    if isinstance(token, Term):
        return token
    if token == "NOT":
        return Query("NOT", (_operand(tokens, depth + 1),))
    if token != "(":
        place = "at its end" if token is None else f"before {token}"
        raise UserError(f'The query lacks a word {place}. To search for "and", "or" or "not", quote it.')
    inner = _alternatives(tokens, depth + 1)
    if not tokens:
        raise UserError("The query opens a bracket that it does not close.")
    tokens.pop()
    return inner
