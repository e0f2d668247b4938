"""The chance that a criterion prefers a model that is too large."""

import math

from icsel._criteria import EBIC, Criterion
from icsel._options import check_count, check_criterion, check_flag


def overfit_probability(
    n: int, size: int, extra: int, *, criterion: str | Criterion = "bic", exact: bool = True
) -> float:
    """Return the probability that a correct model loses to one fixed superset of it.

    Parameters
    ----------
    n : int
        The number of rows.
    size : int
        The correct model's coefficients, any intercept included.
    extra : int
        How many more the superset has.
    criterion : str or Criterion, default "bic"
        One of the form n log(RSS / n) + penalty, other than EBIC.
    exact : bool, default True
        The value under Gaussian noise, for any design of full rank; or, if False, the
        chi-squared approximation of Suzuki's Theorem 1.

    Examples
    --------
    >>> from icsel.theory import overfit_probability
    >>> round(overfit_probability(20, 2, 1, criterion="aic"), 4)
    0.1988
    >>> round(overfit_probability(20, 2, 1, criterion="aic", exact=False), 4)
    0.1677
    """
    from scipy import special

    n, size, extra = (
        check_count("n", n, 1),
        check_count("size", size, 0),
        check_count("extra", extra, 1),
    )
    exact = check_flag("exact", exact)
    if size + extra >= n:
        raise ValueError(f"n must exceed size + extra, which is {size + extra}, but is {n}")
    rule = check_criterion(criterion)
    if rule is None or not rule.log_form or isinstance(rule, EBIC):
        raise ValueError(
            "criterion must be n log(RSS / n) plus a penalty of n and k alone, such as 'aic', "
            f"'aicc', 'bic', 'hq' or icsel.GIC(penalty), not {criterion!r}"
        )
    smaller, larger = rule.penalties(n, extra, size, size + extra)[[size, -1]]
    if math.isinf(larger):
        return 0.0
    share = -math.expm1((smaller - larger) / n)  # of the RSS, that the superset must explain
    if exact:
        return float(special.betaincc(extra / 2, (n - size - extra) / 2, share))
    return float(special.chdtrc(extra, n * share))
