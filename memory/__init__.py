"""The write side: events, the log, leases and the database."""
