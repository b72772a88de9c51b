"""How well recall finds what was asked for: `python -m scripts.benchmarks.recall DATA`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import accord
from accord.projections.search.vectors import FLOATS_UP_TO, VectorIndex
from accord.services import Configuration
from accord.settings import SIGNALS, Settings
from scripts.benchmarks import datasets
from scripts.benchmarks.datasets import Conversation, FactStream
from scripts.benchmarks.recall_questions import IRRELEVANT, PARAPHRASED

Open = Callable[[str], accord.Store]


def run(data: Path) -> None:
    with TemporaryDirectory() as folder, ExitStack() as stores:

        def open_store(name: str) -> accord.Store:
            return stores.enter_context(accord.connect(Path(folder, f"{name}.db")))

        conversations(data, open_store)
        facts(data, open_store)
        relevance(data, open_store)
    approximation(data)


@contextmanager
def without(signal: str) -> Iterator[None]:
    with patch.object(Settings, "signals", frozenset(SIGNALS) - {signal}):
        yield


def conversations(data: Path, open_store: Open) -> None:
    loaded = [(talk, *_observe_turns(talk, open_store(talk.name))) for talk in datasets.locomo(data)]
    print("LoCoMo, categories 1 to 4: share of evidence turns among the first ten observations")
    for signal in ("", *SIGNALS):
        with without(signal):
            rows = [row for talk, store, turns in loaded for row in _evidence_found(talk, store, turns)]
        mean = fmean(found / wanted for _, found, wanted in rows)
        pooled = sum(found for _, found, _ in rows) / sum(wanted for *_, wanted in rows)
        by_category = " ".join(f"{fmean(f / w for c, f, w in rows if c == kind):.2f}" for kind in range(1, 5))
        label = f"without {signal}" if signal else f"{len(rows)} questions"
        print(f"  {label:20} {mean:.3f} per question, {pooled:.3f} pooled; by category {by_category}")


def _observe_turns(talk: Conversation, store: accord.Store) -> tuple[accord.Store, dict[str, str]]:
    observed = store.observe_many(
        {"text": t.note, "agent": t.speaker, "session": t.session, "observed_at": t.at, "key": t.id}
        for t in talk.turns
    )
    store.consolidate()
    return store, {seen.id: turn.id for seen, turn in zip(observed, talk.turns, strict=True)}


def _evidence_found(
    talk: Conversation, store: accord.Store, turns: dict[str, str]
) -> Iterator[tuple[int, int, int]]:
    for question in talk.questions:
        if question.category <= 4 and (wanted := set(question.evidence) & set(turns.values())):
            recalled = [turns[id] for hit in store.recall(question.text) for id in hit.observation_ids]
            yield question.category, len(wanted & set(recalled[:10])), len(wanted)


def facts(data: Path, open_store: Open) -> None:
    streams = datasets.factconsolidation(data)
    print("FactConsolidation: newest answer in the first hit (single-hop) or the first ten (multi-hop)")
    for size in ("6k", "32k"):
        single, multi = streams[f"sh_{size}"], streams[f"mh_{size}"]
        assert single.facts == multi.facts
        for state in ("pending", "consolidated"):
            store = open_store(f"{state}-{size}")
            _observe_notes(store, single.facts, consolidate=state == "consolidated")
            for stream, k, signal in ((single, 1, "recency"), (multi, 10, "graph")):
                share = _answered(store, stream, k)
                with without(signal):
                    reduced = _answered(store, stream, k)
                print(f"  {stream.name:7} {state:13} {share:.2f}; without {signal} {reduced:.2f}")


def _observe_notes(store: accord.Store, notes: list[str], *, consolidate: bool) -> None:
    store.observe_many({"text": text, "agent": "source", "key": str(n)} for n, text in enumerate(notes))
    if consolidate:
        store.consolidate()
    for _ in range(len(notes) // 100 + 1):  # Each recall embeds a share of what is pending.
        store.recall("anything")


def _answered(store: accord.Store, stream: FactStream, k: int) -> float:
    return fmean(
        any(
            answer.lower() in hit.text.lower()
            for hit in store.recall(asked.text, k=k)
            for answer in asked.answers
        )
        for asked in stream.questions
    )


def relevance(data: Path, open_store: Open) -> None:
    others = list(dict.fromkeys(pair.a for pair in datasets.labelled_pairs(data / "notes" / "pairs.jsonl")))
    print("Model-written questions, on stores of notes about work")
    for size in (1, 10, 40, 400):
        reworded, silent = [], []
        for start in range(0, len(PARAPHRASED), size):
            asked, store = PARAPHRASED[start : start + size], open_store(f"notes-{size}-{start}")
            _observe_notes(
                store, [note for note, _ in asked] + others[: size - len(asked)], consolidate=False
            )
            reworded += [note in [hit.text for hit in store.recall(query)] for note, query in asked]
            silent += [not store.recall(query) for query in IRRELEVANT]
        print(f"  {size:3} notes: {fmean(reworded):.2f} reworded found, {fmean(silent):.2f} irrelevant empty")


def approximation(data: Path) -> None:
    """On the index's vector search itself, since recall mixes other signals into its order."""
    encoder, talks = Configuration().encoders.load(), datasets.locomo(data)
    texts = [turn.text for talk in talks for turn in talk.turns] + [text for text, _ in datasets.webnlg(data)]
    points = np.array([matrix[0] for matrix in encoder.encode(list(dict.fromkeys(texts + _triples(data))))])
    asked = [question.text for talk in talks[:2] for question in talk.questions]
    asked += [q.text for stream in datasets.factconsolidation(data).values() for q in stream.questions]
    queries = np.array([encoder.encode_query(text) for text in asked])
    print(f"Share of the exact top ten, {len(points):,} real embeddings, {len(queries)} queries")
    for label, floats_up_to in (("floats", FLOATS_UP_TO), ("bytes, as in a larger store", 0)):
        vectors = VectorIndex(0, floats_up_to)
        vectors.grow(len(points))
        vectors.set(dict(enumerate(points[:, None])))
        for kept in (1, 0.01):
            allowed = np.random.default_rng(0).random(len(points)) < kept
            exact = np.argsort(np.where(allowed, queries @ points.T, -1))[:, -10:]
            found = [vectors.nearest(query, 10, allowed)[0] for query in queries]
            print(
                f"  {label:28} {kept:4.0%} pass the filter: {np.mean(list(map(np.isin, exact, found))):.4f}"
            )


def _triples(data: Path) -> list[str]:
    """T-REx facts, each in its relation's first ParaRel pattern."""
    sentences = []
    for patterns in sorted((data / "pararel" / "graphs_json").glob("*.jsonl")):
        pattern = json.loads(patterns.read_bytes().splitlines()[0])["pattern"]
        for file in (data / "pararel" / "trex_lms_vocab").glob(patterns.name):
            rows = map(json.loads, file.read_bytes().splitlines())
            sentences += [pattern.replace("[X]", r["sub_label"]).replace("[Y]", r["obj_label"]) for r in rows]
    return sentences


if __name__ == "__main__":
    run(Path(sys.argv[1]))
