"""Decides where one observation belongs: which statement it makes, and which others that contradicts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from accord.consolidator.candidates import similar_statements
from accord.consolidator.exact import Exact
from accord.consolidator.judge import Judge, Pair
from accord.memory.decisions import Comparison, Consolidated
from accord.memory.errors import ModelError, describe
from accord.memory.ids import memory_id
from accord.memory.observations import Observation
from accord.memory.verdicts import Verdict
from accord.projections.belief.beliefs import Beliefs, founder
from accord.projections.belief.ledger import Ledger
from accord.projections.follower import Follower

NEIGHBOURS = 6


class Unjudged(ModelError):
    """The judge failed on one observation, and the ledger is as it was."""


class Placing:
    def __init__(self, follower: Follower, ledger: Ledger, judge: Judge) -> None:
        self._follower = follower
        self._ledger = ledger
        self._evidence = ledger.evidence
        self._exact = Exact(follower, ledger)
        self._judge = judge

    def place(self, seen: Observation) -> Consolidated:
        """Compare with all that has been placed, and enter the result in the ledger."""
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

        self._ledger.place(seen.position, statement, comparisons)
        return self._emit(seen, statement, comparisons)

    def _emit(self, seen: Observation, statement: int, comparisons: Sequence[Comparison]) -> Consolidated:
        beliefs = Beliefs(self._ledger)
        episode = beliefs.episode(seen.position)
        assert episode is not None
        return Consolidated(
            observation=seen.position,
            statement=statement,
            comparisons=tuple(comparisons),
            judge=self._judge.version,
            memory=memory_id(founder(episode).id),
            status=beliefs.status(episode),
            confidence=round(beliefs.odds.confidence(episode), 4),
        )

    def _equal(self, seen: Observation) -> list[Comparison]:
        for stage, twin in (("claims", self._exact.same_claim(seen)), ("text", self._exact.same_text(seen))):
            if twin and (stage == "claims" or self._open(seen, self._evidence.statement_of[twin])):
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
        if seen.claim and not self._exact.has_plain_text:
            return []
        similar = similar_statements(self._follower, self._ledger, seen, self._ledger.judged_through + 1)
        return [other for other in similar if other != own and self._open(seen, other)]

    def _open(self, seen: Observation, statement: int) -> bool:
        """Whether words decide. Between two claims they do not."""
        return not (seen.claim and self._evidence.has_claim(statement))

    def _rival_claim(self, seen: Observation, statement: int) -> list[Comparison]:
        """One link is enough to join a topic's question, within which claims are compared on the spot."""
        latest = self._exact.same_topic(seen)
        question_of = self._evidence.question_of
        if not latest or question_of[self._evidence.statement_of[latest]] == question_of.get(statement):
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
            for neighbour in self._ledger.timeline(other).neighbours(
                seen.observed_at, seen.position, NEIGHBOURS
            )
            if neighbour != statement
            and neighbour not in judged
            and not evidence.settled(statement, neighbour)
            and self._open(seen, neighbour)
        )
        known = statement in evidence.question_of
        return [
            comparison if comparison.verdict.relation == "conflict" else _as_unrelated(comparison)
            for comparison in self._compare((known and evidence.face(statement)) or seen, met)
        ]

    def _compare(self, seen: Observation, statements: Iterable[int]) -> list[Comparison]:
        faces = list(filter(None, map(self._evidence.face, statements)))
        if not faces:
            return []
        with self._follower.lock:
            pairs = [
                Pair(face, seen, self._follower.index.similarity(face.position, seen.position))
                for face in faces
            ]
        try:
            verdicts = self._judge.compare(pairs)
        except Exception as error:
            # If even this fails, the judge is at fault and not the observation.
            plain = [
                replace(faces[0], text=text, claim=None)
                for text in ("The door is shut.", "The door is closed.")
            ]
            self._judge.compare([Pair(plain[0], plain[1], 0.9)])
            raise Unjudged(describe(error)) from error
        return [
            Comparison(first=face.position, second=seen.position, verdict=verdict)
            for face, verdict in zip(faces, verdicts, strict=True)
        ]


def _as_unrelated(comparison: Comparison) -> Comparison:
    """Recorded as not being rivals, so that the pair is not judged again."""
    verdict = comparison.verdict
    return Comparison(
        first=comparison.first,
        second=comparison.second,
        verdict=Verdict("unrelated", verdict.probability, verdict.stage, verdict.sure),
    )
