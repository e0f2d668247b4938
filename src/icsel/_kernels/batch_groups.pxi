# Groups of rows: from labels to lists of row numbers, and a problem for each list.

@cython.final
cdef class Groups(Batch):
    """Group g has the rows order[edges[g]:edges[g + 1]], which are read where they lie."""

    cdef const Int[::1] order, edges

    def __init__(self, Plan plan not None, Rows rows not None, order, edges):
        sizes = np.diff(edges)
        self.order, self.edges = order, edges
        self.setup(plan, len(sizes))
        self.expect_spans(rows, sizes.min(), sizes.max())

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        cdef Int start = self.edges[item], count = self.edges[item + 1] - start
        cdef const Int* rows = &self.order[start]
        if rows[count - 1] - rows[0] == count - 1:  # in one piece, which is quicker to read
            return self.solve_span(span_of(rows[0], count, NULL), record)
        return self.solve_span(span_of(0, count, rows), record)


def sort_rows(const int32_t[:] codes, Int n_groups):
    """A stable counting sort."""
    cdef Int[::1] ends = np.zeros(n_groups + 2, np.intp)
    cdef Int[::1] order = np.empty(len(codes), np.intp)
    cdef Int row, group
    with nogil:
        for row in range(codes.shape[0]):
            if 0 <= codes[row] < n_groups:
                ends[codes[row] + 2] += 1
        for group in range(n_groups):
            ends[group + 2] += ends[group + 1]
        for row in range(codes.shape[0]):
            if 0 <= codes[row] < n_groups:
                order[ends[codes[row] + 1]] = row
                ends[codes[row] + 1] += 1
    return np.asarray(order)[:ends[n_groups]], np.asarray(ends)[:n_groups + 1]
