"""From a formula's text to its terms. A column's name never reaches a parser unless it is plain."""

import ast
import keyword
import re
from collections.abc import Hashable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import combinations
from types import ModuleType
from typing import Any, NamedTuple

from icsel._input import listing, suggestion
from icsel._optional import require
from icsel._options import Parents

NAMESPACES = ("np", "contr")  # before a dot, these are never columns

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_NAME = re.compile(
    rf"`(?P<ticked>[^`]*)`|(?<![\w.])Q\((?P<quoted>{_STRING})\)|{_STRING}"
    r"|(?<![\w.])(?P<bare>[^\W\d][\w.]*)"
)
_ALIAS = re.compile(r"_icsel_\d+_")


@cache
def formulaic() -> ModuleType:
    return require("formulaic", extra="formula", purpose="select_formula")


class Factor(NamedTuple):
    """A column or a Python expression, whose products make terms."""

    label: str
    code: str
    columns: Mapping[str, Hashable]  # by the identifier that stands for each in the code
    is_column: bool
    is_call: bool = False  # other code needs braces in a formula


class Formula:
    """A formula about a table with these column names; `taken` ones are no part of a dot."""

    def __init__(self, text: str, names: tuple[Hashable, ...], taken: tuple[Hashable, ...]) -> None:
        self._names = names
        self._column_of = {_identifier(name, j): name for j, name in enumerate(names)}
        self._identifier_of = {str(name): word for word, name in self._column_of.items()}
        self._identifier_of |= {n: word for word, n in self._column_of.items() if type(n) is str}
        self._text = text
        response, products = self._sides(taken)
        self.response = self._factor(response)
        if not self.response.is_column:  # a dot leaves out every column that it reads
            _, products = self._sides((*taken, *self.response.columns.values()))

        if any(product.factors == (response,) for product in products):
            raise ValueError(
                f"the formula has its response, {self.response.label}, among its terms: remove it"
            )
        self.intercept = any(product == "1" for product in products)
        products = [product.factors for product in products if product != "1"]
        position: dict[Any, int] = {}
        self.terms = [
            tuple(position.setdefault(factor, len(position)) for factor in product)
            for product in products
        ]
        self._position = position
        self.factors = [self._factor(factor) for factor in position]
        computed = {factor.label for factor in self.factors if not factor.is_column}
        self.factors = [
            factor._replace(label=quoted(factor.label))
            if factor.is_column and (":" in factor.label or factor.label in computed)
            else factor
            for factor in self.factors
        ]
        self.labels = tuple(":".join(self.factors[f].label for f in term) for term in self.terms)
        self.position_of_term = {frozenset(term): t for t, term in enumerate(self.terms)}
        self.parents: Parents = tuple(tuple(self._contained_in(term)) for term in self.terms)

    def _contained_in(self, term: tuple[int, ...]) -> Iterator[int]:
        if 2 ** len(term) > len(self.terms):
            return (t for t, other in enumerate(self.terms) if set(other) < set(term))
        subsets = (
            frozenset(part) for size in range(1, len(term)) for part in combinations(term, size)
        )
        return (self.position_of_term[part] for part in subsets if part in self.position_of_term)

    def label_of(self, given: Hashable) -> Hashable:
        """Return the label of a term that may be spelled otherwise, as ``b:a`` is."""
        if given in self.labels or not isinstance(given, str):
            return given
        try:
            (product,) = self._parsed(f"0 + {given}", ())
            term = frozenset(self._position[factor] for factor in product.factors)
            return self.labels[self.position_of_term[term]]
        except (ValueError, KeyError, AttributeError):  # the check of the option will name it
            return given

    def _sides(self, taken: tuple[Hashable, ...]) -> tuple[Any, list[Any]]:
        parsed = self._parsed(self._text, taken)
        left: Any = getattr(parsed, "lhs", None)
        right: Any = getattr(parsed, "rhs", None)
        simple = formulaic().SimpleFormula
        is_simple = isinstance(left, simple) and isinstance(right, simple)
        if not is_simple or [len(product.factors) for product in left] != [1]:
            raise ValueError(
                "the formula must have one response and one sum of terms, as 'y ~ a + b' has, "
                f"but is {self._text!r}"
            )
        return left[0].factors[0], list(right)

    def _parsed(self, text: str, taken: tuple[Hashable, ...]) -> Any:
        free = [word for word, name in self._column_of.items() if name not in taken]
        try:
            return formulaic().Formula(
                _NAME.sub(self._aliased, text), _context={"__formulaic_variables_available__": free}
            )
        except (formulaic().errors.FormulaicError, SyntaxError) as error:
            reason = self._restored(str(error).partition("\n")[0])
            raise ValueError(f"cannot parse the formula {text!r}: {reason}") from None

    def _aliased(self, match: re.Match[str]) -> str:
        if match["bare"]:
            return self._identifier_of.get(match["bare"], match[0])
        if not match.lastgroup:
            return match[0]
        name = ast.literal_eval(match["quoted"]) if match["quoted"] else match["ticked"]
        if name not in self._identifier_of:
            raise self._unknown(name)
        return f" {self._identifier_of[name]} "

    def _restored(self, code: str) -> str:
        return _ALIAS.sub(lambda match: quoted(self._column_of.get(match[0], match[0])), code)

    def _unknown(self, name: str) -> ValueError:
        return ValueError(
            f"the formula has {name!r}, which is not a column of the data; "
            f"the columns are {listing(self._names)}{suggestion(name, self._names)}"
        )

    def _factor(self, parsed: Any) -> Factor:
        code, kind = parsed.expr, parsed.eval_method.value
        if kind == "literal":
            raise ValueError(f"the formula has the constant {code}: write arithmetic inside I(...)")
        if kind == "lookup":
            if code not in self._column_of:
                raise self._unknown(code)
            name = self._column_of[code]
            return Factor(str(name), code, {code: name}, True)
        tree = ast.parse(code, mode="eval")
        words = _values_in(tree)
        columns = {word: self._column_of[word] for word in words if word in self._column_of}
        return Factor(self._restored(code), code, columns, False, isinstance(tree.body, ast.Call))


parse = lru_cache(maxsize=32)(Formula)


def is_plain(name: object) -> bool:
    return (
        type(name) is str
        and name.isascii()
        and name.isidentifier()
        and not (keyword.iskeyword(name) or _ALIAS.search(name))
    )


def quoted(name: Hashable) -> str:
    """Write a column's name so that a formula reads it back as that name, and never as code."""
    return f"Q({str(name)!r})" if "`" in str(name) else f"`{name}`"


def _identifier(name: Hashable, position: int) -> str:
    return str(name) if is_plain(name) else f"_icsel_{position}_"


def _values_in(tree: ast.AST) -> list[str]:
    """List the names that may be columns. As in R, a column does not hide a function."""
    nodes = list(ast.walk(tree))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    owners = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    return [
        node.id
        for node in nodes
        if isinstance(node, ast.Name)
        and node not in called
        and not (node in owners and node.id in NAMESPACES)
    ]
