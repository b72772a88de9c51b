"""The probability that a memory is right, from who supports it and who supports its rivals."""

import math
from datetime import datetime

from accord.projections.belief.timeline import Episode
from accord.projections.belief.trust import Trust

# A report from after the dispute window is held at least twice as likely as the memory it overtakes.
_LEAD = math.log(2)


class Odds:
    """Confidence at one moment."""

    def __init__(self, trust: Trust, now: datetime) -> None:
        self.trust = trust
        self._now = now
        self._scores: dict[Episode, float] = {}

    def stands(self, episode: Episode) -> bool:
        return episode.ending is None and not ((end := episode.expires_at) and end <= self._now)

    def rivals(self, episode: Episode) -> list[Episode]:
        return list(filter(self.stands, episode.disputes)) if self.stands(episode) else []

    def confidence(self, episode: Episode) -> float:
        """Its share among the values reported and those that nobody has. What has ended has none."""
        if not self.stands(episode):
            return 0.0
        scores = [self._score(value) for value in (episode, *self.rivals(episode))]
        top = max(*scores, 0)
        unreported = self.trust.alternatives * math.exp(-top)
        return math.exp(scores[0] - top) / (math.fsum(math.exp(score - top) for score in scores) + unreported)

    def _score(self, episode: Episode) -> float:
        # Iterative, because a chain of overtaking reports can be longer than Python's stack.
        wanted = [episode]
        while wanted:
            current = wanted[-1]
            if current in self._scores:
                wanted.pop()
                continue
            ahead = [rival for rival in self.rivals(current) if self.overtakes(rival, current)]
            if unscored := [rival for rival in ahead if rival not in self._scores]:
                wanted += unscored
            else:
                own = math.fsum(self.trust.weight(voice.latest) for voice in current.voices.values())
                self._scores[current] = min([own, *(self._scores[rival] - _LEAD for rival in ahead)])
        return self._scores[episode]

    def overtakes(self, new: Episode, old: Episode) -> bool:
        """Whether `new` is later news than `old`, and not just another opinion."""
        closes = old.last_seen + self.trust.window
        if any(voice.since > closes and self.trust.credible(voice.latest) for voice in new.voices.values()):
            return True
        return bool(old.voices) and all(
            agent in new.voices and _order(new, agent) > _order(old, agent) for agent in old.voices
        )


def _order(episode: Episode, agent: str) -> tuple[datetime, int]:
    latest = episode.voices[agent].latest
    return latest.observed_at, latest.position
