"""Filing at delivery, by a Sieve script (RFC 5228) that the owner installs on the server."""

from enum import StrEnum

SIEVE_KEYWORD = "$gspfolder"
"""The script sets it on what it files, so that the daemon can tell that from the owner's moves."""


class Paste(StrEnum):
    """Providers whose users can only paste rules into a script that is already there."""

    FASTMAIL = "fastmail"
    PROTON = "proton"
