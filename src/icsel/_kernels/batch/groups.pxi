# Groups of rows: put the rows in order, and solve a problem for each group.

cdef enum:
    PACKED_TOGETHER = 32  # rows


@cython.final
cdef class Groups(Batch):
    """Group g has the rows edges[g] to edges[g + 1] - 1, of the arrays or of `order`."""

    cdef const Int[::1] order, edges
    cdef bint in_order

    def __init__(self, Plan plan not None, Rows rows not None, edges, order):
        sizes = np.diff(edges)
        self.edges, self.order, self.in_order = edges, order, order is None
        self.setup(plan, len(sizes))
        self.expect_spans(rows, sizes.min(), sizes.max())

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        cdef Int start = self.edges[item], count = self.edges[item + 1] - start
        if self.in_order:
            return self.solve_span(span_of(start, count, NULL), record)
        cdef const Int* rows = &self.order[start]
        if rows[count - 1] - rows[0] == count - 1:  # in one piece, which is quicker to read
            return self.solve_span(span_of(rows[0], count, NULL), record)
        return self.solve_span(span_of(0, count, rows), record)


def rank_rows(const int32_t[:] codes, Int n_groups):
    """A stable counting sort."""
    cdef Int[::1] ends = np.zeros(n_groups + 3, np.intp)
    cdef Int[::1] rank = np.empty(len(codes), np.intp)
    cdef Int row, group, before = -1, n_runs = 0
    with nogil:
        for row in range(codes.shape[0]):
            group = min(<size_t>codes[row], <size_t>n_groups)  # -1 goes last
            ends[group + 2] += 1
            n_runs += group != before
            before = group
        for group in range(n_groups):
            ends[group + 2] += ends[group + 1]
        for row in range(codes.shape[0]):
            group = min(<size_t>codes[row], <size_t>n_groups)
            rank[row] = ends[group + 1]
            ends[group + 1] += 1
    return np.asarray(rank), np.asarray(ends)[:n_groups + 1], n_runs


@cython.final
cdef class SortedCopy:
    """The rows in another order, each packed into adjacent bytes, in their own dtypes."""

    cdef Rows source
    cdef const Int[::1] rank
    cdef readonly Rows rows
    cdef readonly Int row_bytes

    def __init__(self, Rows source not None, rank):
        cdef Int j
        if len(rank) != source.n_rows:
            raise ValueError("each row needs a rank")
        self.source, self.rank = source, rank
        for j in range(source.n_columns + source.weighted):
            self.row_bytes += column_or_weights(source, j).size

    def allocate(self):
        cdef cnp.ndarray space = np.empty((self.source.n_rows, self.row_bytes), np.uint8)
        cdef Column* column
        cdef Int j, offset = 0
        self.rows = self.source.without(NULL)
        self.rows.owners = space
        for j in range(self.rows.n_columns + self.rows.weighted):
            column = column_or_weights(self.rows, j)
            column.data, column.stride = cnp.PyArray_BYTES(space) + offset, self.row_bytes
            offset += column.size
        self.rows.find_runs()

    def fill(self, Int start, Int stop):
        if self.rows is None or not 0 <= start <= stop <= self.source.n_rows:
            raise ValueError("these rows do not fit the copy")
        cdef Arena arena = Arena.__new__(Arena)
        cdef char* block = <char*>arena.take(PACKED_TOGETHER, self.row_bytes)
        cdef Int top
        with nogil:
            for top from start <= top < stop by PACKED_TOGETHER:
                self.move(block, top, min(stop - top, PACKED_TOGETHER))

    cdef void move(self, char* block, Int top, Int count) noexcept nogil:
        """Pack rows in the cache while their places are being fetched; then write each whole."""
        cdef char* first = <char*>self.rows.columns.data
        cdef char* out = block
        cdef const Int* rank = &self.rank[top]
        cdef const Column* column
        cdef Int r, j, run, size = self.row_bytes
        for r in range(count):
            for j from 0 <= j < size + 63 by 64:
                prefetch(first + rank[r] * size + min(j, size - 1))
        j = 0
        while j < self.source.n_columns + self.source.weighted:
            column = column_or_weights(self.source, j)
            run = column.run if j < self.source.n_columns and column.layout == ACROSS else 1
            pack(out, size, column, run * column.size, top, count)
            out += run * column.size
            j += run
        for r in range(count):
            memcpy(first + rank[r] * size, block + r * size, size)


cdef inline Column* column_or_weights(Rows rows, Int j) noexcept nogil:
    return &rows.columns[j] if j < rows.n_columns else &rows.weights


cdef inline void pack(
    char* out, Int leap, const Column* column, Int size, Int top, Int count
) noexcept nogil:
    """Copy `size` bytes from each of a column's entries to places `leap` bytes apart."""
    cdef Int r, stride = column.stride
    cdef const char* entry = column.data + top * stride
    for r from 0 <= r < count by (8 if size <= 8 else 1):
        prefetch(entry + (r + 2 * count) * stride)
    for r in range(count):
        if size == 8:  # a copy of a known size is one instruction
            memcpy(out + r * leap, entry + r * stride, 8)
        elif size == 4:
            memcpy(out + r * leap, entry + r * stride, 4)
        else:
            memcpy(out + r * leap, entry + r * stride, size)
