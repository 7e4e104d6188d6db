"""The Date header, in the standard's form and in those that scripts write."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from dateutil import parser

# JavaScript writes "GMT+0800 (China Standard Time)", and dateutil would reverse that offset.
# Go writes "+0800 CST", which it refuses.
_AROUND_THE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) [A-Z]{3,5}\b(?! \d).*|\(.*")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/-])(0?[1-9]|1[0-2])[/-](?!\1[/-])(?:0?[1-9]|1[0-2])[/-]\d\d")
_DAY_FIRST = re.compile(r"(?<![\d.])\d\d?\.\d\d?\.\d\d")


def timestamp(header: str) -> int | None:
    """Seconds since 1970. A time in no known zone is taken as UTC, and 01/02/2024 is no date."""
    text = _AROUND_THE_OFFSET.sub("", header[:100]).replace("-0000", "+0000")
    with suppress(ValueError, OverflowError):
        if (moment := parsedate_to_datetime(text)).tzinfo:
            return int(moment.timestamp())
    if _DAY_OR_MONTH_FIRST.search(text):
        return None
    with suppress(ValueError, ArithmeticError):
        moment = parser.parse(
            text,
            default=datetime.min,
            dayfirst=bool(_DAY_FIRST.search(text)),
            tzinfos=lambda _, offset: offset or 0,
        )
        if moment.year > datetime.min.year:
            return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
