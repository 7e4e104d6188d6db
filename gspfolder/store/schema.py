"""The store's format. A released step is never edited: a change is a new step at the end."""

MIGRATIONS = (
    """
    CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE models (key TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE correspondents (address TEXT PRIMARY KEY) WITHOUT ROWID;

    -- Every mailbox the server has listed. Only watched ones and folders have their mail mirrored.
    CREATE TABLE mailboxes (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        path TEXT NOT NULL,
        listed INTEGER NOT NULL DEFAULT 1,
        watched INTEGER NOT NULL DEFAULT 0,
        validity INTEGER,
        next_uid INTEGER NOT NULL DEFAULT 1,
        modseq INTEGER,
        status TEXT,                  -- the STATUS reply that the mirror is known to match
        scanned REAL NOT NULL DEFAULT 0
    );

    CREATE TABLE folders (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        state TEXT NOT NULL,
        origin TEXT NOT NULL,
        mailbox INTEGER UNIQUE REFERENCES mailboxes,
        keyword TEXT UNIQUE,
        patterns TEXT NOT NULL DEFAULT '[]',
        used REAL,
        proved INTEGER NOT NULL DEFAULT 0
    );
    -- A folder's own profile has source = folder; the others came with a merge.
    CREATE TABLE profiles (folder INTEGER NOT NULL, source INTEGER UNIQUE, data BLOB NOT NULL);

    -- One row for each fingerprint. It outlives the mail, so that mail which comes back is recognised.
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        fingerprint BLOB NOT NULL UNIQUE,
        stage TEXT NOT NULL DEFAULT 'unfetched',
        dirty INTEGER NOT NULL DEFAULT 1,
        fresh INTEGER NOT NULL DEFAULT 1,
        folder INTEGER,
        basis TEXT,
        not_folder INTEGER,
        pinned INTEGER NOT NULL DEFAULT 0,
        corrected REAL,
        undone INTEGER NOT NULL DEFAULT 0,
        doubled INTEGER NOT NULL DEFAULT 0,
        seed INTEGER,
        verdict INTEGER,
        confidence REAL,
        nearest INTEGER,
        reason TEXT
    );
    CREATE INDEX messages_in_work ON messages (stage) WHERE stage IN ('unfetched', 'new', 'undecided');
    CREATE INDEX messages_dirty ON messages (id) WHERE dirty;
    CREATE INDEX messages_doubled ON messages (id) WHERE doubled;
    CREATE INDEX messages_with_verdict ON messages (verdict) WHERE verdict IS NOT NULL;
    CREATE INDEX messages_by_folder ON messages (folder) WHERE folder IS NOT NULL;
    CREATE INDEX messages_unfiled ON messages (pinned, undone, stage, folder, verdict)
        WHERE folder IS NULL AND verdict IS NULL AND stage != 'gone';
    CREATE INDEX messages_corrected ON messages (corrected) WHERE corrected IS NOT NULL;

    -- All that is kept of a message's words. The row goes when the mail does.
    CREATE TABLE headers (
        message INTEGER PRIMARY KEY REFERENCES messages,
        message_id TEXT NOT NULL,
        subject TEXT NOT NULL,
        sender TEXT NOT NULL,
        discussion INTEGER NOT NULL,
        bulk INTEGER NOT NULL,
        dmarc_failed INTEGER NOT NULL
    );
    CREATE TABLE texts (message INTEGER PRIMARY KEY REFERENCES messages, data BLOB NOT NULL);

    -- One row for each copy on the server.
    CREATE TABLE places (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        mailbox INTEGER NOT NULL REFERENCES mailboxes,
        uid INTEGER,                  -- NULL from a change of UIDVALIDITY until the copy is found again
        message INTEGER NOT NULL REFERENCES messages,
        size INTEGER NOT NULL,
        arrived REAL NOT NULL,
        flags TEXT NOT NULL,
        present INTEGER NOT NULL DEFAULT 1,
        was_present INTEGER           -- when feedback last looked; NULL if it never has
    );
    CREATE UNIQUE INDEX places_by_uid ON places (mailbox, uid);
    CREATE INDEX places_present ON places (mailbox, present);
    CREATE INDEX places_by_message ON places (message);

    CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        run REAL NOT NULL,            -- when the cycle or the undo began
        written REAL NOT NULL,
        action TEXT NOT NULL,
        undoing INTEGER NOT NULL,
        folder INTEGER,
        source INTEGER REFERENCES mailboxes,
        target INTEGER REFERENCES mailboxes,
        name TEXT NOT NULL,           -- the keyword, or the mailbox as the server spelled it then
        state TEXT NOT NULL
    );
    CREATE INDEX journal_unsettled ON journal (id) WHERE state != 'settled';
    CREATE TABLE journal_items (
        entry INTEGER NOT NULL REFERENCES journal,
        place INTEGER NOT NULL,
        message INTEGER NOT NULL REFERENCES messages,
        confidence REAL,
        outcome TEXT NOT NULL DEFAULT 'open',
        landed INTEGER,               -- the place that the write made or changed
        PRIMARY KEY (entry, place)
    ) WITHOUT ROWID;
    CREATE INDEX journal_items_by_message ON journal_items (message);
    """,
    "ALTER TABLE folders ADD COLUMN outside INTEGER NOT NULL DEFAULT 0",
    """
    ALTER TABLE places RENAME TO copies;
    ALTER TABLE messages RENAME COLUMN fingerprint TO identity;
    ALTER TABLE messages RENAME COLUMN basis TO label_source;
    ALTER TABLE messages RENAME COLUMN seed TO founder_of;
    ALTER TABLE messages RENAME COLUMN verdict TO prediction;
    ALTER TABLE folders RENAME COLUMN proved TO was_created;
    ALTER TABLE journal_items RENAME COLUMN place TO copy_id;
    ALTER TABLE journal_items RENAME COLUMN landed TO destination;
    UPDATE journal SET state = 'unconfirmed' WHERE state = 'lapsed';
    DROP INDEX places_by_uid;
    DROP INDEX places_present;
    DROP INDEX places_by_message;
    DROP INDEX messages_with_verdict;
    CREATE UNIQUE INDEX copies_by_uid ON copies (mailbox, uid);
    CREATE INDEX copies_present ON copies (mailbox, present);
    CREATE INDEX copies_by_message ON copies (message);
    CREATE INDEX messages_with_prediction ON messages (prediction) WHERE prediction IS NOT NULL;
    CREATE INDEX copies_without_uid ON copies (mailbox, message, size, flags)
        WHERE uid IS NULL AND (present OR was_present);

    ALTER TABLE mailboxes ADD COLUMN listed_below INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE mailboxes ADD COLUMN reset INTEGER NOT NULL DEFAULT 0;

    -- A model from schema 2 cannot be read. Its profiles can, and become the memories.
    DROP TABLE models;
    CREATE TABLE models (key TEXT PRIMARY KEY, data BLOB NOT NULL, checksum INTEGER NOT NULL);
    ALTER TABLE profiles ADD COLUMN checksum INTEGER;
    UPDATE profiles SET checksum = crc32(data);
    DELETE FROM facts WHERE key = 'next_due';
    REPLACE INTO facts SELECT 'stale', 'true' FROM texts LIMIT 1;
    REPLACE INTO facts SELECT 'found_sorted', 'false' FROM folders WHERE origin = 'made' LIMIT 1;
    REPLACE INTO facts SELECT 'found_sorted', 'false' FROM facts WHERE key = 'backlog_sorted';

    -- Mail that release 0.1.0 left in the inbox stays there.
    ALTER TABLE messages ADD COLUMN backlog INTEGER NOT NULL DEFAULT 0;
    UPDATE messages SET backlog = 1, fresh = 0
        WHERE folder IS NULL AND NOT pinned AND NOT undone AND stage IN ('decided', 'undecided')
          AND NOT EXISTS (
              SELECT 1 FROM folders f
              WHERE f.id = prediction AND state IN ('active', 'proposed') AND NOT outside)
          AND (EXISTS (SELECT 1 FROM facts WHERE key = 'last_good') OR EXISTS (SELECT 1 FROM journal));
    DROP INDEX messages_unfiled;
    CREATE INDEX messages_unfiled ON messages (pinned, undone, backlog, stage, folder, prediction)
        WHERE folder IS NULL AND stage != 'gone';

    -- Text from schema 2 lacks fields, so it is fetched again before it is filed.
    ALTER TABLE headers ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
    UPDATE headers SET outdated = 1;
    UPDATE messages SET stage = 'unfetched'
        WHERE folder IS NULL AND NOT pinned AND NOT undone AND NOT backlog AND stage != 'gone';

    ALTER TABLE profiles RENAME TO memories;
    ALTER TABLE folders ADD COLUMN section TEXT;
    ALTER TABLE folders ADD COLUMN is_section INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN attention TEXT;
    ALTER TABLE messages ADD COLUMN machine INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN own_list INTEGER NOT NULL DEFAULT 0;

    -- Fewer than three corrections from schema 2 stay examples, and redirect nothing.
    UPDATE messages SET label_source = 'placed', not_folder = NULL
        WHERE label_source = 'corrected' AND (folder, coalesce(not_folder, 0)) IN (
            SELECT folder, coalesce(not_folder, 0) FROM messages WHERE label_source = 'corrected'
            GROUP BY 1, 2 HAVING count(*) < 3);

    -- What the hold rules ask. Identifiers are kept as hashes.
    ALTER TABLE headers ADD COLUMN parent INTEGER;
    ALTER TABLE headers ADD COLUMN list INTEGER;
    ALTER TABLE headers ADD COLUMN recipients TEXT NOT NULL DEFAULT '';
    ALTER TABLE headers ADD COLUMN delivered_to TEXT NOT NULL DEFAULT '';
    CREATE INDEX headers_by_list ON headers (list) WHERE list IS NOT NULL;
    CREATE INDEX headers_by_sender ON headers (sender);
    ALTER TABLE copies ADD COLUMN read_at REAL;
    CREATE INDEX copies_read ON copies (read_at) WHERE read_at IS NOT NULL;
    CREATE TABLE sent_ids (hash INTEGER PRIMARY KEY);
    CREATE TABLE own_addresses (address TEXT PRIMARY KEY) WITHOUT ROWID;
    -- Sent is read again. It is among the mailboxes that are not mirrored.
    UPDATE mailboxes SET next_uid = 1, status = NULL
        WHERE NOT watched AND NOT EXISTS (SELECT 1 FROM folders WHERE mailbox = mailboxes.id);

    -- The newest mail in the Archive.
    CREATE TABLE archive (
        id INTEGER PRIMARY KEY,
        mailbox TEXT NOT NULL,
        uid INTEGER,                  -- NULL once it has left
        identity BLOB NOT NULL,
        size INTEGER NOT NULL,
        arrived REAL NOT NULL,
        flags TEXT NOT NULL,
        stage TEXT NOT NULL DEFAULT 'listed',
        founder_of INTEGER,
        data BLOB
    );
    CREATE UNIQUE INDEX archive_by_uid ON archive (uid, mailbox);
    CREATE INDEX archive_by_identity ON archive (identity);
    CREATE INDEX archive_by_stage ON archive (stage, uid, arrived, identity);
    """,
    """
    -- Where each message was before a write. A restore shows by putting it back under that UID.
    ALTER TABLE journal_items ADD COLUMN validity INTEGER;
    ALTER TABLE journal_items ADD COLUMN uid INTEGER;
    ALTER TABLE mailboxes RENAME COLUMN listed_below TO reviewed_below;
    REPLACE INTO facts SELECT 'last_look', value FROM facts WHERE key = 'last_good';
    UPDATE mailboxes SET reviewed_below = watched AND validity IS NOT NULL;

    -- Only a watched mailbox's reset is evidence. An open question is asked again if it still arises.
    UPDATE mailboxes SET reset = 2 * (reset AND watched
        AND NOT EXISTS (SELECT 1 FROM facts WHERE key = 'wiped' AND value = '"mine"'));
    DELETE FROM facts WHERE key IN ('wiped', 'next_due');

    -- The rest of the text from schema 2 that may yet be filed is fetched again.
    UPDATE messages SET stage = 'unfetched' WHERE folder IS NULL AND NOT pinned AND stage != 'gone'
        AND id IN (SELECT message FROM headers WHERE outdated);

    -- So is mail from alias services, for its real sender, and so is Sent.
    UPDATE messages SET stage = 'unfetched' WHERE id IN (SELECT message FROM headers
        WHERE sender GLOB '*_at_*' OR sender GLOB '*+*=*@*' OR sender GLOB '*@simplelogin.co'
           OR sender GLOB '*mozmail.com' OR sender GLOB '*@relay.firefox.com'
           OR sender GLOB '*@forwardemail.net');
    UPDATE mailboxes SET next_uid = 1, status = NULL
        WHERE NOT watched AND NOT EXISTS (SELECT 1 FROM folders WHERE mailbox = mailboxes.id);

    -- The model has another layout, and is trained again from the mail, the streams and the memories.
    DELETE FROM models WHERE key = 'model';
    REPLACE INTO facts SELECT 'stale', 'true' FROM texts LIMIT 1;

    -- A folder is as recent as its mail.
    UPDATE folders SET used = min(used, coalesce((
        SELECT max(arrived) FROM messages m JOIN copies p ON p.message = m.id
        WHERE folder = folders.id), used))
        WHERE EXISTS (SELECT 1 FROM facts WHERE key = 'backlog_sorted' AND value = 'true');

    -- Mail that the Sieve script filed, until the hold rules have been asked about it.
    ALTER TABLE messages ADD COLUMN sieved INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX messages_sieved ON messages (id) WHERE sieved;
    """,
    """
    -- The rest of the verdict.
    ALTER TABLE messages ADD COLUMN need REAL;
    ALTER TABLE messages ADD COLUMN kind TEXT;
    ALTER TABLE messages ADD COLUMN section TEXT;
    CREATE INDEX messages_needing ON messages (id) WHERE attention IS NOT NULL AND folder IS NULL;
    ALTER TABLE messages ADD COLUMN answered INTEGER NOT NULL DEFAULT 0;

    -- What the owner's gestures teach, by the hash of a message or of a person's address.
    CREATE TABLE lessons (hash TEXT PRIMARY KEY, time REAL NOT NULL, gesture TEXT NOT NULL) WITHOUT ROWID;

    -- What a folder of the owner's making is for, the name that showed it, and the mail that it asks for.
    ALTER TABLE folders ADD COLUMN purpose TEXT;
    ALTER TABLE folders ADD COLUMN asked_as TEXT;
    ALTER TABLE folders ADD COLUMN asks INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN requested INTEGER;
    CREATE INDEX messages_requested ON messages (requested) WHERE requested IS NOT NULL;

    -- The last filed mailing of each sender is fetched again, for its unsubscribe address.
    UPDATE messages SET stage = 'unfetched' WHERE folder IS NOT NULL AND stage = 'decided'
        AND id IN (SELECT max(message) FROM headers WHERE bulk AND NOT discussion GROUP BY sender);
    """,
)
