"""Bytes to text that is safe to store and to print."""

import codecs
import re
import unicodedata
from email.errors import HeaderParseError
from email.header import decode_header

import webencodings

_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)

# The charsets of mail that browsers do not read, by label.
_MAIL_LABELS = """utf-7 unicode-1-1-utf-7 iso-2022-kr iso-2022-jp-1 iso-2022-jp-2 hz-gb-2312 ibm437 ibm850
    ibm852 cp437 cp850 cp852 cp874 cp932 cp936 cp949 cp950"""
_MAIL_CHARSETS = {label: webencodings.Encoding(label, codecs.lookup(label)) for label in _MAIL_LABELS.split()}

# Windows punctuation is routinely labelled ISO-8859-1, where those bytes are control codes.
_VISIBLE = {chr(code): bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_VISIBLE |= dict.fromkeys("\t\x0b\x0c\xa0\u2007\u202f", " ") | dict.fromkeys("\u2028\u2029", "\n")
_INVISIBLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u2007\u200b-\u200f\u2028-\u202f\u2060-\u2069"
    "\ud800-\udfff\ufeff]"
)
# Normalizing takes time with the square of a run of accents, so it is done a few words at a time.
_PIECE = re.compile(r".{1,300}\S{0,100}", re.S)


def decode(data: bytes, charset: str | None) -> str:
    """In the declared charset, as a browser reads that label. Without a known label, in UTF-8."""
    label = (charset or "").lower()
    encoding = _MAIL_CHARSETS.get(label) or webencodings.lookup(label) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    return text


def printable(text: str) -> str:
    """Without control codes, surrogates, direction overrides and zero-width padding."""
    if text.isascii() and text.isprintable():
        return text
    pieces = _PIECE.findall(_INVISIBLE.sub(lambda found: _VISIBLE.get(found[0], ""), text))
    return "".join(unicodedata.normalize("NFC", piece) for piece in pieces)


def header_text(value: str) -> str:
    """One printable line, with its encoded words decoded."""
    return printable(_ENCODED_WORDS.sub(_decode_words, value)).replace("\n", " ").strip()


def _decode_words(words: re.Match[str]) -> str:
    try:
        chunks = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(decode(data, charset) if isinstance(data, bytes) else data for data, charset in chunks)
