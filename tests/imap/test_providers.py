import pytest

from gspfolder.config import Account
from gspfolder.imap import providers


@pytest.mark.parametrize(
    ("address", "name"),
    [
        (" Ann@GMail.com ", "Gmail"),
        ("ann@hotmail.co.uk", "Microsoft"),
        ("ann@yahoo.com.br", "Yahoo"),
        ("ann@pm.me", "Proton Mail Bridge"),
        ("ann@yahoo.co.jp", None),
        ("ann@outlook.example.org", None),
        ("gmail.com@example.org", None),
    ],
)
def test_an_address_finds_its_provider(address, name):
    assert getattr(providers.for_address(address), "name", None) == name


@pytest.mark.parametrize("provider", providers.PROVIDERS, ids=lambda provider: provider.name)
def test_every_provider_makes_a_valid_account(provider):
    settings = {key: getattr(provider, key) for key in ("host", "port", "security")}
    account = Account(username="ann", **settings)
    assert providers.for_host(account.host) is (None if account.host == "127.0.0.1" else provider)
