"""What the papers prove about selection: error probabilities, risks, oracles and simulation."""

from icsel.theory._overfitting import overfit_probability
from icsel.theory._risk import Oracle, nested_oracle, oracle, risk

__all__ = ["Oracle", "nested_oracle", "oracle", "overfit_probability", "risk"]
