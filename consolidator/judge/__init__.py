"""Tells duplicates, contradictions and look-alikes apart."""

from accord.consolidator.judge.judge import Judge, Pair

__all__ = ["Judge", "Pair"]
