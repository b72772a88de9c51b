"""The history of one question: which memory held when, and what ended it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from accord.memory.observations import Observation
from accord.projections.belief.episode import Episode, Voice
from accord.projections.belief.evidence import Evidence, Report
from accord.projections.belief.trust import POOR, Trust
from accord.projections.belief.view import Link


class Timeline:
    """Folds reports in the order they were observed, so the order in which they arrived cannot matter."""

    def __init__(self, evidence: Evidence, trust: Trust, reports: Iterable[Report]) -> None:
        self.trust = trust
        self.reports: list[Report] = []
        self.episodes: list[Episode] = []
        self.episode_of: dict[int, Episode] = {}
        self.standing: dict[int, Episode] = {}
        self.contests: list[tuple[Episode, Episode]] = []
        """The pairs that were ever in a sure dispute."""
        self.rulings: list[tuple[Episode, Episode]] = []
        """Winners and losers of the disputes that someone resolved."""
        self._evidence = evidence
        self._latest: dict[int, Episode] = {}
        self._backing: dict[int, list[Observation]] = defaultdict(list)
        self._passing: set[Episode] = set()
        for report in sorted(reports, key=lambda report: report[:3]):
            self.add(report)

    def add(self, report: Report) -> None:
        """Take a report that is later than all before it."""
        self.reports.append(report)
        self._expire(report.at)
        seen = report.observation
        if report.backs:
            self._back(report)
        elif seen.derived_from and report.statement in self._latest:
            # What an agent only repeats cannot bring a value back, or keep it alive.
            self._admit(self._latest[report.statement], seen)
        elif not self._dismiss(report):
            self._assert(report)

    def neighbours(self, at: datetime, position: int, limit: int) -> list[int]:
        """The statements that a report at this point would meet: those standing then, and the next few."""
        index = bisect(self.reports, (at, position), key=lambda report: report[:2])
        if index == len(self.reports):
            return list(self.standing)[-limit:]
        held = [e.statement for e in self.episodes if e.valid_from <= at and (e.valid_to or at) >= at]
        coming = dict.fromkeys(report.statement for report in self.reports[index:])
        return list(dict.fromkeys([*held[-limit:], *list(coming)[: limit // 2]]))

    def owns(self, episode: Episode, voice: Voice) -> bool:
        """Whether the voice is one of the memory's own, and not lent by a fuller note."""
        return self.episode_of.get(voice.latest.position) is episode

    def _assert(self, report: Report) -> None:
        seen = report.observation
        episode = self.standing.get(report.statement) or self._open(report)
        self._admit(episode, seen)
        if episode.outdated and not seen.derived_from:
            self._revive(episode)
        voice = episode.voices.get(seen.agent)
        said_at = voice.latest.observed_at if voice and self.owns(episode, voice) else None
        if not seen.derived_from:
            self._support(episode, seen)
        for rival in list(self.standing.values()):
            # Saying it again wins no dispute. It does answer news that came since.
            if said_at and rival.valid_from - said_at <= self.trust.window:
                continue
            if link := self._evidence.conflict(rival.statement, episode.statement):
                self._meet(rival, episode, link, seen)

    def _meet(self, old: Episode, new: Episode, link: Link, seen: Observation) -> None:
        if any(_overlap(link, known) for known, _ in old.outdated):
            return
        firm = link.sure and not seen.derived_from
        if overruled := all(self._winner_over(member) is new for member in old.members):
            self.rulings.append((new, old))
        if overruled or (firm and self._yields(old, new, seen)):
            self._replace(old, new, link, seen.observed_at)
            return
        outright = firm and link.span_start is None
        if outright:
            old.voices.pop(seen.agent, None)
        if new not in old.disputes:
            old.disputes.append(new)
            new.disputes.append(old)
            self.contests += [(old, new)] * outright

    def _yields(self, old: Episode, new: Episode, seen: Observation) -> bool:
        """Whether a report that surely contradicts `old` ends it, or only disputes it."""
        if old.voices.keys() == {seen.agent} or not old.voices:
            return True
        closes = old.last_seen + self.trust.window
        guesses = seen.confidence is not None and seen.confidence < POOR
        if seen.observed_at <= closes or guesses:
            return False
        if not self.trust.credible(seen) and any(rival is not new for rival in old.disputes):
            # Nor may a poor record tip a dispute between others.
            return False
        if len(old.sources) == 1 or self.trust.earned(seen):
            return True
        return sum(v.since > closes and self.trust.credible(v.latest) for v in new.voices.values()) > 1

    def _winner_over(self, seen: Observation) -> Episode | None:
        """The standing memory that someone chose over this observation."""
        ruling = self._evidence.overruled.get(seen.position)
        if ruling is None:
            return None
        # A later ruling the other way round undoes this one.
        counter = self._evidence.overruled.get(ruling[1])
        statement_of = self._evidence.statement_of
        if counter and counter[0] > ruling[0] and statement_of.get(counter[1]) == statement_of[seen.position]:
            return None
        winner = statement_of.get(ruling[1], statement_of[seen.position])
        return None if winner == statement_of[seen.position] else self.standing.get(winner)

    def _dismiss(self, report: Report) -> bool:
        """An overruled report never held, and so replaces nothing."""
        winner = self._winner_over(report.observation)
        link = self._evidence.conflict(report.statement, winner.statement) if winner else None
        if winner is None or link is None:
            return False
        episode = self._latest.get(report.statement)
        if episode is None or (episode.ending and episode.successor is not winner):
            episode = self._open(report)
            self._support(episode, report.observation)
            self.rulings.append((winner, episode))
            self._replace(episode, winner, link, report.at)
        self._admit(episode, report.observation)
        return True

    def _open(self, report: Report) -> Episode:
        episode = Episode(report.statement, report.at)
        for seen in self._backing.pop(report.statement, ()):
            if not any(
                rival.last_seen > seen.observed_at
                and self._evidence.conflict(rival.statement, episode.statement)
                for rival in self.standing.values()
            ):
                self._support(episode, seen)
        self.episodes.append(episode)
        self.standing[report.statement] = self._latest[report.statement] = episode
        return episode

    def _admit(self, episode: Episode, seen: Observation) -> None:
        episode.members.append(seen)
        self.episode_of[seen.position] = episode
        if seen.expires_at:
            self._passing.add(episode)

    def _support(self, episode: Episode, seen: Observation) -> None:
        voice = episode.voices.get(seen.agent)
        episode.voices[seen.agent] = Voice(voice.since if voice else seen.observed_at, seen)
        episode.sources.add(seen.agent)

    def _back(self, report: Report) -> None:
        seen = report.observation
        if seen.derived_from or seen.position in self._evidence.overruled or seen.expires_at:
            return
        if episode := self.standing.get(report.statement):
            if not episode.outdated:
                self._support(episode, seen)
        else:
            self._backing[report.statement].append(seen)

    def _revive(self, episode: Episode) -> None:
        """A note with an outdated part was made again, so the old value is back and needs new support."""
        for _, replacement in episode.outdated:
            replacement.replaced = [old for old in replacement.replaced if old is not episode]
        episode.outdated.clear()
        episode.voices.clear()
        episode.sources.clear()

    def _replace(self, old: Episode, new: Episode, link: Link, at: datetime) -> None:
        if old not in new.replaced:
            new.replaced.append(old)
        if link.span_start is not None:
            _part(old, new)
            old.outdated.append((link, new))
            return
        # A change dates from its first report, even if it took a second agent to establish it.
        last_seen = max((voice.latest.observed_at for voice in old.voices.values()), default=at)
        reported = [voice.since for voice in new.voices.values() if voice.since >= last_seen]
        self._end(old, "superseded", min([at, *reported]))
        old.successor = new

    def _expire(self, now: datetime) -> None:
        self._passing = {episode for episode in self._passing if not episode.ending}
        for episode in self._passing:
            if (end := episode.expires_at) and end <= now:
                self._end(episode, "expired", end)

    def _end(self, episode: Episode, ending: Literal["superseded", "expired"], at: datetime) -> None:
        episode.ending, episode.valid_to = ending, at
        del self.standing[episode.statement]
        for rival in list(episode.disputes):
            _part(episode, rival)


def _part(episode: Episode, rival: Episode) -> None:
    if rival in episode.disputes:
        episode.disputes.remove(rival)
        rival.disputes.remove(episode)


def _overlap(link: Link, known: Link) -> bool:
    if link.span_start is None or link.span_end is None or known.span_start is None or known.span_end is None:
        return False
    return link.span_start < known.span_end and known.span_start < link.span_end
