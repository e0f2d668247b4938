"""Formulas: their labels, their variables, new rows and bad input."""

import pickle
import tracemalloc
from itertools import chain, combinations

import numpy as np
import pytest
from designs import seeded

import icsel

formulaic = pytest.importorskip("formulaic")
pd = pytest.importorskip("pandas")

AWKWARD = ["<b>x</b>", "$a_$", "a b", "a:b", "class", "1", "x.y", "µg", "it's", "print(1/0)", "np"]


def homes(n=300, rng=None):
    rng = rng or np.random.default_rng(1)
    data = pd.DataFrame(
        {
            "area": rng.uniform(1, 5, n),
            "age": rng.integers(1, 90, n),
            "town": rng.choice(["East", "North", "West"], n),
            "kind": pd.Categorical(rng.choice(["house", "flat"], n), ["house", "flat"]),
            "lift": rng.random(n) < 0.5,
        }
    )
    slope = np.where(data["town"] == "West", 3, 1)
    return data.assign(
        price=20 + slope * data["area"] - np.log(data["age"]) + rng.normal(0, 0.3, n)
    )


def convert(data, library):
    if library == "dict":
        return {name: data[name].to_numpy() for name in data}
    pyarrow = pytest.importorskip("pyarrow")
    arrow = pyarrow.Table.from_pandas(data, preserve_index=False)
    if library == "polars":
        return pytest.importorskip("polars").from_arrow(arrow)
    return arrow if library == "pyarrow" else data


def fit_all(formula, data, **options):
    terms = icsel.select_formula(formula, data, **options).terms
    return icsel.select_formula(formula, data, keep=terms, **options)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "dict"])
def test_every_library(library):
    data = convert(homes(), library)
    model = icsel.select_formula("price ~ area * town + np.log(age) + C(kind) * lift", data)
    assert model.selected == ("area", "town", "np.log(age)", "area:town")
    assert model.support.tolist() == [term in model.selected for term in model.terms]
    assert model.formula == "price ~ area + town + np.log(age) + area:town"
    assert np.sum((homes()["price"] - model.predict(data)) ** 2) == pytest.approx(model.rss)
    design = model.transform(data)
    assert type(design) is (pd.DataFrame if library == "dict" else type(data))
    assert icsel.select(design, homes()["price"].to_numpy(), criterion=icsel.GIC(1e-9)).rss == (
        pytest.approx(model.rss)
    )


@pytest.mark.parametrize(
    "terms",
    [
        "area * town * kind",
        "0 + town + area:town",
        "bs(area, df=5) * town + cr(age, df=4, constraints='center')",
        "poly(area, 2) * poly(age, 2) * kind",
        "C(town, contr.sum) * scale(area) + C(kind, Treatment('flat'))",
        "C(town, contr.helmert()) * C(kind, contr.poly)",
        "0 + C(town, contr.sum) + center(age)",
        "C(town, levels=['West', 'East', 'North']) + {area ** 2} + C(age // 30)",
    ],
)
def test_fit_and_new_rows_are_those_of_formulaics_own_matrix(terms):
    data = homes()
    model = fit_all(f"price ~ {terms}", data)
    matrix = formulaic.model_matrix(terms, data)
    assert model.terms == tuple(str(t) for t in matrix.model_spec.formula if t != "1")
    coef = np.linalg.lstsq(matrix.to_numpy(float), data["price"], rcond=None)[0]
    ours = [model.intercept, *model.coef][terms.startswith("0") :]
    np.testing.assert_allclose(ours, coef, rtol=1e-6, atol=1e-9)
    new = data.iloc[[7, 3, 100]].drop(columns="price")
    for each in model, pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(each.predict(new), (matrix @ coef)[new.index])
    np.testing.assert_allclose(
        model.transform(new) @ model.coef + model.intercept, model.predict(new)
    )
    assert fit_all(model.formula, data).rss == pytest.approx(model.rss)


