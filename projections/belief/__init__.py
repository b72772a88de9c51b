"""The rules of belief: pure functions of evidence, reliability and time. No SQL, no clock, no index."""
