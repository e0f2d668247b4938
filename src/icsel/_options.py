"""Check each option, once for every entry point, and make the engine's plan from them."""

from collections.abc import Collection, Hashable, Iterable
from functools import lru_cache, partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg

from icsel import _criteria
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import Layout, as_numbers, listing, suggestion

_ALIASES = {"backward": "descending", "exhaustive": "global"}
_REVERSED = ("reversed", "adapted_reversed")
_MOST_CACHED_SLOTS = 2_000

Labels = Iterable[Hashable] | Hashable
Parents = tuple[tuple[int, ...], ...]


class Search(NamedTuple):
    """The checked options of a search, and the plan that carries them to the engine."""

    plan: core.Plan
    criterion: Criterion | None  # None is "auto"
    method: str
    fit_intercept: bool


def check_choice(name: str, value: object, allowed: Collection[str]) -> str:
    """Return the one of `allowed` that `value` is, in any letter case."""
    if isinstance(value, str) and value.lower() in allowed:
        return value.lower()
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_count(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def is_frequency(weight_kind: str) -> bool:
    if type(weight_kind) is str and weight_kind == "precision":
        return False
    return check_choice("weight_kind", weight_kind, ("precision", "frequency")) == "frequency"


def drops_missing(missing: str) -> bool:
    if type(missing) is str and missing == "raise":
        return False
    return check_choice("missing", missing, ("raise", "drop")) == "drop"


def check_effort(time_limit: object, progress: object, n_threads: object) -> None:
    """Check the options that govern long work."""
    if time_limit is not None:
        if isinstance(time_limit, bool) or not isinstance(time_limit, Real):
            raise TypeError(f"time_limit must be a number of seconds or None, not {time_limit!r}")
        if not float(time_limit) >= 0:
            raise ValueError(f"time_limit must be at least 0 seconds, not {time_limit}")
    if progress is not False:
        check_flag("progress", progress)
    if n_threads is not None:
        check_count("n_threads", n_threads, 1)


def check_criterion(criterion: object) -> Criterion | None:
    """Return the criterion's object, or None for "auto"."""
    if isinstance(criterion, Criterion):
        return criterion
    if not isinstance(criterion, str):
        raise TypeError(
            f"criterion must be a name such as 'bic' or an object such as icsel.BIC(), not "
            f"{criterion!r}; for a penalty of your own, pass icsel.GIC(penalty)"
        )
    return _criteria.NAMED.get(check_choice("criterion", criterion, ("auto", *_criteria.NAMED)))


def check_method(method: object) -> str:
    name = check_choice("method", method, (*core.METHODS, *_ALIASES))
    return _ALIASES.get(name, name)


def prepare(
    layout: Layout,
    criterion: str | Criterion = "auto",
    method: str = "auto",
    fit_intercept: bool = True,
    keep: Labels = (),
    max_size: int | None = None,
    start: Labels = None,
    population_gram: ArrayLike | None = None,
    parents: Parents | None = None,
) -> Search:
    """Check the options against a design. `parents` lists the terms that each term needs."""
    if type(keep) is not tuple or keep:
        keep = as_labels("keep", keep, layout)
    if start is not None and not isinstance(start, str):
        start = as_labels("start", start, layout)
    options = (layout, criterion, method, fit_intercept, keep, max_size, start, parents)
    if (
        population_gram is None
        and layout.n_slots <= _MOST_CACHED_SLOTS
        and (type(criterion) is str or (isinstance(criterion, Criterion) and criterion.is_fixed))
    ):
        try:
            return _cached_search(*options)
        except TypeError:  # an unhashable option; the checks will name it
            pass
    return _search(*options, population_gram)


def _search(
    layout: Layout,
    criterion: object,
    method: object,
    fit_intercept: object,
    keep: Any,
    max_size: object,
    start: Any,
    parents: Parents | None,
    population_gram: ArrayLike | None = None,
) -> Search:
    rule = check_criterion(criterion)
    method = check_method(method)
    intercept = check_flag("fit_intercept", fit_intercept)
    if rule is None and method in _REVERSED:
        raise ValueError(
            f"method={method!r} counts the other terms' signal as noise, so it has no default "
            "criterion: pass one, such as criterion=icsel.PenalizedRSS(alpha)"
        )
    kept = _positions("keep", keep, layout)
    first = _first_model(start, method, layout)
    directions = None
    if population_gram is not None:
        if method != "adapted_reversed":
            raise ValueError(f"population_gram is for method='adapted_reversed', not {method!r}")
        directions = _directions(population_gram, layout, intercept, kept)
    plan = core.Plan(
        term_of_slot=layout.term_of_slot.tolist(),
        category_of_slot=layout.category_of_slot.tolist(),
        n_terms=len(layout.terms),
        method=method,
        intercept=intercept,
        penalties=partial(_criteria.tabulate, rule),
        log_form=rule is None or rule.log_form,
        per_variance=rule is not None and rule.per_variance,
        auto_criterion=rule is None,
        keep=kept,
        start=[] if start == "full" else first,
        start_full=start == "full",
        max_size=_size_limit(max_size, method, kept, first, len(layout.terms)),
        parents=parents,
        directions=directions,
    )
    return Search(plan, rule, method, intercept)


_cached_search = lru_cache(maxsize=64, typed=True)(_search)


def as_labels(name: str, given: Any, layout: Layout) -> tuple[Hashable, ...]:
    """Return the labels of terms as a tuple; one label may come bare."""
    if given is None:
        return ()
    given = given.tolist() if hasattr(given, "tolist") else given
    bare = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    labels = (given,) if bare else tuple(given)
    for label in labels:
        # True equals 1, so a mask would pass for positions.
        is_mask = isinstance(label, bool | np.bool_) and not any(
            isinstance(term, bool) for term in layout.terms
        )
        if is_mask or not isinstance(label, Hashable):
            raise TypeError(f"{name} takes the labels of terms, not {label!r}")
    return labels


def _positions(name: str, labels: tuple[Hashable, ...], layout: Layout) -> list[int]:
    for label in labels:
        if label not in layout.position_of_term:
            raise ValueError(
                f"{name} has {label!r}, which is not a term; the terms are {listing(layout.terms)}"
                + suggestion(label, layout.terms)
            )
    return sorted({layout.position_of_term[label] for label in labels})


def _first_model(start: Any, method: str, layout: Layout) -> list[int]:
    if start is None:
        return []
    if method != "stepwise":
        raise ValueError(f"start is for method='stepwise', not {method!r}")
    if start == "full":
        return list(range(len(layout.terms)))
    if isinstance(start, str):
        raise ValueError(f"start must be 'full' or a list of terms, not {start!r}")
    return _positions("start", start, layout)


def _size_limit(
    max_size: object, method: str, kept: list[int], first: list[int], n_terms: int
) -> int | None:
    if max_size is None:
        return None
    limit = check_count("max_size", max_size, 0)
    if method in ("comparative", *_REVERSED):
        raise ValueError(
            f"method={method!r} judges each term alone, so it cannot honour max_size; "
            "use 'descending', 'forward' or 'global'"
        )
    if len(kept) > limit:
        raise ValueError(f"max_size={limit} counts kept terms, and keep has {len(kept)}")
    if (size := len({*kept, *first})) > limit:
        raise ValueError(f"start has {size} terms with the kept ones, more than max_size={limit}")
    return min(limit, n_terms)


def _directions(
    population_gram: ArrayLike, layout: Layout, intercept: bool, kept: list[int]
) -> NDArray[np.float64]:
    """Invert M's Schur complement after the intercept and the kept columns: a block of M^-1."""
    if layout.levels:
        raise ValueError(
            "population_gram needs numeric columns, and X has the categorical "
            f"{listing([layout.names[column] for column in layout.levels])}: "
            "pass the dummies as columns, and join them with feature_groups"
        )
    gram = as_numbers(population_gram, "population_gram").astype(np.float64)
    size = layout.n_slots + intercept
    if gram.shape != (size, size):
        raise ValueError(
            f"population_gram must have shape {(size, size)}, not {gram.shape}: a row for each "
            f"column of X{', after one for the constant' if intercept else ''}"
        )
    if not np.isfinite(gram).all() or (gram.diagonal() <= 0).any():
        raise ValueError("population_gram must be finite, with a positive diagonal")
    norms = np.sqrt(gram.diagonal())
    scale = np.outer(norms, norms)
    scaled = gram / scale
    if not np.allclose(scaled, scaled.T, rtol=0, atol=1e-6):
        raise ValueError("population_gram must be symmetric: it is E[x x']")
    try:
        inverse = linalg.cho_solve(linalg.cho_factor(scaled), np.eye(size)) / scale
    except linalg.LinAlgError:
        raise ValueError(
            "population_gram must be positive definite; remove any column that others determine"
        ) from None
    free = ~np.isin(layout.term_of_slot, kept)
    return np.ascontiguousarray(inverse[intercept:, intercept:] * np.outer(free, free))
