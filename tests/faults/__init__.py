"""Nothing is lost, doubled or marked read, whatever fails when."""
