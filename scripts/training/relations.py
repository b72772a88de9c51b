"""Pairs made from relations: ParaRel's patterns and ours, filled with its names and with random values."""

import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from scripts.benchmarks.datasets import LabelledPair

Draw = Callable[[], str]

# For each ParaRel relation: its kind of subject, whether it takes one value, and the patterns that are
# whole sentences with one meaning.
_PARAREL = {
    "P101": ("person", False, (0, 1, 12)),
    "P103": ("person", True, (0, 1, 2, 3)),
    "P1303": ("person", False, (0, 2, 3)),
    "P136": ("person", False, (0, 2)),
    "P140": ("person", True, (0, 1, 2)),
    "P27": ("person", False, (1, 4, 5)),
    "P1412": ("person", False, (0, 1, 3, 4, 7)),
    "P19": ("person", True, (0, 7)),
    "P20": ("person", True, (0, 2, 6)),
    "P937": ("person", False, (0, 2, 3)),
    "P159": ("org", True, (1, 2, 4, 5, 6)),
    "P740": ("org", True, (0, 4, 8, 12)),
    "P463": ("country", False, (0, 1, 2)),
    "P47": ("country", False, (0, 1, 3, 4, 5, 8)),
    "P530": ("country", False, (0, 1, 4, 5)),
    "P36": ("country", True, (0, 1, 2, 3, 6, 7)),
    "P37": ("town", True, (0, 1, 2, 4, 6)),
    "P190": ("town", False, (0, 1, 2, 3)),
    "P30": ("town", True, (0, 1, 2, 3)),
    "P138": ("town", True, (0, 1, 3, 11, 16)),
    "P176": ("product", True, (0, 6)),
    "P178": ("product", True, (0, 1, 4)),
    "P127": ("product", True, (0, 2)),
    "P364": ("work", True, (0, 1, 2, 4)),
    "P407": ("work", True, (0, 2, 5)),
    "P449": ("work", True, (0, 4, 9)),
    "P495": ("work", True, (0, 4, 15)),
}
_POOLS = {
    "person": ("sub_label", "P19 P20 P101 P103 P27"),
    "org": ("sub_label", "P159 P740"),
    "town": ("sub_label", "P37 P17 P190"),
    "work": ("sub_label", "P364 P449 P407"),
    "product": ("sub_label", "P176 P178"),
    "country": ("sub_label", "P530 P36"),
    "city": ("obj_label", "P19 P20"),
    "language": ("obj_label", "P103 P37"),
    "religion": ("obj_label", "P140"),
    "field": ("obj_label", "P101"),
}
# Relations that share a topic here are too close to be called other attributes.
_NEAR_SYNONYMS = (
    {"born"},
    {"died"},
    {"head", "ceo", "president", "chair"},
    {"produced", "developed"},
    {"speak", "communicate"},
    {"continent", "country"},
    {"capacity", "connections"},
    {"favourite", "likes", "dislikes", "allergic"},
    {"married"},
    {"religion", "faith"},
    {"language"},
    {"installed", "stack"},
)
_SERVICES = "auth billing search cache edge ledger mail queue report sync media geo"
_ROLES = "api db worker proxy svc store gateway"
_FIRST_NAMES = "Alice Bob Chen Dana Emeka Farah Goran Hana Ines Jon Kofi Lena Mateo Noor Omar Priya Sam Yuki"
_TICKETS = ("Ticket ", "Ticket #", "Order ", "Issue OPS-", "Case ", "Invoice INV-", "Task T")
_STATES = (("open", "closed"), ("active", "suspended"), ("enabled", "disabled"), ("pending", "cancelled"))


@dataclass(frozen=True)
class Relation:
    name: str
    subjects: str
    one_value: bool
    value: Draw
    patterns: list[str]


def relation_pairs(data: Path, rounds: int) -> Iterator[LabelledPair]:
    """For each relation and round: a paraphrase, another value, another subject and another attribute."""
    chance = random.Random(0)
    pools = _pools(data, chance)
    return _pairs([*_ours("relation", pools, chance), *_pararel(data, chance)], pools, rounds, chance)


def setting_pairs(data: Path, rounds: int) -> Iterator[LabelledPair]:
    """The same for terse notes, which often go without a capital or a full stop."""
    chance = random.Random(1)
    pools = _pools(data, chance)
    for pair in _pairs(list(_ours("setting", pools, chance)), pools, rounds, chance):
        stop, capital = chance.random() < 0.6, chance.random() < 0.8
        texts = [text if stop else text.removesuffix(".") for text in (pair.a, pair.b)]
        a, b = (text[0].upper() + text[1:] if capital else text for text in texts)
        yield replace(pair, a=a, b=b)


def _pairs(
    relations: list[Relation], pools: dict[str, Draw], rounds: int, chance: random.Random
) -> Iterator[LabelledPair]:
    for _ in range(rounds):
        for relation in relations:
            siblings = [other for other in relations if other.subjects == relation.subjects]
            yield from _variants(relation, chance.choice(siblings), pools[relation.subjects], chance)


