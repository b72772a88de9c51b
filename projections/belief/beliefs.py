"""Memories as they stand at one moment."""

from collections.abc import Collection, Sequence
from datetime import datetime

from accord.memory.decisions import Status
from accord.memory.errors import NotFound
from accord.memory.ids import memory_id
from accord.memory.observations import Observation
from accord.memory.times import now
from accord.projections.belief.confidence import Odds
from accord.projections.belief.episode import Episode
from accord.projections.belief.evidence import Report
from accord.projections.belief.ledger import Ledger
from accord.projections.belief.memories import Memory, Rival
from accord.projections.belief.timeline import Timeline

UNPLACED = 0


class Beliefs:
    """Reads a ledger as of an instant, by default the present."""

    def __init__(
        self, ledger: Ledger, as_of: datetime | None = None, known_at: datetime | None = None
    ) -> None:
        self.ledger = ledger
        self.evidence = ledger.evidence
        self.odds = Odds(ledger.trust, as_of or known_at or now())
        self._as_of = as_of
        self._past: dict[int, Timeline] = {}
        self._withdrawn: dict[int, Episode] = {}

    def episode(self, position: int) -> Episode | None:
        """The memory that holds an observation, or that held it until it was retracted."""
        self.ledger.load([position])
        evidence = self.evidence
        while position in evidence.retracted and (heir := evidence.retracted[position][1]):
            self.ledger.load([heir])
            if heir not in evidence.observations:
                break
            position = heir
        seen = evidence.observations.get(position)
        if seen is None or (self._as_of and seen.observed_at > self._as_of):
            return None
        if position in evidence.retracted:
            return self._retracted(position)
        if position not in evidence.statement_of:
            return self.pending([seen])
        return self._timeline(evidence.statement_of[position]).episode_of[position]

    def find(self, id: str) -> tuple[Observation, Episode]:
        """The observation that an id is named after, and the memory that holds it now."""
        seen = self.ledger.observation(id)
        if (episode := self.episode(seen.position)) is None:
            raise NotFound(f"{id} has been forgotten")
        return seen, episode

    def taken_back(self, episode: Episode) -> list[Observation]:
        """The observations that were retracted from a memory."""
        known = [own for own in self.evidence.retracted if own in self.evidence.observations]
        return [self.evidence.observations[own] for own in known if self.episode(own) is episode]

    def pending(self, repeats: Sequence[Observation]) -> Episode:
        """Observations that the judge has not seen, all in the same words, as one memory."""
        reports = [Report(seen.observed_at, seen.position, UNPLACED, seen) for seen in repeats]
        return Timeline(self.evidence, self.odds.trust, reports).episodes[-1]

    def status(self, episode: Episode) -> Status:
        if not self.odds.stands(episode):
            return episode.ending or "expired"
        if episode.statement == UNPLACED:
            return "pending"
        return "disputed" if self.odds.rivals(episode) else "current"

    def memory(self, episode: Episode) -> Memory:
        members = sorted(episode.members, key=lambda seen: seen.position)
        return Memory(
            id=memory_id(members[0].id),
            text=members[0].text,
            status=self.status(episode),
            confidence=self.odds.confidence(episode),
            observation_ids=[seen.id for seen in members],
            agents=sorted({seen.agent for seen in members}),
            rivals=[self.brief(rival) for rival in self.rivals(episode)],
            valid_from=episode.valid_from,
            valid_to=self._valid_to(episode),
            last_seen=max(seen.observed_at for seen in members),
            tags=sorted({tag for seen in members for tag in seen.tags}),
            outdated=[
                source.text[link.span_start : link.span_end]
                for link, _ in episode.outdated
                if (source := self.evidence.observations.get(link.observation))
            ],
        )

    def brief(self, episode: Episode) -> Rival:
        first = founder(episode)
        return Rival(memory_id(first.id), first.text, self.status(episode), self.odds.confidence(episode))

    def rivals(self, episode: Episode) -> list[Episode]:
        """Those in dispute with it, the likeliest first, then its neighbours in time."""
        later = [*filter(None, [episode.successor]), *(new for _, new in episode.outdated)]
        return list(dict.fromkeys([*self.ranked(self.odds.rivals(episode)), *later, *episode.replaced[::-1]]))

    def ranked(self, episodes: Collection[Episode]) -> list[Episode]:
        """The likeliest first. A tie goes to the newer."""

        def merit(episode: Episode) -> tuple[float, datetime, int]:
            newest = max((seen.observed_at, seen.position) for seen in episode.word)
            return round(self.odds.confidence(episode), 12), *newest

        return sorted(episodes, key=merit, reverse=True) if len(episodes) > 1 else list(episodes)

    def _timeline(self, statement: int) -> Timeline:
        whole = self.ledger.timeline(statement)
        if self._as_of is None or whole.reports[-1].at <= self._as_of:
            return whole
        question = self.evidence.question_of[statement]
        if question not in self._past:
            reports = [report for report in whole.reports if report.at <= self._as_of]
            self._past[question] = Timeline(self.evidence, whole.trust, reports)
        return self._past[question]

    def _valid_to(self, episode: Episode) -> datetime | None:
        if self._as_of and episode.statement != UNPLACED:
            # Asked about the past, the answer still says when it came to an end.
            episode = self.ledger.timeline(episode.statement).episode_of[episode.members[0].position]
        return episode.valid_to or episode.expires_at

    def _retracted(self, position: int) -> Episode:
        """The observations that were taken back together."""
        evidence = self.evidence
        retraction = evidence.retracted[position]
        if retraction[0] not in self._withdrawn:
            peers = evidence.members.get(evidence.statement_of.get(position, UNPLACED), [position])
            together = [own for own in peers if evidence.retracted.get(own) == retraction]
            members = list(filter(None, map(evidence.observations.get, together)))
            start = min(seen.observed_at for seen in members)
            self._withdrawn[retraction[0]] = Episode(UNPLACED, start, start, "retracted", members)
        return self._withdrawn[retraction[0]]


def founder(episode: Episode) -> Observation:
    """The observation that gives a memory its id and its text."""
    return min(episode.members, key=lambda seen: seen.position)
