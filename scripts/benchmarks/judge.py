"""Duplicates merged, conflicts caught and facts lost, with all rows of a set in one store."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import comb
from pathlib import Path
from typing import Any
from unittest import mock

import accord
from accord.consolidator.judge import Judge
from scripts.benchmarks import datasets, judge_baselines
from scripts.benchmarks.belief import new_store
from scripts.benchmarks.datasets import LabelledPair

START = datetime(2024, 1, 1, tzinfo=UTC)
PAWS_PAIRS = 600
# How FactConsolidation words its relations. These only score the result: the judge knows none of them.
_ONE_VALUE = (
    r"The (?:capital|chief executive officer|chairperson|director|head coach|President|Prime Minister"
    r"|Governor|Mayor|author|official language) of .+? is |The name of the current head of .+? is "
    r"|The headquarters of .+ is located in the city of "
    r"|The (?:company that produced|origianl broadcaster of) .+? is "
    r"|.+ (?:was born|died|was founded) in the city of |.+ is located in the continent of |.+ is married to "
    r"|.+ was created in the country of |.+ is affiliated with the religion of "
)
_SEVERAL_VALUES = (
    r".+ (?:is a citizen of|is associated with the sport of|was (?:performed|founded|created|developed) by"
    r"|plays the position of|speaks the language of|is famous for|worked in the city of|works in the field of"
    r"|was written in the language of|is employed by|was educated is|plays is|child is) "
)


@dataclass(frozen=True)
class Outcome:
    memories: list[accord.Memory]
    """The memory of each row."""
    rate: float
    stages: Counter[str]


def run(data: Path) -> None:
    warm_up()
    notes(datasets.labelled_pairs(datasets.HELD_OUT))
    for split in ("dev", "train"):
        webnlg(data, split)
    paws(data)
    factconsolidation(data)
    locomo(data)


def warm_up() -> None:
    """Load the models and the libraries, as the plain embedding is given time to."""
    paired([LabelledPair("The door was shut for 5 hours.", "The door was closed for 5 hours.", "same")])


def consolidated(store: accord.Store, rows: list[dict[str, Any]]) -> Outcome:
    observations = store.observe_many(rows)
    stages: Counter[str] = Counter()
    compare = Judge.compare

    def counting(judge, pairs):
        verdicts = compare(judge, pairs)
        stages.update(verdict.stage for verdict in verdicts)
        return verdicts

    with mock.patch.object(Judge, "compare", counting):
        started = time.perf_counter()
        report = store.consolidate()
        seconds = time.perf_counter() - started
    assert report.error is None, report.error
    memory_of = {id: memory for memory in store.memories() for id in memory.observation_ids}
    return Outcome([memory_of[seen.id] for seen in observations], len(rows) / seconds, stages)


def paired(pairs: list[LabelledPair]) -> tuple[Outcome, list[tuple[accord.Memory, accord.Memory]]]:
    """One agent notes every first text, and another every second text a month later."""
    rows = [{"text": pair.a, "agent": "early", "observed_at": START} for pair in pairs]
    rows += [{"text": pair.b, "agent": "late", "observed_at": START + timedelta(days=30)} for pair in pairs]
    with new_store() as store:
        outcome = consolidated(store, rows)
    return outcome, list(zip(outcome.memories[: len(pairs)], outcome.memories[len(pairs) :], strict=True))


def notes(pairs: list[LabelledPair]) -> None:
    print(f"\nAgent notes: {len(pairs)} model-labelled pairs from domains not fitted on")
    print(f"{'':28}{'merged':>9}{'caught':>9}{'lost':>9}{'false':>9}")
    outcome, memories = paired(pairs)
    texts = defaultdict(set)
    for pair, (first, second) in zip(pairs, memories, strict=True):
        texts[first.id].add(pair.a)
        texts[second.id].add(pair.b)
    results = []
    for pair, (first, second) in zip(pairs, memories, strict=True):
        # A merge with another row, or a supersession by one, counts against this row.
        strayed = any(texts[memory.id] - {pair.a, pair.b} for memory in (first, second))
        outdated = pair.label == "conflict" and not pair.outdated
        hidden = second.status == "superseded" or (first.status == "superseded" and not outdated)
        linked = second.id in [rival.id for rival in first.rivals]
        disputed = bool(first.rivals or second.rivals)
        results.append((first.id == second.id, linked, strayed or hidden, disputed))
    _print_notes("Accord", pairs, results)
    english = [row for row in zip(pairs, results, strict=True) if not row[0].kind.startswith("lang")]
    _print_notes("Accord, English rows", *map(list, zip(*english, strict=True)))
    merges = [(merged, False, False, False) for merged in judge_baselines.merges(pairs)]
    _print_notes(f"{judge_baselines.COSINE}, pair by pair", pairs, merges)
    print_cost(outcome, [text for pair in pairs for text in (pair.a, pair.b)])


def _print_notes(name: str, pairs: list[LabelledPair], results: list[tuple[bool, bool, bool, bool]]) -> None:
    rows = [(pair.label, *result) for pair, result in zip(pairs, results, strict=True)]
    figures = [
        [merged for label, merged, *_ in rows if label == "same"],
        [caught for label, _, caught, *_ in rows if label == "conflict"],
        [hidden or (merged and label != "same") for label, merged, _, hidden, _ in rows],
        [disputed for label, *_, disputed in rows if label != "conflict"],
    ]
    print(f"{name:28}", *(f"{share(figure):8.1%}" for figure in figures), flush=True)


def webnlg(data: Path, split: str) -> None:
    texts, facts = zip(*datasets.webnlg(data, split), strict=True)
    print(f"\nWebNLG {split}: {len(texts)} sentences of one fact each\n{'':28}{'precision':>10}{'recall':>9}")
    with new_store() as store:
        rows = [
            {"text": text, "agent": f"writer-{n % 7}", "observed_at": START} for n, text in enumerate(texts)
        ]
        outcome = consolidated(store, rows)
    clusterings = {"Accord": [memory.id for memory in outcome.memories]}
    clusterings[judge_baselines.COSINE] = judge_baselines.clusters(texts)
    for name, clusters in clusterings.items():
        right, found, true = (
            sum(comb(size, 2) for size in Counter(keys).values())
            for keys in (zip(clusters, facts, strict=True), clusters, facts)
        )
        print(f"{name:28}{right / found:10.3f}{right / true:9.3f}")
    print_cost(outcome, list(texts))


def paws(data: Path) -> None:
    pairs = datasets.paws(data)[:PAWS_PAIRS]
    print(f"\nPAWS: {len(pairs)} pairs not fitted on\n{'merged':28}{'paraphrases':>12}{'others':>9}")
    merges = {"Accord": [first.id == second.id for first, second in paired(pairs)[1]]}
    merges[judge_baselines.COSINE] = judge_baselines.merges(pairs)
    for name, merged in merges.items():
        same, others = (
            share([done for done, pair in zip(merged, pairs, strict=True) if pair.label == label])
            for label in ("same", "compatible")
        )
        print(f"{name:28}{same:12.1%}{others:9.1%}", flush=True)


def factconsolidation(data: Path, names: tuple[str, ...] = ("sh_6k", "sh_32k")) -> None:
    for name in names:
        stream = datasets.factconsolidation(data)[name]
        print(f"\nFactConsolidation {name}: {len(stream.facts)} facts")
        rows = [
            {"text": fact, "agent": "reader", "observed_at": START + timedelta(minutes=minute)}
            for minute, fact in enumerate(stream.facts)
        ]
        with new_store() as store:
            outcome = consolidated(store, rows)
            firsts = [(question, store.recall(question.text, k=1)) for question in stream.questions]
        topics = [re.match(f"({_ONE_VALUE})|{_SEVERAL_VALUES}|.+", fact) for fact in stream.facts]
        newest = {topic[0]: topic.string for topic in topics}
        hidden = defaultdict(list)
        for topic, memory in zip(topics, outcome.memories, strict=True):
            replaced = newest[topic[0]] != topic.string
            kind = ("one-valued" if topic[1] else "other") if replaced else "newest"
            hidden[kind].append(
                memory.status == "superseded" or (not replaced and memory.text != topic.string)
            )
        right = [
            any(answer.lower() in hit.text.lower() for hit in hits for answer in question.answers)
            for question, hits in firsts
        ]
        for kind in ("one-valued", "other"):
            flags = hidden[kind]
            print(f"Older value superseded, {kind} relations: {share(flags):.1%} of {len(flags)}")
        print(f"Newest value lost: {share(hidden['newest']):.2%} of {len(hidden['newest'])}")
        print(f"First hit states the newest value: {share(right):.1%} of {len(right)}")
        print_cost(outcome, stream.facts)


def locomo(data: Path) -> None:
    statuses: Counter[str] = Counter()
    for conversation in datasets.locomo(data):
        rows = [
            {"text": turn.note, "agent": turn.speaker, "session": turn.session, "observed_at": turn.at}
            for turn in conversation.turns
        ]
        with new_store() as store:
            outcome = consolidated(store, rows)
        statuses.update(memory.status for memory in outcome.memories)
    superseded, disputed = (statuses[status] / statuses.total() for status in ("superseded", "disputed"))
    print(f"\nLoCoMo: {statuses.total()} turns, {superseded:.2%} superseded, {disputed:.2%} disputed")
    print_cost(outcome, [row["text"] for row in rows])


def print_cost(outcome: Outcome, texts: list[str]) -> None:
    plain = judge_baselines.embedding_rate(texts)
    print(
        f"Speed: {outcome.rate:.1f} a second, 1/{plain / outcome.rate:.1f} of plain embedding's {plain:.0f}"
    )
    total = outcome.stages.total()
    shares = ", ".join(f"{stage} {count / total:.1%}" for stage, count in outcome.stages.most_common())
    print(f"Pairs: {total / len(texts):.1f} for each note, settled by {shares}", flush=True)


def share(flags: list[bool]) -> float:
    return sum(flags) / len(flags)
