"""The factoids that have a fixed form: dates, times, money, ids, versions, addresses, URLs and numbers."""

import re
from collections.abc import Iterator

_MONTH_NAMES = """january february april june july august september october november december
    januar jänner februar märz juni juli oktober dezember janvier février fevrier avril juin juillet août
    septembre octobre novembre décembre enero febrero marzo abril junio agosto septiembre octubre noviembre
    diciembre gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre januari februari maart
    augustus janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
    feb apr aug sept oct nov dec"""
# Words in their own right, which are months only beside a number.
_MONTH_SHORT = """may march mai mars mayo julio mei jan mar jun jul sep okt dez mär mrz mrt janv févr fév avr
    juil déc ene abr ago dic gen mag giu lug ott fev"""
_WEEKDAY_NAMES = """monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch
    donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes
    miércoles jueves viernes sábado domingo lunedì martedì mercoledì giovedì venerdì sabato domenica maandag
    dinsdag woensdag donderdag vrijdag zaterdag zondag segunda-feira terça-feira quarta-feira quinta-feira
    sexta-feira tues thurs"""
_ID_WORDS = """order ticket invoice case issue bug request ref reference id no nr tracking shipment booking
    confirmation deal receipt bestellung rechnung auftrag commande facture pedido factura fatura ordine
    fattura bestelling factuur encomenda"""


def _any_of(words: str) -> str:
    """Grouped by first letter, which makes a long alternation several times as fast."""
    ordered = sorted(words.split(), key=len, reverse=True)
    groups = {word[0]: "|".join(other[1:] for other in ordered if other[0] == word[0]) for word in ordered}
    return "(?:" + "|".join(f"{first}(?:{rests})" for first, rests in groups.items()) + ")"


# In the patterns below, line breaks and the spaces in " | " are layout. Any other space is meant.
_LAYOUT = re.compile(r"\n +| (?=\| )|(?<= \|) ")
# \b will not do, as Chinese and Japanese put no space around a date.
_START = r"(?<![0-9a-zà-ɏ])"
_END = r"(?![0-9a-zà-ɏ])"
_MONTH = rf"{_any_of(f'{_MONTH_NAMES} {_MONTH_SHORT}')}(?![a-zà-ɏ])"
_WEEKDAY = _any_of(f"{_WEEKDAY_NAMES} mon tue wed thu thur fri sat sun")
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MM = r"(?:1[0-2]|0?[1-9])"
_NTH = rf"{_DAY}(?:st|nd|rd|th|er|º|°)?(?![0-9a-z]|:\d| ?[ap]\.?m\b)"
_DAYS = rf"{_NTH}(?: ?(?:-|–|&|and|to|through|thru) ?{_NTH})?"
_YEAR = r"(?:19[789]\d|20[0-4]\d)"
_AND_YEAR = rf"(?:[,.]? ?(?:de |of )?{_YEAR}|,? ?['’]\d\d|[ -]0\d)"
_CALENDAR = rf"""
    {_YEAR}[-/.]{_MM}[-/.]{_DAY} | {_YEAR}[01]\d[0-3]\d | {_YEAR}[-/][01]\d
  | (?:{_DAY}/{_DAY}/|{_DAY}-{_DAY}-|{_DAY}\.{_MM}\.)(?:{_YEAR}|\d\d)(?![-.]\d)
  | [01]\d\.[0-3]\d\.\d\d | {_MM}\.[0-3]\d\.0\d
  | {_DAY}[-/]?{_MONTH}[-/]?(?:{_YEAR}|\d\d)
  | {_DAYS}\.? (?:de |of )?{_MONTH}{_AND_YEAR}?
  | {_MONTH}(?:\.? ?{_DAYS}{_AND_YEAR}?|{_AND_YEAR}|-{_YEAR})
  | {_MM}/(?:{_YEAR}|0\d|9\d)
  | (?!24/7|1/2{_END})(?:{_MM}/{_DAY}(?: ?- ?{_MM}/{_DAY}|-{_DAY})?|{_DAY}/{_MM})(?!/)
  | {_DAY}\.{_MM}\.(?!\d) | 0[1-9]-[0-3]\d(?!-) | (?<=the ){_DAY}(?:st|nd|rd|th)(?! [a-z])"""
_AMOUNT = r"\d+(?:[.,'’]\d+)*"
_CURRENCY = "usd|eur|gbp|chf|cad|aud|brl|jpy|pln"
_CLOCK = r"(?:2[0-4]|[01]?\d)"

