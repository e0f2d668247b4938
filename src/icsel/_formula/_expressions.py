"""Python expressions over columns, which remember what they learn from the first rows they see."""

import ast
import importlib
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from icsel._formula._parse import NAMESPACES, Factor, formulaic

_HANDLES_MISSING = re.compile(r"fillna|isn(a|ull)|notn(a|ull)|nan_to_num|isfinite")
_COMPARISONS = {
    *("between", "eq", "ge", "gt", "le", "lt", "ne", "startswith", "endswith", "digitize"),
    *("equal", "greater", "greater_equal", "less", "less_equal", "not_equal", "isclose"),
}
_FROM_R = {
    "factor": "C(a)",
    "ns": 'cr(a, df=5, constraints="center")',
    "offset": "I(y - a) as the response",
    "ifelse": "np.where(a, b, c)",
}


class Marked(NamedTuple):
    """What ``C(...)`` returns: values to take as categories, and how to code them."""

    values: Any
    contrasts: Any = None
    levels: Any = None


def _mark(data: Any, contrasts: Any = None, *, levels: Any = None) -> Marked:
    return Marked(data, contrasts, levels)


class _Module(NamedTuple):
    """A module by its name, which can be pickled."""

    name: str


class _Call:
    """One call in an expression. It keeps a transform's state, or a summary such as a mean."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {}
        self.summary: Any = None
        self.n_rows: int | None = None  # while it is learning

    def __call__(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        if self.summary is not None:
            return self.summary
        if getattr(function, "__is_stateful_transform__", False):
            options["_state"] = self.state
            if self.n_rows is not None and args and np.shape(args[0]) == (self.n_rows,):
                known = args[0] == args[0]
                if not known.all():  # one NaN would make scale's mean NaN
                    function(args[0][known], *args[1:], **options)
        value = function(*args, **options)
        size = 1 if np.isscalar(value) else getattr(value, "size", None)
        if self.n_rows is not None and isinstance(size, int) and 2 * size <= self.n_rows:
            self.summary = value
        return value


class _Router(ast.NodeTransformer):
    """Send each call through its own `_Call`, and each column to its own entry."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self.columns = columns
        self.n_calls = 0
        self.outside: dict[str, bool] = {}  # the other names, and whether each is called
        self.compared: set[str] = set()
        self.cast: set[str] = set()  # the names before .astype
        self._local: set[str] | None = None  # inside a lambda or a comprehension

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name):
            self.outside[node.func.id] = True
        else:
            if getattr(node.func, "attr", None) in _COMPARISONS:
                self.compared |= _names_in(node)
            node.func = self.visit(node.func)
        node.args = list(map(self.visit, node.args))
        node.keywords = list(map(self.visit, node.keywords))
        if self._local is not None:  # it runs once for each value
            return node
        self.n_calls += 1
        call = ast.parse(f"_icsel_calls[{self.n_calls - 1}]", mode="eval").body
        return ast.Call(call, [node.func, *node.args], node.keywords)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in NAMESPACES:
            self.outside.setdefault(node.value.id, False)
            return node
        if isinstance(node.value, ast.Name) and node.attr == "astype":
            self.cast.add(node.value.id)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in (self._local or ()):
            return node
        if node.id in self.columns:
            return ast.parse(f"_icsel_columns[{node.id!r}]", mode="eval").body
        self.outside.setdefault(node.id, False)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.compared |= _names_in(node)
        return self.generic_visit(node)

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        parts, outer = list(ast.walk(node)), self._local
        self._local = {
            *(outer or ()),
            *(part.arg for part in parts if isinstance(part, ast.arg)),
            *(p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)),
        }
        self.generic_visit(node)
        self._local = outer
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_Lambda


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


@lru_cache(maxsize=1024)
def _compiled(code: str, columns: tuple[str, ...]) -> tuple[CodeType, _Router]:
    router = _Router(columns)
    tree = ast.fix_missing_locations(router.visit(ast.parse(code, mode="eval")))
    return compile(tree, "<formula>", "eval"), router


class Expression:
    """A factor's code, with just those of the caller's variables that it names."""

    def __init__(self, factor: Factor, context: Mapping[str, Any], n_rows: int) -> None:
        self._factor = factor
        _, router = _compiled(factor.code, tuple(factor.columns))
        self._calls = [_Call() for _ in range(router.n_calls)]
        self._learning: int | None = n_rows
        self._variables: dict[str, Any] = {}
        for name, called in router.outside.items():
            if name not in context or (called and not callable(context[name])):
                continue
            value = context[name]
            if isinstance(shape := getattr(value, "shape", None), tuple) and shape[:1] == (n_rows,):
                raise ValueError(
                    f"{factor.label} in the formula uses the variable {name!r}, which has a value "
                    "for each row: make it a column of the data, so that predict can find it"
                )
            is_module = isinstance(value, ModuleType)
            self._variables[name] = _Module(value.__name__) if is_module else value
        # NaN > 0 is False in Python, and missing in R.
        handled = _HANDLES_MISSING.search(factor.code)
        self.compared = [] if handled else sorted(router.compared & factor.columns.keys())
        self.cast = router.cast

    def __call__(self, columns: Mapping[str, Any]) -> Any:
        """Evaluate on pandas series, by their identifiers."""
        code, _ = _compiled(self._factor.code, tuple(self._factor.columns))
        scope = {**formulaic().transforms.TRANSFORMS, "C": _mark}
        for name, value in self._variables.items():
            scope[name] = importlib.import_module(value.name) if type(value) is _Module else value
        scope.update(_icsel_calls=self._calls, _icsel_columns=columns)
        for call in self._calls:
            call.n_rows = self._learning
        self._learning = None
        try:
            return eval(code, scope)
        except (MemoryError, Warning):
            raise
        except Exception as error:
            raise ValueError(
                f"cannot evaluate {self._factor.label} in the formula: {error}"
                + _mend(error, self._factor.code)
            ) from error


def _mend(error: Exception, code: str) -> str:
    """Point from R's spelling, if that may be the cause, to Python's."""
    if not isinstance(error, NameError):
        return ". Inside a call, a power is ** and not ^" if " ^ " in code else ""
    name = str(error.name)
    spelling = _FROM_R.get(name) or (f"np.{name}(a)" if name in vars(np) else None)
    if spelling and f"{name}(" in code:
        return f": write {spelling}"
    return ", nor is it a column of the data"
