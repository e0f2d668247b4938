# Orthogonal updates of a triangular factor by rows: R'R becomes R'R + B'B, and B is used up.

cdef void rotate_in(Matrix factor, double* row, Int width) noexcept nogil:
    """The rank-one update, by one plane rotation for each column."""
    cdef Int j, start
    for j in range(width):
        if row[j] != 0:
            start = aligned(j)
            rotate(
                at(factor, j, start), row + start, width - start,
                rotation_onto(at(factor, j, j)[0], row[j]),
            )
            row[j] = 0


# The Householder reflections I - gain u u' of LANES columns. u is `head` in the factor's row
# for its column, and that column in the block; overlap[j, i] = u_j'u_i for i < j.
cdef struct Reflections:
    double head[LANES]
    double gain[LANES]
    double overlap[LANES][LANES]


cdef inline void reflect_panel(
    Reflections* found, Matrix factor, Matrix block, Int rows, Int columns
) noexcept nogil:
    """Reduce a panel that is one vector wide, and leave the reflections' vectors in it."""
    cdef vec even, odd, change
    cdef double diagonal, norm
    cdef Int j, r
    memset(found, 0, sizeof(Reflections))
    for j in range(columns):
        even = odd = splat(0)
        for r in range(0, rows - 1, 2):
            even += splat(at(block, r, j)[0]) * load(at(block, r, 0))
            odd += splat(at(block, r + 1, j)[0]) * load(at(block, r + 1, 0))
        if rows % 2:
            even += splat(at(block, rows - 1, j)[0]) * load(at(block, rows - 1, 0))
        store(found.overlap[j], even + odd)
        diagonal = at(factor, j, j)[0]
        norm = copysign(sqrt(diagonal * diagonal + found.overlap[j][j]), diagonal)
        if fabs(norm) > 1e-145:
            found.head[j] = diagonal + norm
            found.gain[j] = 1 / (norm * found.head[j])
        change = splat(found.head[j]) * load(at(factor, j, 0)) + (even + odd)
        change *= splat(found.gain[j]) * lanes_from(j + 1)
        # The row is negated, so that its diagonal keeps its sign.
        store(at(factor, j, 0), splat(found.head[j]) * change - load(at(factor, j, 0)))
        at(factor, j, j)[0] = norm
        if j + 1 < columns:
            for r in range(rows):
                store(at(block, r, 0), load(at(block, r, 0)) - splat(at(block, r, j)[0]) * change)


cdef void reflect_strip(
    Strip* top, Int stride, Matrix strip, Reflections* found, Matrix panel, Int rows
) noexcept nogil:
    """Apply a panel's reflections to a strip of the factor's rows (`top`) and of the block."""
    cdef double dots[LANES][STRIP]
    cdef vec change[LANES][3]
    cdef vec entry
    cdef Int j, i, r, v, vectors = sizeof(Strip) // sizeof(vec)
    cdef double* target
    memset(dots, 0, sizeof(dots))
    add_tile(<Strip*>dots, STRIP, panel, strip, rows)
    for j in range(LANES):
        for v in range(vectors):
            target = <double*>top + j * stride + v * LANES
            entry = load(&dots[j][v * LANES]) + splat(found.head[j]) * load(target)
            for i in range(j):
                entry -= splat(found.overlap[j][i]) * load(&dots[i][v * LANES])
            entry *= splat(found.gain[j])
            store(&dots[j][v * LANES], entry)
            store(target, splat(found.head[j]) * entry - load(target))
    for j in range(LANES):
        for v in range(vectors):
            change[j][v] = load(&dots[j][v * LANES])
    cdef vec row[3]
    for r in range(rows):
        for v in range(vectors):
            row[v] = load(at(strip, r, v * LANES))
        for j in range(LANES):
            for v in range(vectors):
                row[v] -= splat(at(panel, r, j)[0]) * change[j][v]
        for v in range(vectors):
            store(at(strip, r, v * LANES), row[v])


