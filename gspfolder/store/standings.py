"""What is believed about each message, as feedback reads and writes it."""

from gspfolder.filing.feedback import Standing
from gspfolder.learning.lessons import Basis
from gspfolder.store.database import Database


def dirty(db: Database) -> list[int]:
    return [key for (key,) in db.execute("SELECT id FROM messages WHERE dirty")]


def load(db: Database, key: int) -> tuple[Standing, int | None]:
    """The standing, and the folder the classifier would have chosen."""
    query = "SELECT folder, basis, not_folder, pinned, verdict FROM messages WHERE id = ?"
    folder, basis, not_folder, pinned, verdict = db.execute(query, (key,)).fetchone()
    return Standing(folder, basis and Basis(basis), not_folder, bool(pinned)), verdict


def save(db: Database, key: int, standing: Standing, corrected: float | None) -> None:
    """The owner has touched the message, so earlier guesses about it no longer count."""
    db.execute(
        """UPDATE messages SET folder = ?, basis = ?, not_folder = ?, pinned = ?,
           corrected = coalesce(?, corrected), verdict = NULL, seed = iif(folder IS ?1, seed, NULL)
           WHERE id = ?""",
        (standing.folder, standing.basis, standing.not_folder, standing.pinned, corrected, key),
    )


def note_reviewed(db: Database, key: int, doubled: bool) -> None:
    db.execute(
        """UPDATE messages SET dirty = 0, doubled = ?, stage = iif(stage = 'gone', 'unfetched', stage)
           WHERE id = ?""",
        (doubled, key),
    )
    db.execute("UPDATE places SET was_present = present WHERE message = ?", (key,))


def doubled(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM messages WHERE doubled").fetchone()[0])


def taken_out_of(db: Database, folder: int, since: float) -> list[int | None]:
    """Where each message went that the owner has lately taken out of the folder."""
    query = "SELECT folder FROM messages WHERE corrected >= ? AND not_folder = ?"
    return [destination for (destination,) in db.execute(query, (since, folder))]
