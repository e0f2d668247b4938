# Upper triangular factors: from a Gram matrix, their inverses, and how far to trust them.

cdef enum:
    PROBES = 8
    PROBE_ROWS = 251

# Working with X'X costs a factor of the largest variance inflation in accuracy: 4 digits of 16.
cdef double SAFE_INFLATION = 1e4

# Fixed draws of mean 0 and variance 1.
cdef double probe_draws[PROBE_ROWS * PROBES]


cdef void draw_probes() noexcept:
    cdef uint64_t state = 1
    cdef Int i
    for i in range(PROBE_ROWS * PROBES):
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        probe_draws[i] = sqrt(12) * ((state >> 11) / 9007199254740992.0 - 0.5)


draw_probes()


cdef inline void clear(Matrix matrix, Int rows) noexcept nogil:
    fill_zero(matrix.data, padded(rows) * matrix.stride)


cdef bint cholesky(Matrix gram, Int width) noexcept nogil:
    """Replace an upper triangle G by R with R'R = G; false if G is not positive definite.

    The lower triangle must be zero outside the tiles on the diagonal.
    """
    cdef int n = width, lda = gram.stride, info
    cdef Int i, start
    cdef double* row
    if width >= BLAS_WIDTH:
        dpotrf("L", &n, gram.data, &lda, &info)
        for i in range(width):
            fill_zero(at(gram, i, aligned(i)), i - aligned(i))
        return info == 0
    for i in range(width):
        start = aligned(i)
        row = at(gram, i, start)
        combine(row, -1, corner(gram, 0, i), corner(gram, 0, start), i, width - start)
        if not row[i - start] > 0:
            return False
        scale(row, 1 / sqrt(row[i - start]), row, width - start)
        store(row, load(row) * lanes_from(i - start))
    return True


cdef void estimate_variances(
    double* variances, Matrix factor, Int width, double* scratch
) noexcept nogil:
    """Estimate diag(inv(R'R)) in O(width**2), as the mean of solve(R, z)**2 over random z.

    An entry is 100 times too low about once in ten million. `scratch` is width x PROBES.
    """
    cdef vec rest[PROBES]
    cdef vec square
    cdef Int i, j, v
    for i in reversed(range(width)):
        for v in range(PROBES // LANES):
            rest[v] = load(&probe_draws[i % PROBE_ROWS * PROBES + v * LANES])
        for j in reversed(range(i + 1, width)):
            for v in range(PROBES // LANES):
                rest[v] -= splat(at(factor, i, j)[0]) * load(scratch + j * PROBES + v * LANES)
        square = splat(0)
        for v in range(PROBES // LANES):
            rest[v] *= splat(1 / at(factor, i, i)[0])
            store(scratch + i * PROBES + v * LANES, rest[v])
            square += rest[v] * rest[v]
        variances[i] = sum_lanes(square) / PROBES


cdef inline void regress(
    double* coef, Matrix inverse, Matrix coordinates, Int rank
) noexcept nogil:
    """coef = solve(R, coordinates[:rank, 0]), given inverse = inv(R).T"""
    cdef Int j
    fill_zero(coef, padded(rank + 1))
    for j from 0 <= j < rank by 8 * STRIP:  # rows above j are zero from column j on
        combine(
            coef + j, 1, corner(coordinates, j, 0), corner(inverse, j, j),
            rank - j, min(rank - j, 8 * STRIP),
        )


cdef inline void extend_inverse(Matrix inverse, Matrix column, Int rank) noexcept nogil:
    """Extend inverse = inv(R).T to R with column[:rank + 1, 0] appended."""
    cdef double* row = at(inverse, rank, 0)
    cdef double reciprocal = 1 / at(column, rank, 0)[0]
    fill_zero(row, inverse.stride)
    regress(row, inverse, column, rank)
    scale(row, -reciprocal, row, rank)
    row[rank] = reciprocal
