"""Formulas on real data, and what R's `step` and `lm` make of them.

The data are public domain, and ship with statsmodels: the 1996 American National Election
Study, Grunfeld's investment data as Kleiber and Zeileis (2008) restored them, and Greene and
Hensher's travel mode choices. Running this file asks Rscript again and rewrites the answers.
"""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).with_suffix(".json")

# data, formula, weights
STEP = [
    ("election", "selfLR ~ (age + income + party + vote + news)^2", None),
    ("election", "selfLR ~ party * school + age * vote * news", None),  # has empty cells
    ("election", "income ~ poly(age, 3) * vote + school * news + log(popul + 1)", None),
    ("election", "income ~ bs(age, df=5) * vote + party + school", None),
    ("election", "selfLR ~ party / age + school:income + vote", None),
    ("gappy", "selfLR ~ (scale(age) + income + party + vote)^2 + I(TVnews > 3)", None),
    ("firms", "invest ~ firm * (value + capital) + year", None),
    ("firms", "log(invest) ~ firm * log(value) + log(capital) * year", "capital"),
    ("firms", "invest ~ 0 + value * capital + year + year:value", None),
    ("travel", "log(gc) ~ (mode + choice + invt + hinc + ttme)^2 + party_size * mode", None),
]
# Every model that the hierarchy allows is fitted.
LM = [
    ("election", "selfLR ~ party * school * age", None),
    ("election", "selfLR ~ 0 + party * school + age * school", None),
    ("election", "selfLR ~ 0 + age + party:school + party:age + vote", None),
    ("election", "selfLR ~ party:school + party:news + school:age + vote:income", None),
    ("election", "selfLR ~ party + party:school:vote + age:income:news", None),
    ("gappy", "selfLR ~ 0 + I(TVnews > 3) * income + party * vote", "TVnews"),
    ("travel", "gc ~ mode * ttme + mode * party_size", "hinc"),  # ttme is 0 for every car
]

_SCRIPT = """
library(splines)
d <- read.csv("{path}", stringsAsFactors = TRUE, na.strings = "")
d$vote <- as.logical(d$vote)
f <- {formula}
d <- droplevels(d[complete.cases(get_all_vars(f, d)), ])
d$w <- {weights}
labels <- attr(terms(f), "term.labels")
constant <- as.character(attr(terms(f), "intercept"))
fit <- function(terms) lm(reformulate(c(constant, terms), f[[2]]), d, weights = w)
show <- function(m, moves = "") cat(
  paste(attr(terms(m), "term.labels"), collapse = ";"), paste(moves, collapse = ";"), m$rank,
  sprintf("%.15g", c(deviance(m), logLik(m), fitted(m)[c(1, 100)])), "\\n", sep = "|")
"""
_STEP = """
for (k in c(2, log(nrow(d)))) for (way in c("backward", "forward", "both")) {
  m <- step(fit(if (way == "backward") labels), f, direction = way, k = k, trace = 0)
  show(m, m$anova$Step[-1])
}
"""
_LM = """
has <- attr(terms(f), "factors") > 0
inside <- crossprod(has) == colSums(has)
for (i in seq_len(2^length(labels) - 1)) {
  chosen <- bitwAnd(i, 2^(seq_along(labels) - 1)) > 0
  if (!any(inside[!chosen, chosen])) show(fit(labels[chosen]))
}
"""
SEARCHES = [(c, m) for c in ("aic", "bic") for m in ("descending", "forward", "stepwise")]


@cache
def table(name):
    from statsmodels import datasets

    if name == "firms":
        return datasets.grunfeld.load_pandas().data
    if name == "travel":
        data = datasets.modechoice.load_pandas().data
        modes = data["mode"].map({1: "air", 2: "train", 3: "bus", 4: "car"})
        return data.assign(mode=modes, party_size="of " + data["psize"].astype(int).astype(str))
    data = datasets.anes96.load_pandas().data
    data = data.assign(
        party="p" + data["PID"].astype(int).astype(str),
        school="s" + data["educ"].astype(int).astype(str),
        news=np.where(data["TVnews"] > 3, "often", "seldom"),
        vote=data["vote"] == 1,
    )
    if name == "gappy":
        for period, column in [(11, "age"), (13, "party"), (17, "selfLR"), (19, "TVnews")]:
            data[column] = data[column].mask(data.index % period == 5)
        data["income"] = data["income"].mask(data["party"] == "p0")  # the baseline is lost
    return data


def ask_r(name, formula, weights, task):
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "data.csv"), Path(folder, "script.R")
        table(name).assign(vote=table(name).get("vote", 0) * 1).to_csv(path, index=False)
        weights = f"d${weights}" if weights else 1
        script.write_text(_SCRIPT.format(path=path, formula=formula, weights=weights) + task)
        output = subprocess.check_output(["Rscript", script], text=True)
    rows = (line.split("|")[:-1] for line in output.splitlines())
    return [[terms, moves, int(k), *map(float, numbers)] for terms, moves, k, *numbers in rows]


if __name__ == "__main__":
    answers = {case[1]: ask_r(*case, _STEP) for case in STEP}
    answers |= {case[1]: ask_r(*case, _LM) for case in LM}
    ANSWERS.write_text(json.dumps(answers).replace("], ", "],\n") + "\n")
