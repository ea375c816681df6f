"""The error that users can act on."""


class UserError(Exception):
    """Says in a line or two what was wrong, where, and what to do next.

    The command line prints the message alone, with no traceback.
    """