cdef void absorb(Matrix factor, Matrix block, Int rows, Int width) noexcept nogil:
    """The update by many rows, for columns whose squares neither overflow nor underflow."""
    cdef Reflections found
    cdef Matrix panel, strip
    cdef double* top
    cdef Int i, j
    for i from 0 <= i < width by LANES:
        panel = corner(block, 0, i)
        reflect_panel(&found, corner(factor, i, i), panel, rows, min(width - i, LANES))
        for j from i + LANES <= j < width by STRIP:
            top = at(factor, i, j)
            strip = corner(block, 0, j)
            if width - j > 2 * LANES:
                reflect_strip(<ThreeVectors*>top, factor.stride, strip, &found, panel, rows)
            elif width - j > LANES:
                reflect_strip(<TwoVectors*>top, factor.stride, strip, &found, panel, rows)
            else:
                reflect_strip(<OneVector*>top, factor.stride, strip, &found, panel, rows)


cdef bint absorb_in_any_units(
    Matrix factor, Matrix block, Int rows, Int width, double* scratch
) noexcept nogil:
    """The update for any numbers; false, with nothing changed, if the block is not finite.

    Rotations never square an entry, so they take the blocks whose units are extreme.
    `scratch` holds two padded rows.
    """
    cdef double* squares = scratch
    cdef double* sums = scratch + padded(width)
    cdef bint ordinary = rows > 1
    cdef Int j, r
    column_products(squares, sums, block, block, rows, width)
    for j in range(width):
        if not squares_safely(squares[j]):
            squares[j] = column_norm(block, rows, j)
            if not squares[j] < 1e300:
                return False
            ordinary &= squares[j] == 0
    # A column that is small or zero in the block may be extreme in the factor.
    column_products(squares, sums, factor, factor, width if ordinary else 0, width)
    for j in range(width if ordinary else 0):
        if not squares_safely(squares[j]) and column_norm(factor, j + 1, j) != 0:
            ordinary = False
    if ordinary:
        absorb(factor, block, rows, width)
    else:
        for r in range(rows):
            rotate_in(factor, at(block, r, 0), width)
    return True


cdef inline Int block_rows(Int width) noexcept nogil:
    """How many rows to work on at once: what fits the first cache, or enough to amortise."""
    return max(3072 // padded(width) & -LINE, 128 if width >= BLAS_WIDTH else 64)


cdef struct Columns:
    const Int* index
    const double* scale  # or NULL
    Int count


cdef inline Columns columns_of(const Int* index, const double* scale, Int count) noexcept nogil:
    cdef Columns columns
    columns.index = index
    columns.scale = scale
    columns.count = count
    return columns


cdef inline void gather(double* out, const double* row, Columns columns, Int first) noexcept nogil:
    """out[first:] = (row[index] * scale)[first:]"""
    cdef Int j
    if columns.scale:
        for j in range(first, columns.count):
            out[j] = row[columns.index[j]] * columns.scale[j]
    else:
        for j in range(first, columns.count):
            out[j] = row[columns.index[j]]


cdef void factor_columns(
    Matrix out, Matrix source, Int rows, bint triangular, Columns columns, Matrix block
) noexcept nogil:
    """out = qr(source[:rows, columns]).R

    A row of a triangular source whose diagonal is among the columns is already in place.
    """
    cdef Int r, j = 0, waiting = 0, width = columns.count, capacity = block_rows(block.stride)
    for r in range(padded(width)):
        fill_zero(at(out, r, 0), padded(width))
    for r in range(rows if triangular else 0):
        while j < width and columns.index[j] < r:
            j += 1
        if j < width and columns.index[j] == r:
            gather(at(out, j, 0), at(source, r, 0), columns, j)
    j = 0
    for r in range(rows):
        while j < width and columns.index[j] < r:
            j += 1
        if not (triangular and j < width and columns.index[j] == r):
            store(at(block, waiting, aligned(width - 1)), splat(0))
            gather(at(block, waiting, 0), at(source, r, 0), columns, 0)
            waiting += 1
        if waiting == capacity or (waiting and r == rows - 1):
            absorb(out, block, waiting, width)
            waiting = 0
