"""Errors that reach the user as one line naming the cause and the fix."""


class GspfolderError(Exception):
    """Something the user can act on. The text never holds a secret."""

    exit_code = 1


class UsageError(GspfolderError):
    """A mistake on the command line or in the config file."""

    exit_code = 2


class NoSuchFolder(UsageError):
    pass


class SignInRefused(GspfolderError):
    """The server turned the secret down. Trying again soon could lock the account."""


class AwaitsOwner(GspfolderError):
    """The server answers, but nothing is filed until the owner has said whether this is their mailbox."""


class Throttled(GspfolderError):
    """The server asked to be left alone for a while."""

    def __init__(self, text: str, seconds: float) -> None:
        super().__init__(text)
        self.seconds = seconds
