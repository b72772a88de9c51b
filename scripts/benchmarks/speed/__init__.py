"""Accord's speed beside its peers'. See docs/speed.md.

The peers' environment imports this package too, so it imports nothing itself.
"""
