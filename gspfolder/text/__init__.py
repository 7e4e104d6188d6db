"""Tokens, factoids, stop lists and banners."""
