"""What particular providers and servers do, as tables and tests that the rest of the package consults.

A new quirk goes here, with a simulation in tests/servers/simulated.py and a row in docs/providers.md.
Quirks are recognised by what the server says, not by its host name; providers.py has the sign-in settings.
"""

import re
from collections.abc import Collection

# Replies

# The words for throttling, both at sign-in and later.
_THROTTLING = "throttl|bandwidth limit|rate limit"  # the second is Gmail's, the third Yahoo's
# These end the cycle at once. Throttling in other words is found out by its effect, a few commands later.
BUSY = re.compile(rf"{_THROTTLING}|\[(UNAVAILABLE|INUSE)]|server unavailable", re.I)
# At sign-in: a wrong secret, a limit on the account, and a passing fault of the server.
SIGN_IN_REFUSED = re.compile(r"\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED)]", re.I)
SIGN_IN_LIMITED = re.compile(rf"{_THROTTLING}|\[(LIMIT|OVERQUOTA)]|too many|maximum number|exceeded", re.I)
SIGN_IN_TEMPORARY = re.compile(
    r"\[(UNAVAILABLE|INUSE|SERVERBUG)]|temporar|try again|unavailable|server error", re.I
)
NO_SUCH_MAILBOX = re.compile("NONEXISTENT|TRYCREATE|Mailbox doesn't exist")  # the last is Dovecot's
NOT_ABOUT_A_MESSAGE = re.compile("quota|NOPERM|TRYCREATE|NONEXISTENT|READ-ONLY|LIMIT|permission", re.I)
NO_MORE_KEYWORDS = re.compile("too many|limit|keyword|flags", re.I)
GMAIL_DAILY_BYTES = 1_500_000_000  # of the 2,500 MB a day that all the owner's clients share
# Yahoo says this of a single message that it cannot read, as well as when it is down.
PERHAPS_ONE_MESSAGE = "[UNAVAILABLE]"
# Microsoft accepts the sign-in, and then answers every command with this.
NOT_CONNECTED = "authenticated but not connected"
NOT_CONNECTED_ADVICE = (
    "The server accepted the sign-in but opens no mailbox ({}); turn IMAP on (at Outlook.com it starts off: "
    "Settings, Mail, Forwarding and IMAP) and check that username is the account that signed in; if both "
    "are right, wait a while."
)


def suggested_wait(reply: str) -> float:
    """The seconds to leave a busy server alone. Microsoft names them; Gmail's block lasts up to a day."""
    if suggested := re.search(r"(\d{1,9}) milliseconds", reply):
        return min(int(suggested[1]) / 1000, 3600.0)
    return 3600.0 if "bandwidth" in reply.lower() else 60.0


# Capabilities

GMAIL = "X-GM-EXT-1"


def can_expunge(capabilities: Collection[str]) -> bool:
    """On Gmail, \\Deleted can destroy a message under all its labels."""
    return "UIDPLUS" in capabilities and GMAIL not in capabilities


# Mailboxes

GMAIL_MAILBOXES = ("[Gmail]/", "[Google Mail]/")
GMAIL_ARCHIVED = "Archived"

# Proton Bridge takes new mailboxes only under these two. A move to a label leaves the original in place.
PROTON_FOLDERS, PROTON_LABELS = "Folders", "Labels"


# Special-use attributes, and for servers that mark nothing, the names that clients give those mailboxes.
SPECIAL_NAMES = {
    "\\sent": r"sent( items| mail| messages|-mail)?|gesendet(e (objekte|elemente))?"
    r"|(éléments |messages )?envoyés|(elementos |itens )?enviad[oa]s|(posta )?inviata|verzonden( items)?",
    "\\trash": r"trash|bin|deleted( items| messages)?|papierkorb|gelöschte (objekte|elemente)|corbeille"
    r"|éléments supprimés|papelera|elementos eliminados|cestino|prullenbak|verwijderde items|lixeira|lixo",
    "\\junk": r"junk( e-?mail| mail)?|spam|bulk( mail)?|(courrier )?indésirables?|correo no deseado"
    r"|posta indesiderata|ongewenste e-?mail",
    "\\drafts": r"drafts?|entwürfe|brouillons|borradores|bozze|concepten|rascunhos",
    "\\archive": r"archives?|archiv|archivo|archivio|archief|arquivo",
    "\\all": r"all mail",
    "\\flagged": r"starred",
    "\\important": r"(?!)",  # known only by its attribute
}

# Top-level mailboxes that are not for received mail: it would be hidden, sent or woken up there.
NOT_FOR_MAIL_ATTRIBUTES = frozenset({"\\snoozed", "\\scheduled", "\\memos", "\\outbox", "\\templates"})
NOT_FOR_MAIL = re.compile(
    r"calendar|kalender|calendrier|calend[aá]rio|agenda"
    r"|(suggested |emailed )?contacts|kontakte|contac?tos|contatti|contactpersonen"
    r"|tasks|aufgaben|tâches|tareas|attività|taken|tarefas"
    r"|notes|notizen|notas|note|notities|anotações|journal|di[aá]rio|logboek"
    r"|outbox|unsent messages|postausgang|bo[iî]te d['\u2019]envoi|bandeja de salida|posta in uscita"
    r"|postvak uit|caixa de saída"
    r"|sync issues|synchronisierungsprobleme|problèmes de synchronisation|problemas de sincroniza(ción|ção)"
    r"|problemi di sincronizzazione|synchronisatieproblemen"
    r"|conversation history|verlauf der unterhaltung|historique des conversations|chats"
    r"|historial de conversaciones|cronologia conversazioni|gesprekgeschiedenis|histórico de conversas?"
    r"|rss[ -](feeds|subscriptions)|snoozed|(all )?scheduled|send later|templates|recovered messages"
)
