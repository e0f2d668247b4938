"""The measures as text."""

from collections.abc import Iterator, Sequence

from icsel._results._display import text_table
from icsel.papers._expected import agrees, expected
from icsel.papers._experiments import Measure

TITLES = {
    "recovery": "Probability of selecting the true support (Coq, Theorem 3.1)",
    "evaluations": "Criteria evaluated (Coq, Table 1)",
    "risk": "Risk over that of knowing the true support (Coq, Theorem 4.1)",
    "nested risk": "Risk over the nested oracle's (Coq, Theorem 4.2)",
    "overfitting": "Probability of preferring one coefficient too many (Suzuki, Theorem 1)",
    "overfitting formula": "Probability of overfitting a model of two coefficients, by formula",
    "order": "Probability of finding the order by Yule-Walker (Suzuki, section 2)",
}


def tables(measures: Sequence[Measure], reps: int) -> Iterator[str]:
    """Yield a table for each quantity, with the expected values in brackets."""
    for quantity, title in TITLES.items():
        mine = [measure for measure in measures if measure.quantity == quantity]
        sizes = sorted({measure.size for measure in mine})
        rows: dict[str, dict[int, str]] = {}
        for measure in mine:
            rows.setdefault(f"{measure.case}: {measure.rule}", {})[measure.size] = _cell(
                measure, reps
            )
        symbol = "d" if quantity == "evaluations" else "n"
        header = ["", *(f"{symbol} = {size:,}" for size in sizes)]
        cells = [[label, *(row[size] for size in sizes)] for label, row in rows.items()]
        yield f"{title}\n{text_table(header, cells)}\n"


def _cell(measure: Measure, reps: int) -> str:
    digits = {"evaluations": 0, "risk": 2, "nested risk": 2, "recovery": 3, "order": 3}
    text = f"{measure.value:.{digits.get(measure.quantity, 4)}f}"
    if (other := expected(measure)) is None:
        return text
    mark = "" if agrees(measure, other, reps) else "DIFFERS "
    return f"{mark}[{other.value:.{other.digits}f}] {text}"
