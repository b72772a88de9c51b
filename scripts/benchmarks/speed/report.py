"""Figures held against their targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    against: str
    theirs: float
    unit: str
    ratio: float
    needed: float
    goal: float | None
    at_most: bool

    @property
    def verdict(self) -> str:
        reached = (name for name, bar in (("goal", self.goal), ("needed", self.needed)) if self._meets(bar))
        return next(reached, "MISSED")

    def _meets(self, bar: float | None) -> bool:
        return bar is not None and (self.ratio <= bar if self.at_most else self.ratio >= bar)

    def __str__(self) -> str:
        sign = "≤" if self.at_most else "≥"
        bars = f"needed {sign} {self.needed:g}" + (f", goal {sign} {self.goal:g}" if self.goal else "")
        return (
            f"{self.what:44} {figure(self.ours):>7} {self.unit:2}  {self.against:24} {figure(self.theirs):>7}"
            f"  {self.ratio:6.2f}×  {bars:28} {self.verdict}"
        )


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def faster(what: str, ours: float, peers: dict[str, float], unit: str, needed: float, goal: float) -> Row:
    """Against the best of the peers. The unit is a time, or "/s" for a rate."""
    ratios = {peer: ours / theirs if unit == "/s" else theirs / ours for peer, theirs in peers.items()}
    best = min(ratios, key=ratios.get)
    return Row(what, ours, best, peers[best], unit, ratios[best], needed, goal, at_most=False)


def within(
    what: str, ours: float, against: str, theirs: float, unit: str, needed: float, goal: float | None = None
) -> Row:
    return Row(what, ours, against, theirs, unit, ours / theirs, needed, goal, at_most=True)


def listed(what: str, figures: dict[str, float], unit: str = "") -> str:
    return f"  {what}: " + ", ".join(f"{name} {figure(value)}{unit}" for name, value in figures.items())
