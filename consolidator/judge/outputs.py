"""What the judge's models read and answer. Training and inference both rest on this."""

WINDOW = 384
"""Tokens in a pair of notes."""

RELATIONS = ("same", "extends", "repeats", "conflict", "compatible")
"""The first logits. The later note extends the earlier if it adds a fact, and repeats it if it omits one."""

FLAGS = ("change", "earlier_partly", "later_partly")
"""The other logits, for a conflict: whether the later note reports a change, and which has other facts."""
