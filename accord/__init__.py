"""One memory that many AI agents share."""
