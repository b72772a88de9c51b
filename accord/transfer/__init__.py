"""Moving in and out: the log as JSON Lines, and observations from files."""
