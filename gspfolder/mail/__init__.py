"""Bytes to a Message, and local mailboxes."""
