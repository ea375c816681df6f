"""Keeping the passwords in a command line out of the messages that quote it."""

import re
from collections.abc import Iterable

_LOGIN = re.compile(r"(?<=:).+@")
_SETTING = re.compile(r"(?:password|passwd|pwd|secret)[\w.]*(=.+)", re.IGNORECASE)


def without_passwords(message: str, arguments: Iterable[str]) -> str:
    """`message`, with stars for whatever follows "password=" or lies between ":" and "@" in an argument."""
    for argument in arguments:
        # A message may quote an argument with repr(), or as a path whose double slashes have been joined.
        for form in (argument, repr(argument)[1:-1], re.sub("/+", "/", argument)):
            if login := _LOGIN.search(form):
                message = message.replace(login[0], "***@")
            if setting := _SETTING.search(form):
                message = message.replace(setting[1], "=***")
    return message
