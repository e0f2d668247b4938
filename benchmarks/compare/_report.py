"""One line of the comparison: two measurements, their ratio and its target."""

from typing import NamedTuple

HEADER = f"{'':38}{'icsel':>10}  {'against':24}{'':>10}{'result':>16}{'target':>12}"


class Line(NamedTuple):
    label: str
    ours: str
    rival: str
    theirs: str
    result: str
    target: str = ""
    met: bool = True

    def __str__(self):
        return (
            f"{self.label:38}{self.ours:>10}  {self.rival:24}{self.theirs:>10}"
            f"{self.result:>16}{self.target:>12}{'' if self.met else '  SHORT'}"
        ).rstrip()


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if abs(seconds) >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def faster(label, ours, rival, theirs, target=None):
    """Report that icsel should be at least `target` times as fast as the rival."""
    ratio = theirs / ours
    result = f"{ratio:,.{2 if ratio < 10 else 0}f}x faster"
    line = Line(label, duration(ours), rival, duration(theirs), result)
    return line if target is None else line._replace(target=f">= {target:,}x", met=ratio >= target)


def within(label, ours, rival, theirs, target=None):
    """Report that icsel should take at most `target` times the rival's time."""
    ratio = ours / theirs
    line = Line(label, duration(ours), rival, duration(theirs), f"{ratio:.2f}x the time")
    return line if target is None else line._replace(target=f"<= {target}x", met=ratio <= target)


def under(label, value, limit, unit):
    """Report a quantity with an absolute limit."""
    return Line(label, "", "", "", f"{value:.3g} {unit}", f"<= {limit} {unit}", value <= limit)
