"""Select predictors of diabetes progression (Efron, Hastie, Johnstone and Tibshirani, 2004)."""

from sklearn.datasets import load_diabetes

import icsel

patients = load_diabetes(as_frame=True, scaled=False).frame
print(icsel.select(patients, "target").summary())