@seeded(25)
def test_global_agrees_with_enumeration(rng):
    n = rng.integers(25, 70)
    data = {name: rng.standard_normal(n) for name in "xz"}
    data |= {name: rng.choice(list("pqr"), n, p=[0.1, 0.3, 0.6]) for name in "ab"}
    data["y"] = data["x"] * (data["a"] == "r") + data["x"] * data["z"] + rng.standard_normal(n)
    products = [part for size in (1, 2, 3) for part in combinations("abxz", size)]
    terms = [products[j] for j in np.sort(rng.choice(len(products), 7, replace=False))]
    intercept = int(rng.integers(2))

    def block(term):
        columns = [np.ones(n)]
        for name in term:
            parts = [data[name] == level for level in "pqr"] if name in "ab" else [data[name]]
            columns = [column * part for column in columns for part in parts]
        return columns

    def aic(chosen):
        X = np.array([np.full(n, intercept), *chain(*map(block, chosen))], float).T
        coef, _, rank, _ = np.linalg.lstsq(X, data["y"], rcond=1e-10)
        return (
            n * np.log(np.sum((data["y"] - X @ coef) ** 2) / n) + 2 * rank if rank < n else np.inf
        )

    def allowed(chosen):
        return all(t in chosen for t in terms for child in chosen if set(t) < set(child))

    subsets = chain(*(combinations(terms, size) for size in range(8)))
    formula = f"y ~ {intercept} + " + " + ".join(map(":".join, terms))
    model = icsel.select_formula(formula, data, criterion="aic", method="global", max_size=7)
    assert model.ic == pytest.approx(min(map(aic, filter(allowed, subsets))))
    assert allowed([tuple(label.split(":")) for label in model.selected])


def test_order_of_terms_changes_no_fit():
    one = fit_all("price ~ town:area + town:kind", homes())
    other = fit_all("price ~ town:kind + town:area", homes())
    assert (one.k, one.rss) == (9, pytest.approx(other.rss))


@pytest.mark.parametrize("method", ["comparative", "reversed", "adapted_reversed"])
def test_searches_that_cannot_honour_hierarchy_say_so(method):
    options = {"criterion": "bic", "method": method}
    with pytest.raises(ValueError, match="cannot keep an interaction"):
        icsel.select_formula("price ~ area * town", homes(), **options)
    assert "area" in icsel.select_formula("price ~ area + town", homes(), **options).selected


def test_keep_and_start_take_any_spelling_and_bring_the_margins():
    formula = "price ~ kind * lift + I(age**2)"
    model = icsel.select_formula(formula, homes(), keep=["lift:kind", "I(age**2)"])
    assert model.selected == model.terms
    model = icsel.select_formula(formula, homes(), method="stepwise", start=["lift : kind"])
    assert ("drop", "kind:lift") in [step[:2] for step in model.steps]
    for unknown in "size", "kind + lift", "(":
        with pytest.raises(ValueError, match="not a term"):
            icsel.select_formula(formula, homes(), keep=unknown)


def test_dot_is_select_without_the_response_and_the_weights():
    data = homes().drop(columns="lift")
    model = icsel.select_formula("np.log(price) ~ .", data, weights="age")
    plain = icsel.select(data.assign(price=np.log(data["price"])), "price", weights="age")
    assert (model.terms, model.columns) == (plain.terms, plain.columns)
    np.testing.assert_allclose(model.coef, plain.coef)


@pytest.mark.parametrize("name", AWKWARD)
def test_column_names_are_never_code(name):
    data = homes()[["area", "age", "price"]].rename(columns={"area": name})
    data[["a_b", "C", "scale"]] = np.random.default_rng(0).standard_normal((len(data), 3))
    label = f"`{name}`" if ":" in name else name
    model = icsel.select_formula("price ~ .", data)
    assert model.selected == (label, "age")
    assert icsel.select_formula(model.formula, data).selected == model.selected
    assert label in model.summary()
    assert "<b>" not in model._repr_html_()
    assert len(icsel.select_formula(f"np.exp(`{name}`) ~ . - age", data).terms) == 4
    model = fit_all(f"price ~ scale(`{name}`) * C + np.sqrt(Q({name!r}))", data)
    np.testing.assert_allclose(model.predict(data[:3]), model.predict(data)[:3])


def test_names_that_are_not_text_or_hold_a_backtick():
    data = homes()[["price", "area", "age"]].set_axis(["a`b", 1, 0], axis=1)
    model = icsel.select_formula("Q('a`b') ~ .", data)
    assert model.selected == ("1", "0")
    assert icsel.select_formula(model.formula, data).rss == model.rss


