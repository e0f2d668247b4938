# Moving windows, by updates alone: a row that has left a window leaves no trace in it.

cdef enum:
    SHORT_WINDOW = 32  # steps: up to this length, reducing a window afresh costs less


@cython.final
cdef class Windows(Batch):
    """The windows are the leaves of a binary tree, whose nodes factor the rows they share.

    Node i of level l covers 2**l windows, from window i * 2**l. It has the rows of its parent,
    and 2**l steps more at one end. So a window costs one step's rows for each level, taken in
    blocks, and only the factors on the way from the top to the current leaf are held.
    """

    cdef Int window, step, top
    cdef list owners
    cdef PyObject** factors  # for each level
    cdef Int* nodes  # whose factors those are; -1 for none
    cdef Int bad_row, clean_from  # the last bad number met, and where the scan for it began

    def __init__(self, Plan plan not None, Rows rows not None, Int window, Int step):
        cdef Int level
        if not (1 <= window <= rows.n_rows and 1 <= step <= rows.n_rows):
            raise ValueError("these windows do not fit the rows")
        self.setup(plan, (rows.n_rows - window) // step + 1)
        self.expect_spans(rows, window, window)
        self.window, self.step, self.bad_row = window, step, -1
        if window < rows.n_slots or window <= SHORT_WINDOW * step:
            return
        while (<Int>2 << self.top) * step <= window // 2:
            self.top += 1
        self.owners = [Factor(rows.n_slots) for _ in range(self.top + 1)]
        self.factors = <PyObject**>self.arena.take(self.top + 1, sizeof(PyObject*))
        self.nodes = self.arena.integers(self.top + 1)
        for level in range(self.top + 1):
            self.factors[level] = <PyObject*>self.owners[level]
            self.nodes[level] = -1

    cdef inline Span shared_rows(self, Int level, Int node) noexcept nogil:
        cdef Int lag = ((<Int>1 << level) - 1) * self.step  # of the last window behind the first
        return span_of((node << level) * self.step + lag, self.window - lag, NULL)

    cdef int build(self, Int level, Int node) except -1 nogil:
        """Find a node's factor, and first those of its ancestors."""
        cdef Span rows = self.shared_rows(level, node)
        cdef Int extra = self.step << level
        if self.nodes[level] == node:
            return 0
        self.nodes[level] = -1
        if level == self.top:
            (<Factor>self.factors[level]).reset()
        else:
            self.build(level + 1, node >> 1)
            (<Factor>self.factors[level]).assign(<Factor>self.factors[level + 1])
            rows = part_of(rows, rows.count - extra if node & 1 else 0, extra)
        self.reducer.add_to(<Factor>self.factors[level], rows)
        self.nodes[level] = node
        return 0

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        if not self.top:
            return self.solve_span(self.shared_rows(0, item), record)
        if self.holds_bad_row(item):
            self.reducer.reader.refuse(span_of(self.bad_row, 1, NULL))
        self.build(0, item)
        return self.solve_factor(self.search, <Factor>self.factors[0], record)

    cdef inline bint holds_bad_row(self, Int item) noexcept nogil:
        return self.clean_from <= item * self.step <= self.bad_row < item * self.step + self.window

    cdef object diagnose(self, Int item, error):
        """Name the window's first bad number: the tree meets its rows in another order."""
        if self.top and isinstance(error, BadValue) and not self.holds_bad_row(item):
            try:
                self.reducer.reader.refuse(self.shared_rows(0, item))
            except BadValue as first:
                self.clean_from, self.bad_row = item * self.step, first.row
                return first
        return error
