# A view of the user's arrays as rows of [1, X, y].

cdef double DOUBLE_TOLERANCE = 1e-13
cdef double FLOAT_TOLERANCE = 6e-8


cdef inline bint is_plain(const Column* column) noexcept nogil:
    return not column.swapped and (column.type == cnp.NPY_DOUBLE or column.type == cnp.NPY_FLOAT)


cdef inline Layout layout_of_pair(const Column* left, const Column* right) noexcept nogil:
    if is_plain(left) and is_plain(right) and left.type == right.type:
        if left.stride == right.stride == left.size:
            return DOWN
        if left.stride == right.stride and right.data == left.data + left.size:
            return ACROSS
    return SCATTERED


@cython.final
cdef class Rows:
    cdef readonly Int n_rows, n_slots
    cdef Column* columns  # y is the last
    cdef Int n_columns
    cdef Column weights
    cdef bint weighted, frequency, drop_missing
    cdef Arena arena
    cdef object owners

    def __init__(self, panels, cnp.ndarray y not None, cnp.ndarray weights, bint frequency,
                 bint drop_missing):
        cdef Int count = 1
        self.owners = panels = (*panels, y)
        for panel in panels:
            count += width_of(panel) if type(panel) is not tuple else 1
        self.arena = Arena.__new__(Arena)
        self.columns = <Column*>self.arena.take(count, sizeof(Column))
        self.n_rows = cnp.PyArray_SIZE(y)
        for panel in panels:
            if type(panel) is tuple:
                self.append_categorical(panel[0], panel[1])
            else:
                self.append_numbers(panel)
        self.n_slots -= 1
        self.find_runs()
        self.weighted = weights is not None
        self.frequency = frequency and self.weighted
        self.drop_missing = drop_missing
        if self.weighted:
            self.owners = panels, weights
            self.describe(&self.weights, weights)

    cdef int describe(self, Column* column, cnp.ndarray array) except -1:
        column.type = cnp.PyArray_TYPE(array)
        if not (cnp.PyArray_ISINTEGER(array) or cnp.PyArray_ISFLOAT(array)
                or column.type == cnp.NPY_BOOL):
            raise TypeError(f"expected real numbers, got {array.dtype}")
        if not 1 <= cnp.PyArray_NDIM(array) <= 2 or cnp.PyArray_DIM(array, 0) != self.n_rows:
            raise ValueError(f"expected {self.n_rows} rows, got shape {(<object>array).shape}")
        column.data = cnp.PyArray_BYTES(array)
        column.stride = cnp.PyArray_STRIDE(array, 0)
        column.size = cnp.PyArray_ITEMSIZE(array)
        column.swapped = cnp.PyArray_ISBYTESWAPPED(array)
        column.levels = 0
        return 0

    cdef int append_numbers(self, cnp.ndarray array) except -1:
        cdef Column column
        cdef Int j
        self.describe(&column, array)
        for j in range(width_of(array)):
            if j:
                column.data += cnp.PyArray_STRIDE(array, 1)
            self.append(column)
        return 0

    cdef int append_categorical(self, cnp.ndarray codes, Int levels) except -1:
        cdef Column column
        self.describe(&column, codes)
        if column.size != 4 or column.swapped or not cnp.PyArray_ISSIGNED(codes) or levels < 1:
            raise ValueError("a categorical needs int32 codes and at least one level")
        column.levels = levels
        self.append(column)
        return 0

    cdef void append(self, Column column) noexcept nogil:
        column.slot = self.n_slots
        self.columns[self.n_columns] = column
        self.n_columns += 1
        self.n_slots += max(column.levels, 1)

    cdef Rows without(self, const Column* unwanted):
        cdef Rows rest = Rows.__new__(Rows)
        rest.owners = self
        rest.arena = Arena.__new__(Arena)
        rest.columns = <Column*>rest.arena.take(self.n_columns, sizeof(Column))
        rest.follow(self, unwanted)
        return rest

    cdef void follow(self, Rows whole, const Column* unwanted) noexcept nogil:
        """View what `whole` now views, but for one column. A batch moves its columns."""
        cdef Int j
        self.n_columns = self.n_slots = 0
        for j in range(whole.n_columns):
            if &whole.columns[j] != unwanted:
                self.append(whole.columns[j])
        self.n_slots -= 1
        self.find_runs()
        self.n_rows, self.weights, self.weighted = whole.n_rows, whole.weights, whole.weighted
        self.frequency, self.drop_missing = whole.frequency, whole.drop_missing

    cdef void find_runs(self) noexcept nogil:
        cdef Column* column
        cdef Layout layout
        cdef Int j
        for j in reversed(range(self.n_columns)):
            column = &self.columns[j]
            layout = layout_of_pair(column, column + 1) if j + 1 < self.n_columns else SCATTERED
            column.layout = layout
            column.run = 1
            if layout != SCATTERED:
                column.run += column[1].run if column[1].layout == layout else 1

    cdef void read(self, Matrix block, Span span) noexcept nogil:
        """block = [1, X, y][span], padded with zeros"""
        cdef Column* column = self.columns
        cdef Matrix out
        cdef Int r, last = aligned(self.n_slots + 1)
        for r in range(span.count):
            store(at(block, r, last), splat(0))
            at(block, r, 0)[0] = 1
        while column < self.columns + self.n_columns:
            out = corner(block, 0, 1 + column.slot)
            if column.run > 2 and column.layout == ACROSS:
                if column.size == 8:
                    read_across(block, column, span, <double*>NULL)
                else:
                    read_across(block, column, span, <float*>NULL)
                column += column.run
            elif min(column.run, span.count) >= LANES and column.layout == DOWN and not span.order:
                if column.size == 8:
                    read_down(out, column, span, <double*>NULL)
                else:
                    read_down(out, column, span, <float*>NULL)
                column += column.run
            else:
                if column.levels:
                    read_dummies(out, column, span)
                else:
                    read_column(out, column, span)
                column += 1

    cdef void fill_tolerance(self, double* tolerance) noexcept nogil:
        """Each column's relative rounding, for [1, X, y]."""
        cdef Column* column
        cdef Int j
        for j in range(self.n_slots + 2):
            tolerance[j] = DOUBLE_TOLERANCE
        for j in range(self.n_columns):
            column = &self.columns[j]
            if column.type == cnp.NPY_FLOAT:
                tolerance[1 + column.slot] = FLOAT_TOLERANCE


cdef inline Int width_of(cnp.ndarray array) except -1:
    return cnp.PyArray_DIM(array, 1) if cnp.PyArray_NDIM(array) == 2 else 1
