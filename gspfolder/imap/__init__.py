"""The connection, sign-in, and the writers for folders, labels and keywords."""
