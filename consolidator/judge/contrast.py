"""Where two notes differ: in typed values, in names and in other words."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from accord.consolidator.judge.notes import Note, read
from accord.memory.forks import cached_property
from accord.projections.text.values import Value

_EXACT = re.compile(r"^(?![a-z]\d+[a-z]$).*[\d/.@+#]")  # k8s and a11y are words.
_SPARE_WORDS = 4


class Item(NamedTuple):
    start: int
    end: int
    key: str
    own: bool
    named: bool
    """A name or a value."""


@dataclass(frozen=True)
class Side:
    """A note, seen against another."""

    note: Note
    other: Note

    @cached_property
    def own_values(self) -> list[Value]:
        """The values that the other note neither has, nor sharpens, nor blurs."""
        return [
            value
            for value in self.note.values
            if not any(_compatible(value, theirs) for theirs in self.other.values) and not self._spelt(value)
        ]

    @cached_property
    def sharper_values(self) -> list[Value]:
        vague = [v for v in self.other.values if not any(map(v.equals, self.note.values))]
        return [value for value in self.note.values if any(map(value.refines, vague))]

    @property
    def english(self) -> bool:
        """A note too terse to tell passes if it has at most one word that an English note lacks."""
        if self.note.english:
            return True
        return self.other.english and self.note.text.isascii() and len(self.own_words) <= 1

    @property
    def holds_more(self) -> bool:
        """Whether something would be lost if the other note stood for this one, whatever the models say."""
        if self.sharper_values or any(_EXACT.search(value.text) for value in self.own_values):
            return True
        against = Side(self.other, self.note)
        return (
            bool(self.own_values and against.own_values)  # Alone, "one of" or "sort_key" may be wording.
            or len(self.own_content) >= 3 * len(against.own_content) + _SPARE_WORDS
            or self._renames(against)
        )

    @cached_property
    def own_words(self) -> list[int]:
        """The places of the words that the other note lacks, even abbreviated or run together."""
        mine, theirs = self.note, self.other
        shortened = {i for form in theirs.spellings & mine.short_forms.keys() for i in mine.short_forms[form]}
        return [
            i
            for i, word in enumerate(mine.words)
            if not (word.stem in theirs.stems or i in shortened or word.spelling in theirs.short_forms)
        ]

    @cached_property
    def own_content(self) -> list[int]:
        return [place for place in self.own_words if self.note.words[place].content]

    @cached_property
    def names(self) -> list[int]:
        """A capital that opens a sentence counts if the word is rare, or the next has one too."""
        words = self.note.words
        return [
            i
            for i, word in enumerate(words)
            if word.capital
            and word.content
            and (
                not word.opening
                or self.note.meaning.rarity[i] == 1
                or any(after.capital and after.start == word.end + 1 for after in words[i + 1 : i + 2])
            )
        ]

    @cached_property
    def own_names(self) -> list[int]:
        return [place for place in self.names if place in self.own_words]

    @cached_property
    def items(self) -> list[Item]:
        """The note as a sequence of stems and values."""
        note, own, names = self.note, set(self.own_words), set(self.names)
        items = [
            Item(word.start, word.end, word.stem, word.content and i in own, i in names)
            for i, word in enumerate(note.words)
            if not any(value.start <= word.start < value.end for value in note.values)
        ]
        items += [Item(v.start, v.end, v.text, v in self.own_values, True) for v in note.values]
        return sorted(items)

    @cached_property
    def differences(self) -> list[list[Item]]:
        """The unbroken runs of words and values that the other note lacks."""
        return [list(run) for own, run in groupby(self.items, attrgetter("own")) if own]

    def likeness(self, place: int) -> float:
        """How near a word's spelling is to a word of the other note, as a typo or a short form is."""
        word = self.note.words[place].text
        others = [theirs.text for theirs in self.other.words if theirs.stem not in self.note.stems]
        if any(min(len(word), len(o)) > 2 and (word.startswith(o) or o.startswith(word)) for o in others):
            return 1.0
        return max((SequenceMatcher(None, word, o).ratio() for o in others if o[:1] == word[:1]), default=0.0)

    def _renames(self, against: "Side") -> bool:
        """One slot with two names is two facts, unless one is short for the other: "Sr", "Senior"."""
        mine, theirs = self._name_slots(), against._name_slots()
        return any(not _abbreviates(mine[slot], theirs[slot]) for slot in mine.keys() & theirs.keys())

    def _name_slots(self) -> dict[tuple[str, str], str]:
        """Each name that only this note has, by its neighbours."""
        keys = ["", *(item.key for item in self.items), ""]
        return {
            (keys[i], keys[i + 2]): self.note.text[item.start : item.end].lower()
            for i, item in enumerate(self.items)
            if item.own and item.named
        }

    def _spelt(self, value: Value) -> bool:
        """max_size, where the other note says "max size"."""
        if value.kind != "identifier" or any(c.isdigit() or c in "/+#" for c in value.text):
            return False
        if any(
            theirs.kind == "identifier" and theirs.text not in self.note.text for theirs in self.other.values
        ):
            return False
        parts = [word for word in self.note.words if value.start <= word.start < value.end]
        return all(word.stem in self.other.stems for word in parts)


def sides(first: Note, second: Note) -> tuple[Side, Side]:
    return Side(first, second), Side(second, first)


def leads(one: str, other: str) -> bool:
    """Whether `one` is read first. The longer text is, so that no verdict depends on which came first."""
    return (len(one), other) >= (len(other), one)


def aligned(first: str, second: str) -> tuple[Note, Note]:
    """Both notes, with equal values written alike, so that no model has to convert units."""
    if not leads(first, second):
        return aligned(second, first)[::-1]
    model = read(first)
    return model, read(_harmonise(model, read(second)))


def _harmonise(model: Note, note: Note) -> str:
    text = note.text
    written = {value.text for value in model.values}
    for value in reversed(note.values):
        twin = next(filter(value.equals, model.values), None)
        if twin and value.text not in written and _is_ordinal(value) == _is_ordinal(twin):
            text = text[: value.start] + twin.text + text[value.end :]
    return text


def _is_ordinal(value: Value) -> bool:
    """The second floor is not two floors."""
    spelt = value.text.lower()
    return (
        value.kind == "number"
        and bool(value.quantity and not value.quantity.unit)
        and (spelt.endswith(("st", "ond", "2nd", "rd", "th")))
    )


def _compatible(one: Value, other: Value) -> bool:
    return one.equals(other) or one.resembles(other) or one.refines(other) or other.refines(one)


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    return len(short) + 3 <= len(long) and short[0] == long[0] and all(c in letters for c in short)
