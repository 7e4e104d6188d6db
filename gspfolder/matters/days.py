"""The days that a text speaks of, in any language."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache

from gspfolder.text.tokens import unaccented

PAST = 45  # days; a date without a year lies at most so far back
_LANGUAGES = "en de fr es it nl pt ca sv da nb fi pl cs sk hu ro el tr ru uk bg id ar he hi th"
_DAY = r"(?<![\d:./])(?P<{}>\d\d?)(?!\d|[:,.]\d)(?:st|nd|rd|th|er|o)?".format
_FORMS = (
    rf"(?:{_DAY('other')}\.? ?(?:[^\W\d]{{1,3}}|[-–—]) ?)?{_DAY('day')}\.? ?(?:de |of |d')?"
    r"(?P<month>[^\s\d.,;:!?)']{3,12})(?:\.?,?(?: de)? (?P<year>20\d\d))?",
    rf"\b(?P<month>[^\W\d]{{3,12}})\.? {_DAY('day')}(?: ?[-–—] ?{_DAY('other')})?(?:,? (?P<year>20\d\d))?",
    r"(?:(?<![./])(?P<year>20\d\d)[-/.年년] ?|(?=\d\d?[月월]))(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)",
    r"(?<![\w.,/$£€])(?<!20\d\d\. )(?:(?P<other>\d\d?)\.? ?[-–] ?)?(?P<day>\d\d?)(?P<mark>/|\. ?)"
    r"(?P<month>\d\d|\d(?=\.)|(?<=/)\d)(?:(?P=mark)(?P<year>(?:20)?\d\d))?(?![\d:]|[,.]\d| ?[€$£%])",
)
_AMERICAN = re.compile(r"\$\d|\d ?[AP]M\b|(?<![\d/])\d\d?/(?:1[3-9]|[23]\d)\b")


@cache
def months() -> dict[str, int]:
    """Their names by themselves, in a date and shortened, from ICU. The earlier language wins."""
    from icu4py.messageformat import MessageFormat

    found = {"sept": 9}
    for language in _LANGUAGES.split():
        forms = MessageFormat("{0,date,::MMMM} {0,date,::dMMMM} {0,date,::dMMM}", language)
        for month in range(1, 13):
            written = unaccented(forms.format({"0": datetime(2001, month, 15)})).casefold()
            found = dict.fromkeys(re.findall(r"[^\s\d.'’]{3,}", written), month) | found
    return found


def days(text: str, sent: date) -> Iterator[int]:
    """As ordinals, in the order of the text, which has no accents."""
    american = _AMERICAN.search(text)
    for match in sorted((m for form in _FORMS for m in re.finditer(form, text)), key=re.Match.start):
        parts = match.groupdict()
        day, month = parts["day"], months().get(parts["month"].casefold(), parts["month"])
        if american and parts.get("mark") == "/" and int(day) <= 12:
            day, month = month, day
        year = 2000 + int(parts["year"][-2:]) if parts["year"] else sent.year
        for one in sorted(map(int, filter(None, (parts.get("other"), day)))):
            with suppress(ValueError):  # it is no date
                ahead = (date(year, int(month), one) - sent).days
                later = 0 if parts["year"] else (ahead < -PAST) - (ahead >= 365 - PAST)
                yield date(year + later, int(month), one).toordinal()
