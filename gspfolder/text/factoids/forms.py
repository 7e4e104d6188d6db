"""Factoids that their characters give away in any language: 2024-05-03, 10:30, $5, #123, v1.2, URLs."""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span

DAY = r"(?:3[01]|[12]\d|0?[1-9])"
YEAR = r"(?:19[789]\d|20[0-4]\d)"

# In the patterns below, line breaks and the spaces in " | " are layout. Any other space is meant.
_LAYOUT = re.compile(r"\n +| (?=\| )|(?<= \|) ")
# \b will not do, as Chinese and Japanese put no space around a date.
_START = r"(?<![0-9a-zà-ɏ])"
_END = r"(?![0-9a-zà-ɏ])"
_MM = r"(?:1[0-2]|0?[1-9])"
_AMOUNT = r"\d+(?:[.,'’]\d+)*"
_PRICE = rf"(?:\d{{1,3}}(?: \d{{3}})+(?:,\d\d)?|{_AMOUNT})(?:[,.][-–])?"  # also "1 200,50" and "12,-"
_CURRENCY = "usd|eur|gbp|chf|cad|aud|brl|jpy|pln|mxn"
_THAI_MONTH = r"""(?:มกรา|มีนา|พฤษภา|กรกฎา|สิงหา|ตุลา|ธันวา)คม | (?:เมษา|มิถุนา|กันยา|พฤศจิกา)ยน | กุมภาพันธ์
      | (?:ม|มี|พ|ก|ส|ต|ธ)\.ค\. | (?:เม|มิ|ก|พ)\.ย\. | ก\.พ\."""
_CLOCK = r"(?:2[0-4]|[01]?\d)"

# Where several match at one position, the first wins.
_FORMS = {
    "url": r"""(?:https?://|www\.|[a-z0-9-]{2,63}\.(?:com|org|net|io)/(?-i:(?=[a-z0-9])))
      [^\s<>"]*[^\s<>".,;:!?)\]]""",
    "address": r"""[a-z0-9][a-z0-9_.+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+ | (?:\d{1,3}\.){3}\d{1,3}
      | [a-zäöü]{3,30}(?:straße|strasse|straat) \d{1,4}""",
    "money": rf"""(?:(?:us|r|c|a|nt|hk)?[$€£¥₹￥₩฿]|{_CURRENCY}) ?\.?{_PRICE}(?: ?(?:[mb]illion|mm|bn|[kmb]))?
      | {_PRICE} ?(?:€\d\d|[km]?€|[$£円元원]|บาท|zł|{_CURRENCY}|euros?)""",
    "date": rf"""{YEAR}[-/.]{_MM}[-/.]{DAY} | {YEAR}[01]\d[0-3]\d | {YEAR}[-/][01]\d
      | (?:{DAY}/{DAY}/|{DAY}-{DAY}-|{DAY}\.{_MM}\.)(?:{YEAR}|\d\d)(?![-.]\d)
      | [01]\d\.[0-3]\d\.\d\d | {_MM}\.[0-3]\d\.0\d | {_MM}/(?:{YEAR}|0\d|9\d)
      | (?!24/7|1/2{_END})(?:{_MM}/{DAY}(?: ?- ?{_MM}/{DAY}|-{DAY})?|{DAY}/{_MM})(?!/)
      | {DAY}\.{_MM}\.(?!\d) | 0[1-9]-[0-3]\d(?!-) | (?<=the ){DAY}(?:st|nd|rd|th)(?! [a-z])
      | (?:\d{{2,4}} ?[年년] ?)?\d\d? ?[月월](?: ?\d\d? ?[日号號일])?[分份]? | \d{{4}}[年년]
      | (?:วันที่ ?)?(?:\d\d? ?)?(?:{_THAI_MONTH})(?: ?(?:2[05])?\d\d)?
      | (?:星期|周)[一二三四五六日天] | [月火水木金土日]曜日?
      | (?:{YEAR} )?(?:q[1-4]|[1-4]q)(?: ?(?:{YEAR}|'?0\d))? | t[1-4] {YEAR} | (?:week|kw)[0-5]?\d
      | (?-i:May(?! (?:I|[Ww]e|[Yy]ou|[Bb]e|[Hh]ave|[Nn]ot|[Tt]he)\b)(?! [A-Z][a-z]+ ))
      | (?<![#.$/]){YEAR}(?:[-/]{YEAR})?(?![.,-]?\d)""",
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
    "person": r"[一-鿿]{1,4} ?[一-鿿]{1,3} ?(?:さん|(?<![仕模同多客])様)",  # by the Japanese for Mr or Ms
    "number": rf"(?<![a-z][._])(?<!\d[._]){_AMOUNT}(?:/\d+|st|nd|rd|th|%)?",
}
_ANY_FORM = "|".join(f"(?P<{label}>{form})" for label, form in _FORMS.items())
_FACTOID = re.compile(f"{_START}(?:{_LAYOUT.sub('', _ANY_FORM)}){_END}", re.I)
_IN_PATCH_TAG = re.compile(r"\[[^\]]*(?:PATCH|RFC)[^\]]*$", re.I)


def find_forms(doc: Doc, text: str) -> Iterator[Span]:
    """From left to right. A form may cross tokens, so it is sought in the document's text."""
    for found in _FACTOID.finditer(text):
        label = str(found.lastgroup)
        if label == "date" and _IN_PATCH_TAG.search(text, 0, found.start()):
            label = "number"  # [PATCH 2/5]
        if span := doc.char_span(*found.span(), label, alignment_mode="expand"):
            yield span
