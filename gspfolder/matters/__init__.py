"""Finds the mail of one matter, such as a trip, an order or a project."""
