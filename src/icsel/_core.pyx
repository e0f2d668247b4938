"""The compiled engine. Its parts are included in the order in which the data pass through."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject, PyTypeObject
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)
from cpython.ref cimport Py_INCREF
from cpython.time cimport monotonic
from libc.float cimport DBL_EPSILON
from libc.math cimport (
    INFINITY, NAN, ceil, copysign, exp, fabs, floor, fmod, hypot, isfinite, isinf, isnan,
    log, log10, pow, sqrt,
)
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove, memset
from scipy.linalg.cython_blas cimport dsyrk
from scipy.linalg.cython_lapack cimport dpotrf, dpotri

import threading
from functools import lru_cache

import numpy as np

from icsel._errors import BadRemoval, BadValue

cnp.import_array()

# Linear algebra
include "_kernels/linalg/vectors.pxi"
include "_kernels/linalg/memory.pxi"
include "_kernels/linalg/products.pxi"
include "_kernels/linalg/triangles.pxi"
include "_kernels/linalg/updates.pxi"

# From rows to their factor
include "_kernels/factor/columns.pxi"
include "_kernels/factor/rows.pxi"
include "_kernels/factor/reader.pxi"
include "_kernels/factor/factor.pxi"
include "_kernels/factor/reduce.pxi"
include "_kernels/factor/levels.pxi"
include "_kernels/factor/history.pxi"
include "_kernels/factor/downdate.pxi"

# From a factor to a model that terms enter and leave
include "_kernels/model/plan.pxi"
include "_kernels/model/design.pxi"
include "_kernels/model/scores.pxi"
include "_kernels/model/sweep.pxi"
include "_kernels/model/tableau.pxi"
include "_kernels/model/trials.pxi"
include "_kernels/model/model.pxi"

# The searches, and their results
include "_kernels/search/search.pxi"
include "_kernels/search/stepping.pxi"
include "_kernels/search/comparisons.pxi"
include "_kernels/search/records.pxi"

# The global search
include "_kernels/global/tiles.pxi"
include "_kernels/global/node.pxi"
include "_kernels/global/bound.pxi"
include "_kernels/global/knots.pxi"
include "_kernels/global/ascent.pxi"
include "_kernels/global/leaders.pxi"
include "_kernels/global/guesses.pxi"
include "_kernels/global/pruning.pxi"
include "_kernels/global/circuits.pxi"
include "_kernels/global/tree.pxi"
include "_kernels/global/answers.pxi"
include "_kernels/global/search.pxi"
include "_kernels/global/slices.pxi"

# Many problems in one loop
include "_kernels/batch/labels.pxi"
include "_kernels/batch/projection.pxi"
include "_kernels/batch/batch.pxi"
include "_kernels/batch/targets.pxi"
include "_kernels/batch/groups.pxi"
include "_kernels/batch/windows.pxi"

# Autoregression
include "_kernels/ar/series.pxi"
include "_kernels/ar/lags.pxi"
include "_kernels/ar/levinson.pxi"
include "_kernels/ar/search.pxi"
include "_kernels/ar/batch.pxi"

BLAS_FROM = BLAS_WIDTH - 2
UNUSED, FITTED, CONSTANT = SLOT_UNUSED, SLOT_FITTED, SLOT_CONSTANT
ALIASED, BASELINE, ABSENT = SLOT_ALIASED, SLOT_BASELINE, SLOT_ABSENT


def faster_builds():
    return ["avx512"] * runs_avx512() + ["avx2"] * runs_avx2()


cdef int run(Search search, Factor factor, Record* record) except -1 nogil:
    """Solve one problem. Its steps stay in the search until the next."""
    search.load(factor)
    if search.method == AUTO and search.wide:
        best_of_both_paths(search)
    elif search.method in (AUTO, DESCENDING):
        search.method = DESCENDING
        descending(search)
    elif search.method == FORWARD:
        forward(search)
    elif search.method == STEPWISE:
        stepwise(search)
    elif search.method == NESTED:
        nested(search)
    elif search.method == COMPARATIVE:
        comparative(search)
    elif search.method == REVERSED:
        reversed_search(search)
    elif search.method == ADAPTED_REVERSED:
        adapted_reversed(search)
    elif search.method == GLOBAL:
        global_search(search)
    return report(search, record)


cdef Factor factor_of(source, Plan plan):
    """The factor itself, or that of the rows: a flat one if they are fewer than the slots."""
    cdef Reducer reducer
    cdef Int count
    if type(source) is Rows:
        count = (<Rows>source).n_rows
        reducer = new_reducer(source, count, True)
        with nogil:
            reducer.reduce(span_of(0, count, NULL))
        source = reducer.factor
    if (<Factor?>source).n_slots != plan.n_slots:
        raise ValueError(f"the plan has {plan.n_slots} slots and the data {source.n_slots}")
    return source


def select(source, Plan plan not None):
    cdef Factor factor = factor_of(source, plan)
    cdef Search search = new_search(plan, factor.depth, 1)
    cdef cnp.ndarray record = new_array(plan.dtype, 1)
    with nogil:
        run(search, factor, <Record*>cnp.PyArray_DATA(record))
    return record, search.path()
