# What a factor remembers of its past, by which a removal tells content from rounding.

PAST = ("given", "updates", "wear", "peak", "latest", "log_steps", "steps")

cdef enum Past:  # the rows of `Factor.history`, which has an entry for each column
    GIVEN  # the tolerance that the data came with
    UPDATES  # how many have not yet been counted in WEAR
    WEAR  # how far rounding has moved the column, in its own units
    PEAK  # its largest pivot: the errors made then stay when the pivot shrinks
    LATEST  # the value last sampled
    LOG_STEPS  # the sum of log2 |difference| over successive samples that differ
    STEPS  # their number
    N_PAST

cdef enum:
    HISTORY_SAMPLE = 32
    FEWEST_STEPS = 8

cdef double UPDATE_ROUNDING = 4e-16


cdef inline double* past(Factor factor, Past row) noexcept nogil:
    return <double*>cnp.PyArray_DATA(factor.history) + row * factor.width


cdef int begin_history(Factor factor) except -1:
    cdef cnp.npy_intp[2] shape = [N_PAST, factor.width]
    if factor.history is None:
        factor.history = cnp.PyArray_ZEROS(2, shape, cnp.NPY_DOUBLE, 0)
        forget_history(factor)
    return 0


cdef void forget_history(Factor factor) noexcept nogil:
    cdef Int j
    fill_zero(past(factor, GIVEN), N_PAST * factor.width)
    for j in range(factor.width):
        past(factor, GIVEN)[j] = factor.rounding[j]
        past(factor, LATEST)[j] = NAN


cdef void note_rows(Factor factor, Reducer reducer, Span span) noexcept nogil:
    """Record an update, and sample its rows for the scale on which each column varies."""
    cdef Int r, j, count = min(span.count, HISTORY_SAMPLE)
    cdef double* row = reducer.reader.block.data
    cdef double* latest = past(factor, LATEST)
    cdef const Column* column
    reducer.reader.rows.fill_tolerance(row)
    for j in range(factor.width):
        past(factor, GIVEN)[j] = max(past(factor, GIVEN)[j], row[j])
        past(factor, UPDATES)[j] += 1 + min(span.count, PIECE_ROWS) // 1024
    for r in range(count):
        reducer.reader.rows.read(
            reducer.reader.block, part_of(span, (r + 1) * span.count // count - 1, 1)
        )
        for j in range(factor.width):
            note_value(factor, j, row[j], latest + j)
    for j in range(reducer.reader.rows.n_columns if count < span.count else 0):
        column = &reducer.reader.rows.columns[j]
        if not column.levels and past(factor, STEPS)[1 + column.slot] < FEWEST_STEPS:
            note_sparse_column(factor, reducer.reader, column, span)


cdef void note_sparse_column(
    Factor factor, Reader reader, const Column* column, Span span
) noexcept nogil:
    """Find values that the sample missed, or an outlier would pass for the column's only one."""
    cdef Int done, r, j = 1 + column.slot
    cdef double latest = NAN
    cdef Span part
    if not column_norm(corner(factor.r, 1, 0), j, j):
        return
    for done from 0 <= done < span.count by reader.capacity:
        part = part_of(span, done, reader.capacity)
        read_column(as_column(reader.weight), column, part)
        for r in range(part.count):
            note_value(factor, j, reader.weight[r], &latest)
        if past(factor, STEPS)[j] >= FEWEST_STEPS:
            return


cdef inline void note_value(Factor factor, Int j, double value, double* latest) noexcept nogil:
    cdef double step = fabs(value - latest[0])
    cdef uint64_t bits
    if 0 < step < INFINITY:
        memcpy(&bits, &step, 8)
        past(factor, LOG_STEPS)[j] += <int>(bits >> 52) - 1023
        past(factor, STEPS)[j] += 1
    if not isnan(value):
        latest[0] = value


cdef void merge_history(Factor factor, Factor other) noexcept nogil:
    """The other's rows count as the later ones."""
    cdef Int j
    for j in range(factor.width):
        past(factor, GIVEN)[j] = max(past(factor, GIVEN)[j], past(other, GIVEN)[j])
        past(factor, UPDATES)[j] = max(past(factor, UPDATES)[j], past(other, UPDATES)[j]) + 1
        past(factor, WEAR)[j] = hypotenuse(past(factor, WEAR)[j], past(other, WEAR)[j])
        past(factor, PEAK)[j] = hypotenuse(past(factor, PEAK)[j], past(other, PEAK)[j])
        past(factor, LOG_STEPS)[j] += past(other, LOG_STEPS)[j]
        past(factor, STEPS)[j] += past(other, STEPS)[j]
        if not isnan(past(other, LATEST)[j]):
            past(factor, LATEST)[j] = past(other, LATEST)[j]


cdef inline double drift(Factor factor, Int j, double whole) noexcept nogil:
    """A column's tolerance, less what only may lie hidden: that is no cause for models to tie."""
    if factor.history is None or not past(factor, WEAR)[j]:
        return factor.rounding[j]
    return min(factor.rounding[j], past(factor, GIVEN)[j] + 8 * past(factor, WEAR)[j] / whole)


cdef inline double usual_spread(Factor factor, Int j) noexcept nogil:
    """The centred norm that a column has without its outliers; infinite if none was seen."""
    if not past(factor, STEPS)[j]:
        return INFINITY
    return pow(2, past(factor, LOG_STEPS)[j] / past(factor, STEPS)[j]) * fabs(factor.r.data[0])