@pytest.mark.parametrize(
    "term",
    [
        "I(area - area.mean())",
        "I(scale(area) + scale(area) ** 2)",
        "np.digitize(area, np.quantile(area, [0.3, 0.6]))",
        "area.map(lambda value: abs(value - 2))",
        "hashed(town, 7)",
        "town.map(area.groupby(town).mean())",
        "I(town == 'West')",
    ],
)
def test_a_prediction_does_not_depend_on_the_other_rows(term):
    data = homes()
    model = fit_all(f"price ~ {term}", data)
    assert np.sum((data["price"] - model.predict(data)) ** 2) == pytest.approx(model.rss)
    np.testing.assert_allclose(model.predict(data[5:7]), model.predict(data)[5:7])


def shifted(values, by):
    return np.log(values + by)


def test_callers_variables_are_found_and_only_those_are_kept():
    import numpy as numeric  # noqa: F401

    data, by, log = homes(20_000), 3, "not a function"  # noqa: F841
    formula = "price ~ shifted(age, by) + numeric.sqrt(area) + log(area)"
    model = icsel.select_formula(formula, data, criterion=icsel.GIC(1e-9))
    stored = pickle.dumps(model)
    assert len(stored) < 5_000
    np.testing.assert_array_equal(pickle.loads(stored).predict(data), model.predict(data))
    with pytest.raises(ValueError, match="name 'by' is not defined"):
        icsel.select_formula("price ~ f(age, by)", data, context={"f": shifted})
    with pytest.raises(ValueError, match="'data', which has a value for each row"):
        icsel.select_formula("price ~ log(data.age)", data)


def test_integers_do_not_overflow():
    data = homes().astype({"age": "int8"}).assign(twin=lambda data: data["age"])
    for term in "I(age ** 2)", "age:twin":
        assert fit_all(f"price ~ {term}", data).rss == pytest.approx(
            fit_all("price ~ I(age ** 2)", homes()).rss
        )


@pytest.mark.parametrize(
    "term", ["area:town", "scale(area)", "bs(area, df=3)", "I(area > 2)", "C(area // 2)"]
)
@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_missing_values(term, library):
    data = homes()
    data.loc[4, "area"] = np.nan
    formula, given = f"price ~ {term}", convert(data, library)
    with pytest.raises(ValueError, match=r"area.* missing value in row 4"):
        icsel.select_formula(formula, given)
    model, clean = fit_all(formula, given, missing="drop"), fit_all(formula, data.dropna())
    assert (model.n, model.k, model.rss) == (299, clean.k, pytest.approx(clean.rss))
    assert np.flatnonzero(np.isnan(model.predict(given))).tolist() == [4]
    with pytest.raises(ValueError, match="missing value in row 4"):
        clean.predict(given)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_booleans_with_gaps_stay_booleans(library):
    data = homes().astype({"lift": "boolean"})
    data.loc[4, "lift"] = None
    model = fit_all("price ~ I(~lift) + lift:area", convert(data, library), missing="drop")
    assert model.columns == ("I(~lift)[True]", "lift[False]:area", "lift[True]:area")
    assert model.rss == pytest.approx(fit_all("price ~ lift * area", homes().drop(4)).rss)


def test_a_formula_may_fill_its_own_gaps():
    data = homes()
    data.loc[4, "area"] = np.nan
    assert fit_all("price ~ I(area.fillna(0) > 2)", data).n == 300


def test_rows_of_weight_zero_are_absent():
    data = homes()
    weights = (data["town"] != "East") * 1.0
    model = fit_all("price ~ town * kind * area", data, weights=weights)
    clean = fit_all("price ~ town * kind * area", data[weights > 0])
    assert model.columns == clean.columns
    np.testing.assert_allclose(model.coef, clean.coef)


def test_a_categorical_with_one_level():
    data = homes().assign(kind="flat")
    model = fit_all("price ~ area * kind", data)
    np.testing.assert_allclose(model.predict(data), fit_all("price ~ area", data).predict(data))


