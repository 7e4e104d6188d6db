"""The receiving server's DMARC result, from Authentication-Results (RFC 8601)."""

import re
from collections.abc import Sequence
from contextlib import suppress

import authres

from gspfolder.mail.domains import domain
from gspfolder.mail.mime import Mime

MAX_RESULTS = 10  # headers read, from the top
MAX_PARSED = 2000  # characters; the parser's time grows with their square

_SERVER = re.compile(r'(?:\s|\([^()]*\))*+"?([\w.-]++)(?!\s*=)')
_FAILURE = re.compile(r"(?:^|;)(?:\s|\([^()]*\))*+dmarc(?:/\d+)?\s*=\s*fail")
_SEALER = re.compile(r"(?:^|;) *d *= *([\w.-]{1,100})")


def dmarc(mime: Mime, forwarded: bool) -> tuple[bool, str]:
    """Whether the message failed, and if ARC excuses a failure, the domains that sealed it on its way.

    Anyone can seal a message, so the sealers count as its forwarder.
    """
    values, sealed = _values(mime, "authentication-results"), _values(mime, "arc-authentication-results")
    earlier = [value.partition(";")[2] for value in sealed if re.match(r"i *= *1 *;", value)]
    if forwarded:  # An alias service sends under its own name, so only its own check tells of the sender.
        earlier += values[1:] + _values(mime, "x-anonaddy-authentication-results")
    failed_earlier = any(map(_FAILURE.search, earlier))
    failures = [at for at, value in enumerate(values) if "dmarc" in value and "fail" in value]
    if not failures or "fail" not in _results(values, "dmarc"):
        return forwarded and failed_earlier, ""
    # A sender could add an ARC result of their own, but not above the server's DMARC result.
    if failed_earlier or _results(values[: failures[0] + 1], "arc") != ["pass"]:
        return True, ""
    return False, " ".join(["ARC", *_SEALER.findall(";".join(_values(mime, "arc-seal")))])


def _values(mime: Mime, name: str) -> list[str]:
    return [value.lower() for value in mime.get_all(name, MAX_RESULTS)]


def _results(values: Sequence[str], method: str) -> list[str]:
    """Those in the first header from the receiving side that has any.

    Servers add their headers above whatever the sender put in, some as one header for each check.
    So the top header tells who received the message, and those of other organisations are left out.
    """
    found = (_parsed(value, method) for value in values if _same_organisation(values[0], value))
    return next(filter(None, found), [])


def _same_organisation(*values: str) -> bool:
    """A header may name no host: a local filter signs as "OpenDMARC", and Exchange not at all."""
    hosts = {server[1] for value in values if (server := _SERVER.match(value)) and "." in server[1]}
    return len(hosts) < 2 or len(set(map(domain, hosts))) == 1


def _parsed(value: str, method: str) -> list[str]:
    if len(value) <= MAX_PARSED:
        signed = value if _SERVER.match(value) else f"unsigned; {value}"
        with suppress(authres.AuthResError, RecursionError):
            header = authres.AuthenticationResultsHeader.parse_value(signed.rstrip("; "))
            return [result.result for result in header.results if result.method == method]
    # The header repeats the sender's words. If they break its grammar, that must not hide a failure.
    return ["fail"] if method == "dmarc" and _FAILURE.search(value) else []
