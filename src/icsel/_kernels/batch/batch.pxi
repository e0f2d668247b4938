# The loop over many problems. A kind of batch says only how an item's factor is found.

cdef enum:
    PENALTY_TABLES = 509  # items differ in n, and a table that is not remembered needs the GIL


cdef class Batch:
    """Scratch space for solving items one after another; each thread has its own.

    No digit of an item's record depends on which items were solved before it.
    """

    cdef Plan plan
    cdef Arena arena
    # Items with fewer rows than slots have flat factors, as in `select`.
    cdef Search search, flat_search
    cdef Reducer reducer, flat_reducer
    cdef readonly Int n_items
    cdef readonly object dtype  # of the records
    cdef double time_limit
    cdef Step* steps  # of the items of one `solve`, end to end
    cdef Int n_steps, step_capacity, work

    cdef int setup(self, Plan plan, Int n_items) except -1:
        self.plan = plan
        self.dtype = plan.dtype
        self.n_items = n_items
        self.arena = Arena.__new__(Arena)
        return 0

    cdef int expect_spans(self, Rows rows, Int fewest, Int most) except -1:
        """Prepare `solve_span` for spans of these lengths."""
        if rows.n_slots != self.plan.n_slots:
            raise ValueError(f"the plan has {self.plan.n_slots} slots and the data {rows.n_slots}")
        if fewest < rows.n_slots:
            self.flat_reducer = new_reducer(rows, min(most, rows.n_slots - 1), True)
            self.flat_search = new_search(self.plan, self.flat_reducer.factor.depth, PENALTY_TABLES)
        if most >= rows.n_slots:
            self.reducer = new_reducer(rows, most, False)
            self.search = new_search(self.plan, self.reducer.factor.depth, PENALTY_TABLES)
        return 0

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        """Fill in an item's record, by `solve_span` or `solve_factor`."""
        raise NotImplementedError

    cdef object diagnose(self, Int item, error):
        """The error that `select` would raise for an item that raised this one."""
        return error

    cdef int solve_span(self, Span span, Record* record) except -1 nogil:
        if span.count >= self.plan.n_slots:
            self.reducer.reduce(span)
            return self.solve_factor(self.search, self.reducer.factor, record)
        self.flat_reducer.factor.depth = max(span.count, 1)
        self.flat_reducer.reduce(span)
        return self.solve_factor(self.flat_search, self.flat_reducer.factor, record)

    cdef int solve_factor(self, Search search, Factor factor, Record* record) except -1 nogil:
        search.time_limit = self.time_limit
        run(search, factor, record)
        grow_steps(&self.steps, &self.step_capacity, self.n_steps, search.n_steps, self.arena)
        if search.n_steps:
            memcpy(self.steps + self.n_steps, search.steps, search.n_steps * sizeof(Step))
        self.n_steps += search.n_steps
        return 0

    def solve(self, cnp.ndarray records not None, Int start, Int stop, bint go_on,
              double time_limit):
        cdef Int item = start, size = cnp.PyArray_ITEMSIZE(records)
        cdef char* first = cnp.PyArray_BYTES(records)
        if not (
            0 <= start <= stop <= self.n_items == cnp.PyArray_SIZE(records)
            and records.dtype == self.dtype
            and cnp.PyArray_ISCARRAY(records)
        ):
            raise ValueError("these records do not fit the batch")
        errors = {}
        self.n_steps, self.time_limit = 0, time_limit
        while item < stop and (go_on or not errors):
            try:
                with nogil:
                    while item < stop:
                        self.solve_item(item, <Record*>(first + item * size))
                        item += 1
            except ValueError as error:
                memset(first + item * size, 0, size)
                errors[item] = self.diagnose(item, error.with_traceback(None))
                item += 1
        return array_of_steps(self.steps, self.n_steps), errors


cdef inline void displace(Column* column, Int n_bytes) noexcept nogil:
    column.data = column.data + n_bytes


@cython.final
cdef class Problems(Batch):
    """Problems of one shape, stacked along the first axis of each array."""

    cdef Rows rows  # of the problem `current`
    cdef Int current, x_stride, y_stride, weight_stride

    def __init__(self, Plan plan not None, X, Y, weights, bint frequency, bint drop_missing):
        if X.ndim != 3 or Y.shape != X.shape[:2] or getattr(weights, "shape", Y.shape) != Y.shape:
            raise ValueError("the stacks must have shapes (m, n, d), (m, n) and (m, n)")
        self.setup(plan, len(X))
        self.rows = Rows(
            [X[0]], Y[0], None if weights is None else weights[0], frequency, drop_missing
        )
        self.rows.owners = X, Y, weights
        self.x_stride, self.y_stride = X.strides[0], Y.strides[0]
        self.weight_stride = 0 if weights is None else weights.strides[0]
        self.expect_spans(self.rows, self.rows.n_rows, self.rows.n_rows)

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        cdef Int j, leap = item - self.current, last = self.rows.n_columns - 1
        for j in range(last):
            displace(&self.rows.columns[j], leap * self.x_stride)
        displace(&self.rows.columns[last], leap * self.y_stride)
        if self.rows.weighted:
            displace(&self.rows.weights, leap * self.weight_stride)
        if self.x_stride != self.y_stride:  # y may have lain beside X by chance
            self.rows.find_runs()
        self.current = item
        return self.solve_span(span_of(0, self.rows.n_rows, NULL), record)
