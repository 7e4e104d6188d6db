"""Who wrote a message, its section, its kind, and whether it asks for action."""

from enum import StrEnum


class Section(StrEnum):
    """The fixed upper level of folders. The value is the folder's name.

    The order is that of the shipped weights: two sections of notices, then two of broadcasts.
    """

    TRANSACTIONS = "Transactions"
    NOTIFICATIONS = "Notifications"
    OFFERS = "Offers"
    NEWSLETTERS = "Newsletters"
    LISTS = "Lists"
    CONVERSATIONS = "Conversations"

    @property
    def is_broadcast(self) -> bool:
        """Whether its mail is the same for every reader, as against a notice about one reader's affairs."""
        return self in (Section.OFFERS, Section.NEWSLETTERS)


class Kind(StrEnum):
    """Sorts of mail that cut across senders, in the order of the shipped weights."""

    INVOICE = "invoice"  # also receipts and bills
    DELIVERY = "delivery"
    TRAVEL = "travel"
