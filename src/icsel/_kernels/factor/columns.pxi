# Copying columns of any type and layout into a block of doubles.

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
    cdef Int left = aligned(start), right = aligned(stop - 1)
    cdef Int ahead = 0 if span.order else span.count * column.stride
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
    for r in range(0, span.count if local.stride == sizeof(Number) and not span.order else 0, 8):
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


cdef inline void reverse_bytes(char* target, const char* source, Int size) noexcept nogil:
    cdef char turned[16]
    cdef Int i
    for i in range(size):
        turned[i] = source[size - 1 - i]
    memcpy(target, turned, size)


cdef void read_swapped(Matrix out, const Column* column, Span span) noexcept nogil:
    """Put some entries at a time into this machine's byte order, and read those."""
    cdef long double entries[64]
    cdef char* target
    cdef const char* entry
    cdef Column native = column[0]
    cdef Span part
    cdef Int top, r, size = column.size
    native.data, native.stride, native.swapped = <char*>entries, sizeof(long double), False
    for top in range(0, span.count, 64):
        part = part_of(span, top, 64)
        for r in range(part.count):
            entry, target = entry_of(column, part, r), <char*>&entries[r]
            if size == 8:  # of a known size, the reversal is one instruction
                reverse_bytes(target, entry, 8)
            elif size == 4:
                reverse_bytes(target, entry, 4)
            else:
                reverse_bytes(target, entry, size)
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
