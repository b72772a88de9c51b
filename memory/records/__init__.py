"""Versioned records: state that is edited in place, as streams of events in the log."""
