"""The records' view, and the operations that keep it level with the log."""
