"""The probability that a memory is right, from who supports it and who supports its rivals."""

import math
from datetime import datetime
from itertools import accumulate, pairwise

from accord.projections.belief.episode import Episode
from accord.projections.belief.trust import ALTERNATIVES, Trust, odds_of

# Later news is held at least this many times as likely as the memory that it overtakes.
_LEAD = 2


class Odds:
    """Confidence at one moment."""

    def __init__(self, trust: Trust, now: datetime) -> None:
        self.trust = trust
        self._now = now
        self._odds: dict[Episode, float] = {}
        self._shares: dict[Episode, float] = {}

    def stands(self, episode: Episode) -> bool:
        return episode.ending is None and not ((end := episode.expires_at) and end <= self._now)

    def rivals(self, episode: Episode) -> list[Episode]:
        return (
            list(filter(self.stands, episode.disputes)) if episode.disputes and self.stands(episode) else []
        )

    def confidence(self, episode: Episode) -> float:
        """Its share among the values reported and those that nobody has. What has ended has none."""
        if episode not in self._shares:
            self._shares[episode] = self._share(episode, self._of(episode)) if self.stands(episode) else 0.0
        return self._shares[episode]

    def contributions(self, episode: Episode) -> dict[str, float]:
        """What each agent added to the confidence, in the order in which they spoke."""
        if not self.stands(episode):
            return {}
        strengths = accumulate(self.trust.strength(voice.latest) for voice in episode.voices.values())
        shares = [self._share(episode, min(odds_of(total), self._of(episode))) for total in strengths]
        return dict(
            zip(episode.voices, (after - before for before, after in pairwise([0.0, *shares])), strict=True)
        )

    def _share(self, episode: Episode, odds: float) -> float:
        return odds / math.fsum([odds, ALTERNATIVES, *map(self._of, self.rivals(episode))])

    def _of(self, episode: Episode) -> float:
        # Iterative, because a chain of overtaking reports can be longer than Python's stack.
        wanted = [episode]
        while wanted:
            current = wanted[-1]
            if current in self._odds:
                wanted.pop()
                continue
            ahead = [rival for rival in self.rivals(current) if self._overtakes(rival, current)]
            if unknown := [rival for rival in ahead if rival not in self._odds]:
                wanted += unknown
            else:
                own = odds_of(
                    math.fsum(self.trust.strength(voice.latest) for voice in current.voices.values())
                )
                self._odds[current] = min([own, *(self._odds[rival] / _LEAD for rival in ahead)])
        return self._odds[episode]

    def _overtakes(self, new: Episode, old: Episode) -> bool:
        """Whether `new` is later news than `old`, and not just another opinion."""
        if not old.voices:
            return False
        closes = old.last_seen + self.trust.window
        if any(voice.since > closes and self.trust.credible(voice.latest) for voice in new.voices.values()):
            return True
        return all(agent in new.voices and _order(new, agent) > _order(old, agent) for agent in old.voices)


def _order(episode: Episode, agent: str) -> tuple[datetime, int]:
    latest = episode.voices[agent].latest
    return latest.observed_at, latest.position
