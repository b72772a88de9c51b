"""The last stage of a pass: a new snapshot of reliability, once the evidence has grown enough."""

from accord.consolidator.reliability import learn
from accord.memory.ratings import Rated
from accord.projections.belief.ledger import Ledger
from accord.projections.belief.questions import timelines

# A fit reads all the evidence. At this pace its cost per observation stays the same as the store grows.
GROWTH = 1.1


class Refit:
    def __init__(self) -> None:
        self._tried_at = 0

    def __call__(self, ledger: Ledger, *, judged_any: bool) -> Rated | None:
        last = ledger.trust.rated
        if ledger.revision <= GROWTH * max(last.fitted_at + 1, self._tried_at):
            return None
        learned = learn((timeline for _, timeline in timelines(ledger, contested=False)), last.pinned)
        if not judged_any and learned == last.learned:
            self._tried_at = ledger.revision
            return None
        return Rated(fitted_at=ledger.revision, learned=learned, pinned=last.pinned)
