"""Messages that a broker dropped before they were read."""

from ldatransforms import progress
from ldatransforms.errors import UserError


def report_loss(source: str, what: str, skip_lost: bool) -> None:
    """Stop the feed, unless the user has accepted the loss."""
    if not skip_lost:
        raise UserError(
            f"{source} has dropped {what} that this feed never read. Keep messages for longer, then add "
            "--skip-lost to go on from the oldest one left."
        )
    progress.notice(f"{source} has dropped {what} that this feed never read; going on without them.")
