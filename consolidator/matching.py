"""Decides where one observation belongs: which statement it makes, and which others that contradicts."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Protocol

from accord.consolidator.judge import Pair
from accord.memory.errors import ModelError, describe
from accord.memory.events import Comparison, Consolidated, Verdict
from accord.memory.observations import Claim, Observation, memory_id
from accord.projections.belief.beliefs import first_observation
from accord.projections.loader import EvidenceLoader
from accord.projections.read_model import ReadModel
from accord.projections.text import claim_key, utterance
from accord.projections.text.claims import leave_open, may_be_aliases

NEIGHBOURS = 6
NEAREST, SHARING, LIMIT = 12, 4, 6
# Cosines have another scale under each embedding model, so the nearest few count whatever theirs is.
MIN_SIMILARITY, ALWAYS = 0.3, 4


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
        self._compared: set[int] = set()  # With the observation that is being placed.

    def place(self, observation: Observation) -> Consolidated:
        """Compare with all that has been placed, and add the result to the evidence."""
        self._compared.clear()
        if (statement := self._evidence.statement_of.get(observation.position)) is not None:
            # Someone put it there by hand. That stands, and only its rivals are to be found.
            found = self._compare(observation, self._candidates(observation, statement))
            comparisons = [comparison for comparison in found if comparison.verdict.relation == "conflict"]
        else:
            comparisons = self._equal(observation) or self._alias(observation) or self._judged(observation)
            same = [comparison.first for comparison in comparisons if comparison.merges]
            statement = self._evidence.statement_of[same[0]] if same else observation.position
        comparisons += self._rival_claim(observation, statement)
        comparisons += self._neighbours(observation, statement, comparisons)

        self._loader.place(observation.position, statement, comparisons)
        return self._emit(observation, statement, comparisons)

    def _emit(
        self, observation: Observation, statement: int, comparisons: Sequence[Comparison]
    ) -> Consolidated:
        beliefs = self._loader.beliefs()
        state = beliefs.state(observation.position)
        assert state is not None
        return Consolidated(
            observation=observation.position,
            statement=statement,
            comparisons=tuple(comparisons),
            judge=self._judge.version,
            memory=memory_id(first_observation(state).id),
            status=beliefs.status(state),
            confidence=round(beliefs.odds.confidence(state), 4),
        )

    def _equal(self, observation: Observation) -> list[Comparison]:
        for stage, twin in (
            ("claims", self._same_claim(observation)),
            ("text", self._same_text(observation)),
        ):
            if twin and (
                stage == "claims" or self._needs_judge(observation, self._evidence.statement_of[twin])
            ):
                return [
                    Comparison(first=twin, second=observation.position, verdict=Verdict("same", 1.0, stage))
                ]
        return []

    def _alias(self, observation: Observation) -> list[Comparison]:
        """A standing claim on its topic whose value is the same thing under another name."""
        if not (claim := observation.claim) or not (latest := self._same_topic(observation)):
            return []
        for other in self._representatives(self._standing(self._evidence.statement_of[latest], observation)):
            if (
                other.claim
                and claim_key(other.claim)[0] == claim_key(claim)[0]
                and may_be_aliases(other.claim, claim)
            ):
                (comparison,) = self._ask(_claim_alone(observation), [_claim_alone(other)])
                if comparison.merges:
                    return [comparison]
        return []

    def _judged(self, observation: Observation) -> list[Comparison]:
        candidates = self._candidates(observation, None)
        kept = []
        # The closest goes first and alone: if it is the same, its rivals are known and the rest is saved.
        for group in (candidates[:1], candidates[1:]):
            for comparison in self._compare(observation, group):
                if comparison.merges:
                    return [comparison]
                if comparison.verdict.relation != "unrelated":
                    kept.append(comparison)
        return kept

    def _candidates(self, observation: Observation, statement: int | None) -> list[int]:
        similar = self._similar_statements(observation)
        if latest := self._same_topic(observation):
            similar.insert(0, self._evidence.statement_of[latest])
        found = dict.fromkeys(each for other in similar for each in self._with_successors(other, observation))
        return [other for other in found if other != statement and self._needs_judge(observation, other)][
            :LIMIT
        ]

    def _with_successors(self, statement: int, observation: Observation) -> list[int]:
        """What stands in the place of a superseded statement may be in other words, and matters more."""
        superseded = statement not in self._loader.timelines.of(statement).standing
        return [*self._standing(statement, observation), statement] if superseded else [statement]

    def _standing(self, statement: int, observation: Observation) -> list[int]:
        timeline = self._loader.timelines.of(statement)
        return timeline.neighbours(observation.observed_at, observation.position, NEIGHBOURS)

    def _needs_judge(self, observation: Observation, statement: int) -> bool:
        """Whether the judge compares their texts, since claims do not settle how the two relate."""
        claim = observation.claim
        others = self._evidence.claims(statement) if claim else ()
        return not claim or all(leave_open(claim, other) for other in others)

    def _rival_claim(self, observation: Observation, statement: int) -> list[Comparison]:
        """One link joins a topic's conflict group, within which the rules compare claims themselves."""
        definite = observation.claim and observation.claim.many is False
        latest = definite and self._same_topic(observation, definite=True)
        group_of = self._evidence.group_of
        if not latest or group_of[self._evidence.statement_of[latest]] == group_of.get(statement):
            return []
        return [
            Comparison(first=latest, second=observation.position, verdict=Verdict("conflict", 1.0, "claims"))
        ]

    def _neighbours(
        self, observation: Observation, statement: int, made: Sequence[Comparison]
    ) -> list[Comparison]:
        """An update must reach the values next to it in time, and the other wordings of what it outdates."""
        evidence = self._evidence
        judged = {evidence.statement_of[comparison.first]: comparison for comparison in made}
        rivals = [other for other, comparison in judged.items() if comparison.verdict.relation == "conflict"]
        joined = [*rivals, *(other for other, comparison in judged.items() if comparison.merges)]
        near = [neighbour for other in joined for neighbour in self._standing(other, observation)]
        wordings = [position for other in rivals for position in evidence.wordings(other)][-NEIGHBOURS:]
        self._loader.load(wordings)
        met = dict.fromkeys(
            other
            for other in (*near, *filter(None, map(evidence.statement_of.get, wordings)))
            if other != statement
            and other not in judged
            and other not in self._compared
            and not evidence.settled(statement, other)
            and self._needs_judge(observation, other)
        )
        known = statement in evidence.group_of
        return self._compare((known and evidence.representative(statement)) or observation, met)

    def _representatives(self, statements: Iterable[int]) -> list[Observation]:
        return list(filter(None, map(self._evidence.representative, statements)))

    def _compare(self, observation: Observation, statements: Collection[int]) -> list[Comparison]:
        self._compared.update(statements)
        return self._ask(observation, self._representatives(statements))

    def _ask(self, observation: Observation, representatives: Sequence[Observation]) -> list[Comparison]:
        if not representatives:
            return []
        try:
            verdicts = self._judge.compare([Pair(other, observation) for other in representatives])
        except Exception as error:
            # If even this fails, the judge is at fault and not the observation.
            plain = [
                replace(representatives[0], text=text, claim=None)
                for text in ("The door is shut.", "The door is closed.")
            ]
            self._judge.compare([Pair(*plain)])
            raise Unjudged(describe(error)) from error
        return [
            Comparison(first=representative.position, second=observation.position, verdict=verdict)
            for representative, verdict in zip(representatives, verdicts, strict=True)
        ]

    def _similar_statements(self, observation: Observation) -> list[int]:
        """The statements that are close in meaning or share rare words, the closest first."""
        before = self._loader.judged_through + 1
        with self._model.reading() as snapshot:
            nearest = snapshot.index.nearest(observation.position, NEAREST, before)
            sharing = snapshot.index.sharing_words(observation.position, SHARING, before)
        close = [at for rank, (at, cosine) in enumerate(nearest) if rank < ALWAYS or cosine >= MIN_SIMILARITY]
        self._loader.load([*close, *sharing])

        def statements(positions: list[int]) -> list[int]:
            return list(dict.fromkeys(filter(None, map(self._evidence.statement_of.get, positions))))

        # By turns, so that many look-alikes in meaning cannot crowd out the one note on the same subject.
        by_turns = chain.from_iterable(zip_longest(statements(close), statements(sharing)))
        return list(dict.fromkeys(filter(None, by_turns)))

    def _same_text(self, observation: Observation) -> int | None:
        """The latest placed observation in the same words. Two claims are never matched by their text."""
        said = utterance(observation)

        def latest(claimed: bool) -> int | None:
            with self._model.reading() as snapshot:
                alike = snapshot.index.worded_like(
                    observation.text, claimed, through=self._loader.judged_through
                )
                return self._first_placed(other for other in alike if utterance(other) == said)

        return latest(False) or (None if observation.claim else latest(True))

    def _same_claim(self, observation: Observation) -> int | None:
        if not observation.claim:
            return None
        key = claim_key(observation.claim)
        return self._claiming(observation.claim, lambda other: claim_key(other) == key, any_value=False)

    def _same_topic(self, observation: Observation, *, definite: bool = False) -> int | None:
        """The latest claim on its topic that may exclude other values or, if `definite`, that does."""
        if not observation.claim or observation.claim.many:
            return None
        topic = claim_key(observation.claim)[0]
        kinds = (False,) if definite else (False, None)
        return self._claiming(
            observation.claim,
            lambda other: other.many in kinds and claim_key(other)[0] == topic,
            any_value=True,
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


def _claim_alone(observation: Observation) -> Observation:
    """Its claim in place of its text, so that the judge compares only the values."""
    claim = observation.claim
    assert claim is not None
    return replace(observation, text=f"{claim.subject} {claim.attribute}: {claim.value}")
