"""Model-written mail of two trips, of which only some names its city."""

from tests import letters
from tests.servers.owner import Letter

AIRLINE, HOTELS = "Skylark Air <noreply@skylark.example>", "Roomlark <noreply@roomlark.example>"
FOOTER = "\nCustomer number 88112233. Skylark Air, Harbour Road 4, Dublin"


def notice(number, sender, subject, text, flags=letters.SEEN):
    return Letter(
        letters.raw("invoices", number, {"From": sender, "Subject": subject}, text),
        flags,
        letters.lately(number),
    )


def trip(city, code, first):
    """The booking, the boarding pass, the hotel and its receipt."""
    stay = f"4402.187.{first}"
    return [
        notice(first, AIRLINE, "Booking confirmed", f"Your flight SK212 to {city}. Booking {code}.{FOOTER}"),
        notice(first + 1, AIRLINE, "Your boarding pass", f"Flight SK212, seat 14A. Booking {code}.{FOOTER}"),
        notice(
            first + 2, HOTELS, f"Your stay in {city} is confirmed", f"Two nights, room for two. No. {stay}"
        ),
        notice(first + 3, HOTELS, "Payment received", f"Thank you, we have received 312 EUR for {stay}."),
    ]


LISBON, STOCKHOLM = trip("Lisboa", "K7QW2M", 300), trip("Stockholm", "ZP4T8D", 320)
