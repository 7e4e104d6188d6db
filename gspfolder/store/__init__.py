"""One SQLite file per account: messages, folders, journal and model."""
