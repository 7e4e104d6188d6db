import pytest

from tests.household import Household


@pytest.fixture
def house(owner, tmp_path):
    return Household(owner, tmp_path)


@pytest.fixture
def settled(house):
    """After a first sort of four kinds of mail."""
    return house.sorted()
