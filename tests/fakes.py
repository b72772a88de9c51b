"""Quick stand-ins for the models, with a hook for injecting a fault or holding a pass in place."""

import re
import zlib
from dataclasses import replace

import numpy as np

from accord.memory.events import Verdict


class HashEncoder:
    """Texts are as close as the words that they share."""

    name = "hash"
    unrelated = 0

    def __init__(self):
        self.before = lambda texts: None

    def encode(self, texts):
        self.before(texts)
        return [self.encode_query(text)[None] for text in texts]

    def encode_query(self, text):
        vector = np.full(256, 1e-6, np.float32)
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vector / np.linalg.norm(vector)


class SlotJudge:
    """Reads notes such as "pool size is 100; peak is 95".

    A conflict with a "maybe" in it is unsure, and a value that begins with "now" reports a change.
    """

    version = "slots"

    def __init__(self):
        self.before = lambda pairs: None
        self.compared = 0

    def start_pass(self):
        pass

    def compare(self, pairs):
        self.before(pairs)
        self.compared += len(pairs)
        return [_verdict(pair.first.text, pair.second.text) for pair in pairs]


def _slots(text):
    return {match[1].lower(): match for match in re.finditer(r"(\w[\w -]*?) (?:is|equals) ([^;]+)", text)}


def _verdict(first, second):
    a, b = _slots(first), _slots(second)
    if clash := [slot for slot in a if slot in b and a[slot][2] != b[slot][2]]:
        spans = [
            own[clash[0]].span() if own.keys() - other.keys() else None for own, other in ((a, b), (b, a))
        ]
        news = [own[clash[0]][2].startswith("now ") for own in (a, b)]
        changed = "first" if news[1] else "second" if news[0] else None
        return Verdict("conflict", 0.9, "slots", "maybe" not in first + second, None, *spans, changed)
    if a and a.keys() == b.keys():
        return Verdict("same", 0.9, "slots")
    if a and b and (a.keys() < b.keys() or b.keys() < a.keys()):
        return Verdict("detail", 0.9, "slots", fuller="first" if len(a) > len(b) else "second")
    return Verdict("unrelated", 0.9, "slots")


class CarelessJudge(SlotJudge):
    """An older judge. It reads only a slot's last word and a value's first character, and no "equals"."""

    version = "0"

    def compare(self, pairs):
        def misread(observation):
            text = re.sub(r"\w+ (\w+ is \w)[^;]*", r"\1", observation.text).replace(" equals ", " ")
            return replace(observation, text=text)

        return super().compare([type(pair)(misread(pair.first), misread(pair.second)) for pair in pairs])