def test_new_rows_need_only_what_the_model_uses():
    data = homes().query("not (town == 'West' and kind == 'flat')")
    model = icsel.select_formula("price ~ town * kind + lift", data, keep="town:kind")
    assert model.predict({"town": ["West"], "kind": ["house"]}).shape == (1,)
    assert model.predict(data[:0]).shape == (0,)
    for new, message in [
        ({"town": ["West"]}, "uses the column 'kind'"),
        ({"town": ["South"], "kind": ["flat"]}, "unseen level 'South'"),
        ({"town": ["West"], "kind": ["flat"]}, "'West' with kind = 'flat', an unseen combination"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(new)


def test_empty_model():
    model = icsel.select_formula("price ~ lift", homes())
    assert model.formula == "price ~ 1"
    assert model.transform(homes()).shape == (300, 0)
    np.testing.assert_allclose(model.predict(homes()), homes()["price"].mean())
    assert icsel.select_formula(model.formula, homes()).rss == pytest.approx(model.rss)


def test_tall_interactions_are_never_formed_whole():
    data = homes(600_000)
    tracemalloc.start()
    model = icsel.select_formula("price ~ area * town * kind * lift * age", data, n_threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(data) * len(model.columns) / 4
    assert np.sum((data["price"] - model.predict(data)) ** 2) == pytest.approx(model.rss)


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        (None, TypeError, "must be text"),
        ("area + age", ValueError, "one response"),
        ("price + age ~ area", ValueError, "one response"),
        ("price ~ area | age", ValueError, "one response"),
        ("price ~ area + price", ValueError, "among its terms"),
        ("price ~ (area", ValueError, "cannot parse"),
        ("price ~ log(area +)", ValueError, "cannot parse"),
        ("price ~ 2:area", ValueError, "constant 2"),
        ("price ~ Area", ValueError, "Did you mean 'area'"),
        ("price ~ log(`a b`)", ValueError, "'a b', which is not a column"),
        ("price ~ log(size)", ValueError, "'size' is not defined, nor is it a column"),
        ("price ~ area.mean()", ValueError, "a value for each of the 300 rows"),
        ("price ~ C(town, levels=['East'])", ValueError, "unseen level 'North', 'West'"),
        ("price ~ C(town, Treatment('South'))", ValueError, "contrasts of C"),
        ("price ~ C(area)", ValueError, "like an identifier"),
        ("town ~ area", TypeError, "'town' holds text"),
        ("price ~ age.astype(str)", TypeError, "numbers as text"),
        ("price ~ I(1 / (age - age)):town", ValueError, "infinite"),
    ],
)
def test_bad_formulas(formula, error, message):
    with pytest.raises(error, match=message):
        icsel.select_formula(formula, homes(), missing="drop")


def test_bad_data():
    with pytest.raises(TypeError, match="not ndarray"):
        icsel.select_formula("y ~ x", np.eye(3))
    with pytest.raises(ValueError, match="different indexes"):
        icsel.select_formula("price ~ area", homes(), weights=homes()["area"][::-1])
    many = {
        name: np.arange(20_000) % size for name, size in zip("yabc", range(997, 1001), strict=True)
    }
    with pytest.raises(ValueError, match="the limit"):
        icsel.select_formula("y ~ C(a) * C(b) * C(c)", many)


def test_a_backtick_in_a_name_stays_text_in_the_chosen_formula():
    name = "area`+1/0+`area"
    data = homes().rename(columns={"age": name})
    model = icsel.select_formula(f"price ~ area * town + np.log(Q({name!r}))", data)
    assert f"np.log(Q({name!r}))" in model.selected
    again = icsel.select_formula(model.formula, data, keep=model.selected)
    assert again.rss == pytest.approx(model.rss)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_integer_cast_to_text_has_no_decimals(library):
    data = homes()
    data["price"] = 5 * (data["age"] % 10 == 7)
    model = icsel.select_formula(
        "price ~ I(age.astype(str).str[-1] == '7')", convert(data, library)
    )
    assert model.exact_fit
    assert model.predict({"age": [17, 70]}) == pytest.approx([5, 0], abs=1e-9)


@pytest.mark.parametrize(
    "code", ["area.between(2, 4)", "area.gt(3)", "np.less(area, 3)", "np.digitize(area, [2, 4])"]
)
def test_a_comparison_by_name_is_missing_where_its_column_is(code):
    data = homes()
    data.loc[:9, "area"] = np.nan
    assert icsel.select_formula(f"price ~ {code}", data, missing="drop").n == 290


@pytest.mark.parametrize(
    ("code", "mend"),
    [("I(area^2)", r"is \*\* and not"), ("factor(age)", r"write C\("), ("sqrt(age)", "np.sqrt")],
)
def test_rs_spelling_gets_pythons(code, mend):
    with pytest.raises(ValueError, match=mend):
        icsel.select_formula(f"price ~ {code}", homes())
