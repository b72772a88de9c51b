"""Decides where one observation belongs: which statement it makes, and which others that contradicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Protocol

from accord.consolidator.judge import Pair
from accord.memory.errors import ModelError, describe
from accord.memory.events import Comparison, Consolidated, Verdict
from accord.memory.ids import memory_id
from accord.memory.observations import Claim, Observation
from accord.projections.belief.beliefs import first_observation
from accord.projections.loader import EvidenceLoader
from accord.projections.read_model import ReadModel
from accord.projections.text import claim_key, utterance

NEIGHBOURS = 6
NEAREST, SHARING, LIMIT = 12, 4, 5
# Cosines have another scale under each embedding model, so the nearest few count whatever theirs is.
MIN_SIMILARITY, ALWAYS = 0.55, 2


class PairJudge(Protocol):
    """What a pass needs of a judge."""

    version: str
    """Goes into the log with each decision."""

    def start_pass(self) -> None: ...

    def compare(self, pairs: Sequence[Pair]) -> list[Verdict]: ...


class Unjudged(ModelError):
    """The judge failed on one observation, and the evidence is unchanged."""


class Matcher:
    def __init__(self, model: ReadModel, loader: EvidenceLoader, judge: PairJudge) -> None:
        self._model = model
        self._loader = loader
        self._evidence = loader.evidence
        self._judge = judge

    def place(self, seen: Observation) -> Consolidated:
        """Compare with all that has been placed, and add the result to the evidence."""
        if (statement := self._evidence.statement_of.get(seen.position)) is not None:
            # Someone put it there by hand. That stands, and only its rivals are to be found.
            found = self._compare(seen, self._candidates(seen, statement))
            comparisons = [comparison for comparison in found if comparison.verdict.relation == "conflict"]
        else:
            comparisons = self._equal(seen) or self._judged(seen)
            same = [c.first for c in comparisons if c.verdict.relation == "same"]
            statement = self._evidence.statement_of[same[0]] if same else seen.position
        comparisons += self._rival_claim(seen, statement)
        comparisons += self._neighbours(seen, statement, comparisons)

        self._loader.place(seen.position, statement, comparisons)
        return self._emit(seen, statement, comparisons)

    def _emit(self, seen: Observation, statement: int, comparisons: Sequence[Comparison]) -> Consolidated:
        beliefs = self._loader.beliefs()
        state = beliefs.state(seen.position)
        assert state is not None
        return Consolidated(
            observation=seen.position,
            statement=statement,
            comparisons=tuple(comparisons),
            judge=self._judge.version,
            memory=memory_id(first_observation(state).id),
            status=beliefs.status(state),
            confidence=round(beliefs.odds.confidence(state), 4),
        )

    def _equal(self, seen: Observation) -> list[Comparison]:
        for stage, twin in (("claims", self._same_claim(seen)), ("text", self._same_text(seen))):
            if twin and (stage == "claims" or self._needs_judge(seen, self._evidence.statement_of[twin])):
                return [Comparison(first=twin, second=seen.position, verdict=Verdict("same", 1.0, stage))]
        return []

    def _judged(self, seen: Observation) -> list[Comparison]:
        candidates = self._candidates(seen, None)
        kept = []
        # The closest goes first and alone: if it is the same, its rivals are known and the rest is saved.
        for group in (candidates[:1], candidates[1:]):
            for comparison in self._compare(seen, group):
                verdict = comparison.verdict
                if verdict.relation == "same" and verdict.sure:
                    return [comparison]
                if verdict.relation == "conflict" or (verdict.relation == "detail" and verdict.sure):
                    kept.append(comparison)
        return kept

    def _candidates(self, seen: Observation, own: int | None) -> list[int]:
        if seen.claim and not self._has_plain_text():
            return []
        similar = self._similar_statements(seen)
        return [other for other in similar if other != own and self._needs_judge(seen, other)]

    def _needs_judge(self, seen: Observation, statement: int) -> bool:
        """Whether the judge compares their texts. Two claims are compared as claims instead."""
        return not (seen.claim and self._evidence.has_claim(statement))

    def _rival_claim(self, seen: Observation, statement: int) -> list[Comparison]:
        """One link joins a topic's conflict group, within which the rules compare claims themselves."""
        latest = self._same_topic(seen)
        group_of = self._evidence.group_of
        if not latest or group_of[self._evidence.statement_of[latest]] == group_of.get(statement):
            return []
        return [Comparison(first=latest, second=seen.position, verdict=Verdict("conflict", 1.0, "claims"))]

    def _neighbours(self, seen: Observation, statement: int, made: Sequence[Comparison]) -> list[Comparison]:
        """In a long chain of values, those next to it in time need not be among the most similar."""
        evidence = self._evidence
        judged = {evidence.statement_of[comparison.first]: comparison.verdict.relation for comparison in made}
        joined = [other for other, relation in judged.items() if relation in ("same", "conflict")]
        met = dict.fromkeys(
            neighbour
            for other in joined
            for neighbour in self._loader.timelines.of(other).neighbours(
                seen.observed_at, seen.position, NEIGHBOURS
            )
            if neighbour != statement
            and neighbour not in judged
            and not evidence.settled(statement, neighbour)
            and self._needs_judge(seen, neighbour)
        )
        known = statement in evidence.group_of
        return [
            comparison if comparison.verdict.relation == "conflict" else _as_unrelated(comparison)
            for comparison in self._compare((known and evidence.representative(statement)) or seen, met)
        ]

    def _compare(self, seen: Observation, statements: Iterable[int]) -> list[Comparison]:
        representatives = list(filter(None, map(self._evidence.representative, statements)))
        if not representatives:
            return []
        try:
            verdicts = self._judge.compare([Pair(other, seen) for other in representatives])
        except Exception as error:
            # If even this fails, the judge is at fault and not the observation.
            plain = [
                replace(representatives[0], text=text, claim=None)
                for text in ("The door is shut.", "The door is closed.")
            ]
            self._judge.compare([Pair(*plain)])
            raise Unjudged(describe(error)) from error
        return [
            Comparison(first=representative.position, second=seen.position, verdict=verdict)
            for representative, verdict in zip(representatives, verdicts, strict=True)
        ]

    def _similar_statements(self, seen: Observation) -> list[int]:
        """At most LIMIT statements that are close in meaning or share rare words, the closest first."""
        before = self._loader.judged_through + 1
        with self._model.reading() as snapshot:
            nearest = snapshot.index.nearest(seen.position, NEAREST, before)
            sharing = snapshot.index.sharing_words(seen.position, SHARING, before)
        close = [at for rank, (at, cosine) in enumerate(nearest) if rank < ALWAYS or cosine >= MIN_SIMILARITY]
        self._loader.load([*close, *sharing])

        def statements(positions: list[int]) -> list[int]:
            return list(dict.fromkeys(filter(None, map(self._evidence.statement_of.get, positions))))

        # By turns, so that many look-alikes in meaning cannot crowd out the one note on the same subject.
        by_turns = chain.from_iterable(zip_longest(statements(close), statements(sharing)))
        return list(dict.fromkeys(filter(None, by_turns)))[:LIMIT]

    def _has_plain_text(self) -> bool:
        with self._model.reading() as snapshot:
            return snapshot.index.has_plain_text(self._loader.judged_through)

    def _same_text(self, seen: Observation) -> int | None:
        """The latest placed observation in the same words. Two claims are never matched by their text."""
        said = utterance(seen.text, seen.agent)

        def latest(claimed: bool) -> int | None:
            with self._model.reading() as snapshot:
                alike = snapshot.index.worded_like(seen.text, claimed, through=self._loader.judged_through)
                return self._first_placed(
                    other for other in alike if utterance(other.text, other.agent) == said
                )

        return latest(False) or (None if seen.claim else latest(True))

    def _same_claim(self, seen: Observation) -> int | None:
        if not seen.claim:
            return None
        key = claim_key(seen.claim)
        return self._claiming(seen.claim, lambda other: claim_key(other) == key, any_value=False)

    def _same_topic(self, seen: Observation) -> int | None:
        """The latest claim that gave this subject's attribute its one value."""
        if not seen.claim or seen.claim.many:
            return None
        topic = claim_key(seen.claim)[0]
        return self._claiming(
            seen.claim, lambda other: not other.many and claim_key(other)[0] == topic, any_value=True
        )

    def _claiming(self, claim: Claim, equal: Callable[[Claim], bool], any_value: bool) -> int | None:
        with self._model.reading() as snapshot:
            alike = snapshot.index.claiming_like(claim, any_value, through=self._loader.judged_through)
            return self._first_placed(other for other in alike if other.claim and equal(other.claim))

    def _first_placed(self, observations: Iterable[Observation]) -> int | None:
        for position in (other.position for other in observations):
            self._loader.load([position])
            if position in self._evidence.statement_of and position in self._evidence.observations:
                return position
        return None


def _as_unrelated(comparison: Comparison) -> Comparison:
    """Recorded as not being rivals, so that the pair is not judged again."""
    verdict = comparison.verdict
    return Comparison(
        first=comparison.first,
        second=comparison.second,
        verdict=Verdict("unrelated", verdict.probability, verdict.stage, verdict.sure),
    )