# Where several match at one place, the first wins.
_RULES = {
    "url": r"""(?:https?://|www\.|[a-z0-9-]{2,63}\.(?:com|org|net|io)/(?-i:(?=[a-z0-9])))
      [^\s<>"]*[^\s<>".,;:!?)\]]""",
    "address": r"""[a-z0-9][a-z0-9_.+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+ | (?:\d{1,3}\.){3}\d{1,3}
      | \d{1,5} (?-i:[A-Z][a-z]+ ){1,2}(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane)
      | [a-zäöü]{3,30}(?:straße|strasse|straat) \d{1,4}""",
    "money": rf"""(?:(?:us|r|c|a)?[$€£¥₹￥]|{_CURRENCY}) ?\.?{_AMOUNT}(?: ?(?:[mb]illion|mm|bn|[kmb]))?
      | {_AMOUNT} ?(?:[$€£円元]|zł|{_CURRENCY}|euros?|dollars?|cents)""",
    "date": rf"""(?:{_WEEKDAY}\.?,? (?:the |den )?)?(?:{_CALENDAR})
      | (?:\d{{2,4}}年)?\d\d?月(?:\d\d?[日号])? | \d{{4}}年
      | (?:星期|周)[一二三四五六日天] | [月火水木金土日]曜日?
      | (?:{_YEAR} )?
        (?:q[1-4]|[1-4]q|(?:[1-4](?:st|nd|rd|th)|first|second|third|fourth) (?:quarter|qtr))
        (?: ?(?:{_YEAR}|'?0\d))?
      | (?:week|kw|semaine|semana|settimana) ?[0-5]?\d(?![/.-]\d)
      | {_any_of(_WEEKDAY_NAMES)}(?:,? (?:the )?{_DAY}(?:st|nd|rd|th))? | {_any_of(_MONTH_NAMES)}
      | (?-i:March|MARCH|Jan|Mai|May(?! (?:I|[Ww]e|[Yy]ou|[Bb]e|[Hh]ave|[Nn]ot|[Tt]he)\b)(?! [A-Z][a-z]+ ))
      | (?:spring|summer|fall|autumn|winter) {_YEAR} | (?<![#.$/]){_YEAR}(?:[-/]{_YEAR})?(?![.,-]?\d)""",
    "time": rf"""{_CLOCK}(?:[:.][0-5]\d(?::[0-5]\d)?)? ?(?:[ap]\.m\.?|[ap]m|uhr|uur)
      | {_CLOCK}:[0-5]\d(?::[0-5]\d)?(?: ?(?:[ecmp][sd]t|ces?t|gmt|utc))?
      | {_CLOCK}h[0-5]\d | \d\d?[時点](?:\d\d?分|半)?""",
    "version": r"""v\d+(?:\.\d+)*(?:-?(?:rc|beta|alpha)\d*)?
      | \d+(?:\.(?:\d+|x)){2,}(?<!\.\d{3})(?:-?(?:rc|beta|alpha|pre|[ab])?\d+)?
      | \d+\.\d+-?(?:rc|beta|alpha|pre)\d*
      | (?:(?<=version )|(?<=release )|(?<=(?-i:[a-z]) )(?=\d\d?\.\d\d?(?![\d%]| ?[mb]illion)))\d+\.\d+""",
    "id": r"""# ?[a-z]{0,4}-?\d[a-z0-9]*(?:[-.][a-z0-9]*\d[a-z0-9]*)* | \d{6,} | \d{2,}(?:-\d{2,}){2,}
      | (?-i:[A-Z]{2,10})(?:-\d{2,})+(?<!COVID-19)
      | (?=(?:[a-z]{0,12}\d){4})(?=\d*[a-z])[a-z0-9]{6,}(?:-\d+)*""",
    "number": rf"(?<![a-z][._])(?<!\d[._]){_AMOUNT}(?:/\d+|st|nd|rd|th|%)?",
}
_ANY_RULE = "|".join(f"(?P<{kind}>{rule})" for kind, rule in _RULES.items())
_FACTOID = re.compile(f"{_START}(?:{_LAYOUT.sub('', _ANY_RULE)}){_END}", re.I)
_NAMES_AN_ID = re.compile(rf"(?:{_START}{_any_of(_ID_WORDS)}|n[°º.]|番号|订单号?)[.:：]? ?$", re.I)
_IN_PATCH_TAG = re.compile(r"\[[^\]]*(?:PATCH|RFC)[^\]]*$", re.I)


def find_by_rule(subject: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and kind of each factoid, from left to right."""
    for found in _FACTOID.finditer(subject):
        kind, start = str(found.lastgroup), found.start()
        if kind == "date" and _IN_PATCH_TAG.search(subject, 0, start):
            kind = "number"  # [PATCH 2/5]
        elif (
            found[0].isdigit()
            and len(found[0]) > 2
            and _NAMES_AN_ID.search(subject, max(0, start - 16), start)
        ):
            kind = "id"
        yield start, found.end(), kind
