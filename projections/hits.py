"""From ranked observations to memories: asks what is believed about each."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from accord.memory.observations import Observation
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.episode import Episode
from accord.projections.belief.memories import Memory
from accord.projections.queries import Query
from accord.projections.record_notes import memory_of
from accord.projections.search.filters import Filters
from accord.projections.search.index import Index
from accord.projections.search.signals import active_signals
from accord.projections.text import utterance

_DOUBT = 0.15  # What a memory with no confidence at all loses from its score.


class Hits:
    """The memories that answer one query."""

    def __init__(
        self,
        beliefs: Beliefs,
        index: Index,
        query: Query,
        filters: Filters,
        *,
        successors: bool = True,
    ) -> None:
        """With `successors`, a match on an outdated fact brings the one that replaced it."""
        self._successors = successors
        self._doubt = _DOUBT * ("confidence" in active_signals())
        self._index = index
        self._records: list[Memory] = []
        self._beliefs = beliefs
        self._query = query
        self._filters = filters
        self._visited: set[Episode] = set()
        self._best: dict[Episode, tuple[float, Observation | None]] = {}
        self._pending: dict[Hashable, set[int]] = defaultdict(set)
        self._pending_score: dict[Hashable, float] = {}

    def gather(self, ranked: Iterator[tuple[int, float]]) -> list[Memory]:
        k = self._query.k
        hits: list[Memory] = []
        size = k + 3
        while len(hits) < k and (page := list(islice(ranked, size))):
            self._beliefs.ledger.load_with_backing([position for position, _ in page])
            for position, score in page:
                self._take(position, score)
            hits = self._memories()
            size *= 2
        return hits[:k]

    def ended(self, positions: list[int]) -> list[int]:
        """Those of the observations whose memory no longer stands."""
        beliefs = self._beliefs
        beliefs.ledger.load_with_backing(positions)
        episodes = {
            position: beliefs.episode(position)
            for position in positions
            if position not in self._index.record_names
        }
        return [own for own, episode in episodes.items() if not episode or not beliefs.odds.stands(episode)]

    def _take(self, position: int, score: float) -> None:
        if position in self._index.record_names:
            if "current" in self._query.status:
                self._records.append(
                    memory_of(self._index[position], self._index.record_names[position], score)
                )
            return
        beliefs = self._beliefs
        seen = beliefs.evidence.observations.get(position)
        episode = beliefs.episode(position)
        if (
            seen is None
            or episode is None
            or (position in beliefs.evidence.retracted and episode.ending != "retracted")
        ):
            return
        if beliefs.status(episode) == "pending":
            self._take_pending(seen, score)
            return
        matched: Observation | None = seen
        while episode and episode not in self._visited:
            self._visited.add(episode)
            if self._wanted(episode) and (matched or any(map(self._filters.matches, episode.members))):
                self._best[episode] = (score, matched)
                return
            episode, matched = episode.successor if self._successors else None, None

    def _take_pending(self, seen: Observation, score: float) -> None:
        ledger, words = self._beliefs.ledger, _wording(seen)
        if words not in self._pending:
            self._pending_score[words] = score
            alike = self._index.worded_like(seen.text, seen.claim is not None, after=ledger.judged_through)
            positions = [
                one.position for one in filter(self._filters.matches, alike) if _wording(one) == words
            ]
            ledger.load(positions)
            self._pending[words] = (
                set(filter(ledger.evidence.counts, positions)) - ledger.evidence.statement_of.keys()
            )
        self._pending[words].add(seen.position)

    def _wanted(self, episode: Episode) -> bool:
        beliefs, query = self._beliefs, self._query
        return (
            beliefs.status(episode) in query.status
            and beliefs.odds.confidence(episode) >= query.min_confidence
        )

    def _memories(self) -> list[Memory]:
        hits = {episode: self._hit(episode, score, seen) for episode, (score, seen) in self._best.items()}
        judged = self._best.items() if self._pending else ()
        twins = {_wording(seen): episode for episode, (_, seen) in judged if seen and not episode.ending}
        for words, repeats in self._pending.items():
            episode = self._beliefs.pending([self._beliefs.evidence.observations[own] for own in repeats])
            if self._wanted(episode):
                hit = self._hit(episode, self._pending_score[words], None)
                if twin := twins.get(words):
                    hits[twin] = _with_repeats(hits[twin], hit)
                else:
                    hits[episode] = hit
        self._fold_shorter(hits)
        ordered = (hits[episode] for episode in self._ordered(hits))
        return list(heapq.merge(ordered, self._records, key=lambda hit: -(hit.score or 0)))

    def _hit(self, episode: Episode, score: float, matched: Observation | None) -> Memory:
        memory = self._beliefs.memory(episode)
        # The wording that matched, so that a merge can never hide the words that were asked for.
        score -= self._doubt * (1 - memory.confidence)
        return replace(
            memory, score=score, text=matched.text if matched and not memory.outdated else memory.text
        )

    def _fold_shorter(self, hits: dict[Episode, Memory]) -> None:
        """A note and one that says as much and more are one hit, unless either is in question."""
        evidence = self._beliefs.evidence
        plain = {e.statement: e for e, hit in hits.items() if hit.status == "current" and not hit.outdated}
        for statement, shorter in list(plain.items()):
            fuller = (
                plain.get(evidence.statement_of.get(own, UNPLACED)) for own in evidence.fuller[statement]
            )
            into = next((episode for episode in fuller if episode and episode is not shorter), None)
            if into is not None:
                del plain[statement]
                hits[into] = _including(hits[into], hits.pop(shorter), self._beliefs, shorter)

    def _ordered(self, hits: dict[Episode, Memory]) -> Iterable[Episode]:
        """By score, except that the sides of a dispute stand together, the likelier first."""
        order: dict[Episode, None] = {}
        for episode in sorted(hits, key=lambda e: (hits[e].score or 0, hits[e].last_seen), reverse=True):
            ahead = [*self._beliefs.odds.rivals(episode), episode]
            updates = [
                new for _, new in episode.outdated if new in hits and _outranks(hits[new], hits[episode])
            ]
            order |= dict.fromkeys(side for side in [*updates, *self._beliefs.ranked(ahead)] if side in hits)
        return order


def _wording(seen: Observation) -> Hashable:
    return utterance(seen.text, seen.agent), seen.claim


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


def _including(fuller: Memory, shorter: Memory, beliefs: Beliefs, episode: Episode) -> Memory:
    return replace(
        fuller,
        observation_ids=fuller.observation_ids + shorter.observation_ids,
        includes=[*fuller.includes, beliefs.brief(episode), *shorter.includes],
        rivals=list(dict.fromkeys(fuller.rivals + shorter.rivals)),
        score=max(fuller.score or 0, shorter.score or 0),
    )
