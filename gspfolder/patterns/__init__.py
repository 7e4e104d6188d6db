"""Mining, grouping and selecting generalized sentence patterns."""
