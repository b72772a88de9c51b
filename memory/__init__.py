"""The write side: events, the log, records, leases and the database."""
