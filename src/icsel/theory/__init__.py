"""What the papers prove about selection: error probabilities, risks, oracles and simulation."""

from icsel.theory._overfitting import overfit_probability
from icsel.theory._risk import Oracle, nested_oracle, oracle, risk
from icsel.theory._simulate import Simulation, compare, simulate

__all__ = [
    "Oracle",
    "Simulation",
    "compare",
    "nested_oracle",
    "oracle",
    "overfit_probability",
    "risk",
    "simulate",
]
