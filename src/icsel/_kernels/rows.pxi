# The user's arrays, and how rows of them are copied into a block of doubles.

cdef double DOUBLE_TOLERANCE = 1e-13
cdef double FLOAT_TOLERANCE = 6e-8

cdef enum Layout:
    SCATTERED  # read an entry at a time
    ACROSS  # a run of columns side by side in memory
    DOWN  # a run of columns that are each contiguous

cdef struct Column:
    const char* data
    Int stride
    int type, size  # NumPy's type number, and bytes for an entry
    bint swapped
    Int slot
    Int levels  # 0 for numbers
    Layout layout
    Int run  # how many columns from here on are read together

# Rows start to start + count - 1, of the arrays or of `order`, a list of row numbers.
cdef struct Span:
    Int start, count
    const Int* order

ctypedef fused Real:
    float
    double

ctypedef fused Number:
    float
    double
    long double
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline Span span_of(Int start, Int count, const Int* order) noexcept nogil:
    cdef Span span
    span.start = start
    span.count = count
    span.order = order
    return span


cdef inline Span part_of(Span span, Int offset, Int most) noexcept nogil:
    return span_of(span.start + offset, min(most, span.count - offset), span.order)


cdef inline Int row_number(Span span, Int r) noexcept nogil:
    return span.order[span.start + r] if span.order else span.start + r


cdef inline const char* entry_of(const Column* column, Span span, Int r) noexcept nogil:
    return column.data + row_number(span, r) * column.stride


cdef void read_across(Matrix block, const Column* run, Span span, Real* kind) noexcept nogil:
    """Store whole aligned vectors, since one that straddles cache lines costs several."""
    cdef Column column = run[0]  # the stores cannot change a copy
    cdef Int r, j, start = 1 + column.slot, stop = start + column.run
    cdef Int left = aligned(start), right = aligned(stop - 1), ahead = span.count * column.stride
    cdef const Real* row
    cdef double* out
    for r in range(span.count):
        row = <const Real*>entry_of(&column, span, r) - start
        out = at(block, r, 0)
        store(out + left, load_lanes(
            load(out + left), row + left, sizeof(Real), start - left, min(stop - left, LANES)
        ))
        for j from left + LANES <= j < right by LANES:
            prefetch(<const char*>(row + j) + ahead)
            store(out + j, load_reals(row + j, sizeof(Real)))
        prefetch(<const char*>(row + start) + ahead)
        if right > left:
            prefetch(<const char*>(row + right) + ahead)
            store(out + right, load_lanes(
                load(out + right), row + right, sizeof(Real), 0, stop - right
            ))


cdef void read_down(Matrix out, const Column* columns, Span span, Real* kind) noexcept nogil:
    """Transpose squares; the last in each direction overlaps the one before."""
    cdef vec square[LANES]
    cdef const Real* source[LANES]
    cdef Int left, top, i, j, r
    for left from 0 <= left < columns.run by LANES:
        j = min(left, columns.run - LANES)
        for i in range(LANES):
            source[i] = <const Real*>columns[j + i].data + span.start
        for top from 0 <= top < span.count by LANES:
            r = min(top, span.count - LANES)
            for i in range(LANES):
                prefetch(source[i] + r + span.count)
                square[i] = load_reals(source[i] + r, sizeof(Real))
            transpose(square)
            for i in range(LANES):
                store(at(out, r + i, j), square[i])


cdef void read_numbers(Matrix out, const Column* column, Span span, Number* kind) noexcept nogil:
    cdef Number value
    cdef Column local = column[0]  # the stores cannot change a copy
    cdef Int r
    for r in range(0, span.count if local.stride == sizeof(Number) else 0, 8):
        prefetch(entry_of(&local, span, r) + span.count * local.stride)
    for r in range(span.count):
        memcpy(&value, entry_of(&local, span, r), sizeof(Number))
        at(out, r, 0)[0] = value


cdef inline double half_to_double(uint16_t bits) noexcept nogil:
    cdef uint64_t exponent = (bits >> 10) & 31, fraction = bits & 1023
    cdef uint64_t unit_bits = <uint64_t>(bits >> 15) << 63 | (max(exponent, 1) + 1023 - 25) << 52
    cdef double unit
    memcpy(&unit, &unit_bits, 8)
    if exponent == 31:
        return NAN if fraction else unit * INFINITY
    return unit * <int>(fraction + (1024 if exponent else 0))


cdef void read_swapped(Matrix out, const Column* column, Span span) noexcept nogil:
    """Put some entries at a time into this machine's byte order, and read those."""
    cdef long double entries[64]
    cdef char* target
    cdef const char* entry
    cdef Column native = column[0]
    cdef Span part
    cdef Int top, r, byte, size = column.size
    native.data, native.stride, native.swapped = <char*>entries, sizeof(long double), False
    for top in range(0, span.count, 64):
        part = part_of(span, top, 64)
        for r in range(part.count):
            entry, target = entry_of(column, part, r), <char*>&entries[r]
            for byte in range(size):
                target[size - 1 - byte] = entry[byte]
        read_column(corner(out, top, 0), &native, span_of(0, part.count, NULL))


cdef void read_column(Matrix out, const Column* column, Span span) noexcept nogil:
    cdef int kind = column.type
    cdef Int r
    cdef uint16_t half
    if column.swapped:
        read_swapped(out, column, span)
    elif kind == cnp.NPY_DOUBLE:
        read_numbers(out, column, span, <double*>NULL)
    elif kind == cnp.NPY_FLOAT:
        read_numbers(out, column, span, <float*>NULL)
    elif kind == cnp.NPY_LONGDOUBLE:
        read_numbers(out, column, span, <long double*>NULL)
    elif kind == cnp.NPY_FLOAT16:
        for r in range(span.count):
            memcpy(&half, entry_of(column, span, r), 2)
            at(out, r, 0)[0] = half_to_double(half)
    elif kind == cnp.NPY_BOOL:
        for r in range(span.count):  # any byte but 0 is true; a comparison would be a branch
            at(out, r, 0)[0] = (<uint8_t>entry_of(column, span, r)[0] + 255) >> 8
    elif cnp.PyTypeNum_ISSIGNED(kind):
        if column.size == 8:
            read_numbers(out, column, span, <int64_t*>NULL)
        elif column.size == 4:
            read_numbers(out, column, span, <int32_t*>NULL)
        elif column.size == 2:
            read_numbers(out, column, span, <int16_t*>NULL)
        else:
            read_numbers(out, column, span, <int8_t*>NULL)
    elif column.size == 8:
        read_numbers(out, column, span, <uint64_t*>NULL)
    elif column.size == 4:
        read_numbers(out, column, span, <uint32_t*>NULL)
    elif column.size == 2:
        read_numbers(out, column, span, <uint16_t*>NULL)
    else:
        read_numbers(out, column, span, <uint8_t*>NULL)


cdef inline Int level_of(const Column* column, Span span, Int r) noexcept nogil:
    """A row's level, or -1 where it is missing."""
    cdef int32_t code
    memcpy(&code, entry_of(column, span, r), 4)
    return code if 0 <= code < column.levels else -1


cdef void read_dummies(Matrix out, const Column* column, Span span) noexcept nogil:
    cdef Int r, level
    for r in range(span.count):
        fill_zero(at(out, r, 0), column.levels)
        level = level_of(column, span, r)
        at(out, r, max(level, 0))[0] = 1 if level >= 0 else NAN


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
