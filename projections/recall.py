"""Answers a query in stages: embed it, catch up, rank, follow links, resolve beliefs, fit the budget."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from accord.memory.observations import Observation
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.memories import Memory, MemoryState
from accord.projections.entities import Entity, entity_of
from accord.projections.loader import EvidenceLoader
from accord.projections.models.encoder import Encoder
from accord.projections.prompts import within_budget
from accord.projections.queries import Query
from accord.projections.read_model import ReadModel, Snapshot
from accord.projections.record_notes import memory_of
from accord.projections.search.filters import Filters
from accord.projections.search.index import Index
from accord.projections.search.links import LinkSearch
from accord.projections.text import utterance
from accord.settings import Signal

_FILTERS = ("as_of", "known_at", "since", "until", "agent", "session", "tags", "where")


def recall(model: ReadModel, query: Query, signals: Collection[Signal]) -> list[Memory]:
    filters = Filters(**{name: getattr(query, name) for name in _FILTERS})
    while encoder := _encoder_unless_empty(model):
        vector = encoder.encode_query(query.query)
        model.catch_up()
        model.embed_newest()
        with model.reading() as snapshot:
            if snapshot.encoder is not encoder:
                continue  # The namespace has changed its model, so the vector is of no use.
            index, loader = snapshot.index, _loader_as_known_at(snapshot, query.known_at)
            ranking = index.rank(query.query, vector, filters, encoder.unrelated, signals)
            _follow_links(ranking.links, loader, index, query)
            results = ResultBuilder(
                loader, index, query, filters, successors=True, doubt="confidence" in signals
            )
            hits = results.gather(iter(ranking))
        return hits if query.max_tokens is None else within_budget(hits, query.max_tokens)
    return []


def recall_entity(model: ReadModel, name: str) -> Entity:
    model.catch_up()
    with model.reading() as snapshot:
        index = snapshot.index
        positions = index.mentioning(name)[::-1]
        everything = Query.model_construct(query=name, k=len(positions))
        results = ResultBuilder(snapshot.loader, index, everything, Filters(), successors=False, doubt=False)
        return entity_of(name, results.gather((position, 0) for position in positions), index)


def _encoder_unless_empty(model: ReadModel) -> Encoder | None:
    """An empty namespace is answered without loading a model."""
    with model.reading() as snapshot:
        if not snapshot.index:
            model.catch_up()
    with model.reading() as snapshot:
        return snapshot.encoder if snapshot.index else None


def _loader_as_known_at(snapshot: Snapshot, known_at: datetime | None) -> EvidenceLoader:
    loader = snapshot.loader
    if known_at is None:
        return loader
    log = loader.projector.log
    with log.database.read() as connection:
        known = log.position_at(connection, known_at)
    return loader if known >= loader.revision else EvidenceLoader(loader.projector, known)


def _follow_links(links: LinkSearch, loader: EvidenceLoader, index: Index, query: Query) -> None:
    """No link is followed through an observation whose memory has ended."""
    beliefs = loader.beliefs(query.as_of, query.known_at)
    while frontier := links.frontier:
        loader.load(frontier)
        states = {
            position: beliefs.state(position) for position in frontier if position not in index.record_names
        }
        links.hop(without={at for at, state in states.items() if not (state and beliefs.odds.stands(state))})


_DOUBT = 0.15  # What a memory with no confidence at all loses from its score.


class ResultBuilder:
    """Turns ranked observations into the memories that answer one query."""

    def __init__(
        self,
        loader: EvidenceLoader,
        index: Index,
        query: Query,
        filters: Filters,
        *,
        successors: bool,
        doubt: bool,
    ) -> None:
        """With `successors`, an outdated match brings what replaced it. With `doubt`, confidence counts."""
        self._successors = successors
        self._doubt = _DOUBT * doubt
        self._index = index
        self._records: list[Memory] = []
        self._loader = loader
        self._beliefs = loader.beliefs(query.as_of, query.known_at)
        self._query = query
        self._filters = filters
        self._visited: set[MemoryState] = set()
        self._best: dict[MemoryState, tuple[float, Observation | None]] = {}
        self._pending: dict[Hashable, set[int]] = defaultdict(set)
        self._pending_score: dict[Hashable, float] = {}

    def gather(self, ranked: Iterator[tuple[int, float]]) -> list[Memory]:
        k = self._query.k
        hits: list[Memory] = []
        size = k + 3
        while len(hits) < k and (page := list(islice(ranked, size))):
            self._loader.load([position for position, _ in page])
            for position, score in page:
                self._take(position, score)
            hits = self._memories()
            size *= 2
        return hits[:k]

    def _take(self, position: int, score: float) -> None:
        if position in self._index.record_names:
            if "current" in self._query.status:
                self._records.append(
                    memory_of(self._index[position], self._index.record_names[position], score)
                )
            return
        beliefs = self._beliefs
        observation = beliefs.evidence.observations.get(position)
        state = beliefs.state(position)
        if (
            observation is None
            or state is None
            or (position in beliefs.evidence.retracted and state.ending != "retracted")
        ):
            return
        if beliefs.status(state) == "pending":
            self._take_pending(observation, score)
            return
        matched: Observation | None = observation
        while state and state not in self._visited:
            self._visited.add(state)
            if self._wanted(state) and (matched or any(map(self._filters.matches, state.members))):
                self._best[state] = (score, matched)
                return
            state, matched = state.successor if self._successors else None, None

    def _take_pending(self, observation: Observation, score: float) -> None:
        loader, words = self._loader, _wording(observation)
        if words not in self._pending:
            self._pending_score[words] = score
            alike = self._index.worded_like(
                observation.text, observation.claim is not None, after=loader.judged_through
            )
            positions = [
                one.position for one in filter(self._filters.matches, alike) if _wording(one) == words
            ]
            loader.load(positions)
            self._pending[words] = (
                set(filter(loader.evidence.counts, positions)) - loader.evidence.statement_of.keys()
            )
        self._pending[words].add(observation.position)

    def _wanted(self, state: MemoryState) -> bool:
        beliefs, query = self._beliefs, self._query
        return (
            beliefs.status(state) in query.status and beliefs.odds.confidence(state) >= query.min_confidence
        )

    def _memories(self) -> list[Memory]:
        hits = {
            state: self._hit(state, score, observation) for state, (score, observation) in self._best.items()
        }
        judged = self._best.items() if self._pending else ()
        twins = {
            _wording(observation): state
            for state, (_, observation) in judged
            if observation and not state.ending
        }
        for words, repeats in self._pending.items():
            state = self._beliefs.pending(
                [self._beliefs.evidence.observations[position] for position in repeats]
            )
            if self._wanted(state):
                hit = self._hit(state, self._pending_score[words], None)
                if twin := twins.get(words):
                    hits[twin] = _with_repeats(hits[twin], hit)
                else:
                    hits[state] = hit
        self._fold_shorter(hits)
        ordered = (hits[state] for state in self._ordered(hits))
        return list(heapq.merge(ordered, self._records, key=lambda hit: -(hit.score or 0)))

    def _hit(self, state: MemoryState, score: float, matched: Observation | None) -> Memory:
        memory = self._beliefs.memory(state)
        # The wording that matched, so that a merge can never hide the words that were asked for.
        score -= self._doubt * (1 - memory.confidence)
        return replace(
            memory, score=score, text=matched.text if matched and not memory.outdated else memory.text
        )

    def _fold_shorter(self, hits: dict[MemoryState, Memory]) -> None:
        """A note and one that says as much and more are one hit, unless either is disputed or outdated."""
        evidence = self._beliefs.evidence
        plain = {
            state.statement: state
            for state, hit in hits.items()
            if hit.status == "current" and not (hit.outdated or hit.possibly_outdated)
        }
        for statement, shorter in list(plain.items()):
            fuller = (
                plain.get(evidence.statement_of.get(position, UNPLACED))
                for position in evidence.fuller[statement]
            )
            into = next((state for state in fuller if state and state is not shorter), None)
            if into is not None:
                del plain[statement]
                hits[into] = _including(hits[into], hits.pop(shorter), self._beliefs, shorter)

    def _ordered(self, hits: dict[MemoryState, Memory]) -> Iterable[MemoryState]:
        """By score, except that the sides of a dispute stand together, the likelier first."""
        order: dict[MemoryState, None] = {}
        for state in sorted(hits, key=lambda e: (hits[e].score or 0, hits[e].last_seen), reverse=True):
            ahead = [*self._beliefs.odds.rivals(state), state]
            updates = [new for _, new in state.outdated if new in hits and _outranks(hits[new], hits[state])]
            updates += self._beliefs.odds.doubters(state)[::-1]
            order |= dict.fromkeys(side for side in [*updates, *self._beliefs.ranked(ahead)] if side in hits)
        return order


def _wording(observation: Observation) -> Hashable:
    return utterance(observation), observation.claim


def _outranks(update: Memory, outdated: Memory) -> bool:
    """An update leads the note that it outdates in part, unless the query is about the rest."""
    return (update.score or 0) >= 0.8 * (outdated.score or 0)


def _with_repeats(memory: Memory, repeats: Memory) -> Memory:
    return replace(
        memory,
        observation_ids=memory.observation_ids + repeats.observation_ids,
        agents=sorted({*memory.agents, *repeats.agents}),
        tags=sorted({*memory.tags, *repeats.tags}),
        last_seen=max(memory.last_seen, repeats.last_seen),
    )


def _including(fuller: Memory, shorter: Memory, beliefs: Beliefs, state: MemoryState) -> Memory:
    return replace(
        fuller,
        observation_ids=fuller.observation_ids + shorter.observation_ids,
        includes=[*fuller.includes, beliefs.brief(state), *shorter.includes],
        rivals=list(dict.fromkeys(fuller.rivals + shorter.rivals)),
        score=max(fuller.score or 0, shorter.score or 0),
    )
