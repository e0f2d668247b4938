# The loop over series, and the highest order that each is given.

cdef inline Int usual_max_order(Int n) noexcept nogil:
    return min(n - 1, <Int>(10 * log10(n))) if n else 0


cdef int refuse_gap(Int row) except -1 with gil:
    raise ValueError(
        f"the series has a gap at position {row}, and Yule-Walker needs every point: fill it, "
        'or pass estimator="ols"'
    )


cdef int refuse_order(Int order, Int highest, Series series, bint least_squares) except -1 with gil:
    n = series.n - series.n_gaps
    if highest < 0:
        raise ValueError('the series has one value, and estimator="ols" needs at least two')
    rule = "two points for each lag's coefficient" if least_squares else "more points than lags"
    raise ValueError(
        f"max_order={order} is too large for a series of {n:,} value{'s' * (n != 1)}"
        f"{' with these gaps' * (series.n_gaps > 0)}: the estimator needs {rule}, so the largest "
        f"allowed is {highest}"
    )


@cython.final
cdef class Autoregressions(Batch):
    """Series differ in length and so in K: each K that occurs gets its own search."""

    cdef SeriesList items
    cdef Series series
    cdef object plan_for
    cdef Int max_order  # -1 for the default
    cdef readonly Int width  # the highest K that any of the series can have
    cdef bint least_squares, drop_missing
    cdef PyObject** searches  # by K
    cdef list owned

    def __init__(self, SeriesList items not None, plan_for, max_order, bint least_squares,
                 bint drop_missing):
        self.items = items
        self.n_items = items.count
        self.plan_for = plan_for
        self.max_order = -1 if max_order is None else max_order
        self.least_squares = least_squares
        self.drop_missing = drop_missing
        self.width = usual_max_order(items.longest)
        if max_order is not None:
            self.width = max(min(self.max_order, items.longest - 1), 0)
        self.dtype = lag_record_dtype(self.width)
        self.arena = Arena.__new__(Arena)
        self.series = Series.__new__(Series)
        self.series.setup(items.longest, self.width, self.arena)
        self.searches = <PyObject**>self.arena.flags((self.width + 1) * sizeof(PyObject*))
        self.owned = []

    def new_records(self):
        return new_array(self.dtype, self.n_items)

    cdef int add_search(self, Int max_order) except -1 with gil:
        cdef LagSearch search = LagSearch.__new__(LagSearch)
        cdef Plan plan = self.plan_for(max_order)
        if plan.n_slots != max_order or plan.n_terms != max_order:
            raise TypeError(f"the plan must have one term for each of {max_order} lags")
        search.setup(plan, self.series, PENALTY_TABLES if self.n_items > 1 else 2, self.arena)
        self.owned.append(search)
        self.searches[max_order] = <PyObject*>search
        return 0

    cdef Int resolve_max_order(self) except -1 nogil:
        cdef Int order = self.max_order, highest = self.series.n - 1
        if self.series.n_gaps and not self.least_squares:
            refuse_gap(self.series.first_gap)
        if order < 0:
            order = usual_max_order(self.series.n - self.series.n_gaps)
            if self.least_squares:
                order = max(self.series.highest_order(order, 3, 3), 0)
        if self.least_squares:
            highest = self.series.highest_order(min(order, highest), 2, 0)
        if order > highest:
            refuse_order(order, highest, self.series, self.least_squares)
        return order

    cdef int solve_item(self, Int item, Record* out) except -1 nogil:
        cdef LagRecord* record = <LagRecord*>out
        cdef Profile profile = blank_profile(record, self.width)
        self.series.load(&self.items.columns[item], self.items.sizes[item], self.drop_missing)
        cdef Int max_order = self.resolve_max_order(), order = max_order
        if not self.searches[max_order]:
            self.add_search(max_order)
        cdef PyObject* search = self.searches[max_order]
        if self.least_squares:
            (<LagSearch>search).ols(record, profile, self.time_limit)
        else:
            (<LagSearch>search).yule_walker(record, profile, self.time_limit)
        while order and not profile.selected[order - 1]:
            order -= 1
        record.n = self.series.n - self.series.n_gaps
        record.mean = self.series.mean
        record.order = order
        record.max_order = max_order
        self.series.read_end(profile.recent, order, profile.coef, record.intercept)
        return pulse(&self.work, 64 * self.series.length + 1000)