def _variants(
    relation: Relation, sibling: Relation, subject: Draw, chance: random.Random
) -> Iterator[LabelledPair]:
    s, v, other_s, other_v = subject(), relation.value(), subject(), relation.value()
    if relation.value.__name__ == "state":
        v, other_v = chance.sample(chance.choice(_STATES), 2)
    if (s != other_s or " " in s or "-" in s) and s and (s in other_s or other_s in s):
        return
    if v in other_v or other_v in v or s in (v, other_v):
        return
    if " " in s and " " in other_s and s.split()[0] != other_s.split()[0] and chance.random() < 0.5:
        other_s = chance.choice(
            [f"{s.split()[0]} {other_s.split()[-1]}", f"{other_s.split()[0]} {s.split()[-1]}"]
        )
    pattern, reworded = chance.sample(relation.patterns, 2)

    def pair(second: str, subject: str, value: str, label: str, kind: str) -> LabelledPair:
        texts = pattern.format(s=s, v=v), second.format(s=subject, v=value)
        return LabelledPair(*texts, label, kind, relation.name)

    yield pair(reworded, s, v, "same", "paraphrase")
    label, kind = ("conflict", "one_value") if relation.one_value else ("compatible", "several_values")
    yield pair(chance.choice([pattern, pattern, reworded]), s, other_v, label, kind)
    if other_s != s:
        value = chance.choice([v, other_v])
        yield pair(chance.choice([pattern, pattern, reworded]), other_s, value, "compatible", "other_subject")
    alike = sibling.value is relation.value
    if sibling is not relation and not _overlap(relation, sibling):
        value = v if alike and chance.random() < 0.5 else sibling.value()
        yield pair(chance.choice(sibling.patterns), s, value, "compatible", "other_attribute")


def _overlap(one: Relation, other: Relation) -> bool:
    words = [set(re.findall(r"\w+", " ".join(relation.patterns).lower())) for relation in (one, other)]
    return any(words[0] & topic and words[1] & topic for topic in _NEAR_SYNONYMS)


def _ours(kind: str, pools: dict[str, Draw], chance: random.Random) -> Iterator[Relation]:
    """A line is a relation, or "name = a/b/c", which adds a pool. A relation may list its values likewise."""

    def among(choices: str) -> Draw:
        return lambda: chance.choice(choices.split("/"))

    lines = (Path(__file__).parent / "data" / f"{kind}s.txt").read_text().splitlines()
    for number, line in enumerate(lines[1:]):
        if " | " not in line:
            name, choices = line.split(" = ")
            pools[name] = among(choices)
            continue
        subjects, count, values, *patterns = line.split(" | ")
        value = pools.get(values) or among(values)
        yield Relation(f"{kind} {number}", subjects, count == "one", value, patterns)


def _pararel(data: Path, chance: random.Random) -> Iterator[Relation]:
    for name, (subjects, one_value, chosen) in _PARAREL.items():
        patterns = _column(data / "pararel" / "graphs_json" / f"{name}.jsonl", "pattern")
        filled = [patterns[i].replace("[X]", "{s}").replace("[Y]", "{v}").replace(" .", ".") for i in chosen]
        yield Relation(
            f"relation {name}", subjects, one_value, _names(data, "obj_label", name, chance), filled
        )


def _pools(data: Path, chance: random.Random) -> dict[str, Draw]:
    pick, between = chance.choice, chance.randint

    def day() -> str:
        moment = date(1950, 1, 1) + timedelta(days=between(0, 28_000))
        return moment.strftime(pick(["%Y-%m-%d", "%d %B %Y", "%B %d, %Y"]))

    def state() -> str:
        return pick(pick(_STATES))

    return {name: _names(data, *source, chance) for name, source in _POOLS.items()} | {
        "service": lambda: (
            f"{pick(_SERVICES.split())}-{pick([pick(_ROLES.split()), f'{between(1, 40):02}'])}"
        ),
        "ticket": lambda: f"{pick(_TICKETS)}{between(1, 10 ** between(2, 5))}",
        "count": lambda: str(between(2, 10 ** between(1, 5))),
        "year": lambda: str(between(1850, 2026)),
        "money": lambda: f"{pick('$€£')}{between(5, 900)}{pick(['', '.50', ' million', ',000'])}",
        "length": lambda: f"{between(2, 900)}{pick(['', '.5'])} {pick(['m', 'metres', 'feet'])}",
        "duration": lambda: f"{between(2, 90)} {pick(['seconds', 'minutes', 'hours', 'days'])}",
        "version": lambda: f"{between(0, 9)}.{between(0, 20)}.{between(0, 9)}",
        "code": lambda: "".join(chance.sample("BCDFGHKLMNPRSTVX", 3)) + pick(["", f"-{between(10, 999)}"]),
        "percent": lambda: f"{between(1, 99)}%",
        "age": lambda: str(between(18, 80)),
        "clock": lambda: pick([f"{between(0, 23):02}:{between(0, 3) * 15:02}", f"{between(1, 11)}pm"]),
        "address": lambda: f"10.0.{between(0, 9)}.{between(1, 250)}",
        "path": lambda: f"/srv/{pick(_SERVICES.split())}/{pick(_ROLES.split())}.txt",
        "first_name": lambda: pick(_FIRST_NAMES.split()),
        "none": str,
        "date": day,
        "state": state,
    }


def _names(data: Path, column: str, relations: str, chance: random.Random) -> Draw:
    files = [data / "pararel" / "trex_lms_vocab" / f"{relation}.jsonl" for relation in relations.split()]
    names = sorted({name for file in files for name in _column(file, column)})
    return lambda: chance.choice(names)


def _column(file: Path, name: str) -> list[str]:
    return [json.loads(line)[name] for line in file.read_text(encoding="utf-8").splitlines()]
