"""Which organisation a host belongs to."""

from functools import cache, lru_cache
from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList


@lru_cache(maxsize=50_000)
def domain(address: str) -> str:
    """The registered domain: shop.co.uk for orders@mail.shop.co.uk."""
    host = address.rpartition("@")[2]
    return _suffixes(punycode="xn--" in host).privatesuffix(host) or host


@cache
def _suffixes(punycode: bool) -> PublicSuffixList:
    """The list that comes with the library, and a host of many tenants that it leaves out."""
    rules = [*Path(PSLFILE).read_text("utf-8").splitlines(), "onmicrosoft.com"]
    return PublicSuffixList(rules, accept_encoded_idn=punycode)  # encoding the rules is slow
