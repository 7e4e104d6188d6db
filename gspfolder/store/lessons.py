"""What the owner's gestures teach. Like the streams, the lessons are hashes and outlast the mail."""

from gspfolder.learning.types import Gesture, Lessons
from gspfolder.store import messages
from gspfolder.store.database import Database
from gspfolder.text.hashes import content_hash, hash64


def load(db: Database) -> Lessons:
    return {int(key): (time, Gesture(did)) for key, time, did in db.execute("SELECT * FROM lessons")}


def add(db: Database, key: int, gesture: Gesture, now: float) -> None:
    """The sender's waiting mail is judged anew."""
    if (mail := messages.text(db, key)) is None:
        return
    hashes = [content_hash(mail)]
    (machine,) = db.execute("SELECT machine FROM messages WHERE id = ?", (key,)).fetchone()
    from_a_person = mail.sender and not (machine or mail.list_id or mail.bulk)
    if from_a_person and gesture in (Gesture.MUTE, Gesture.UNMUTE):
        hashes.append(hash64(mail.sender))
    db.executemany("REPLACE INTO lessons VALUES (?, ?, ?)", ((str(one), now, gesture) for one in hashes))
    messages.predict_again(db, [mail.sender], with_verdict=True)
