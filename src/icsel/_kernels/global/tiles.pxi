# The cubic work at a node of the global search, on triangles of a few dozen columns. At that size
# a loop's overhead rivals its arithmetic, so all of it is built on one tile held in registers.
# The matrices of one call share a stride, and have whole lines of rows.

cdef inline void tile_product(
    vec* tile, Matrix left, Matrix right, Int first, Int stop
) noexcept nogil:
    """tile = left[first:stop, :LINE].T @ right[first:stop, :LANES]"""
    cdef vec row
    cdef Int i, r
    for r in range(LINE):
        tile[r] = splat(0)
    for i in range(first, stop):
        row = load(at(right, i, 0))
        for r in range(LINE):
            tile[r] += splat(at(left, i, r)[0]) * row


cdef void gram_of_upper(Matrix gram, Matrix upper, Int rows, Int m) noexcept nogil:
    """gram = upper[:rows, :m].T @ upper[:rows, :m], on and above the diagonal"""
    cdef vec tile[LINE]
    cdef Int top, left, r
    for top from 0 <= top < m by LINE:
        for left from top <= left < m by LANES:
            tile_product(
                tile, corner(upper, 0, top), corner(upper, 0, left), 0, min(top + LINE, rows)
            )
            for r in range(LINE):
                store(at(gram, top + r, left), tile[r])


cdef void gram_of_lower(Matrix gram, Matrix lower, Int m) noexcept nogil:
    """gram = lower[:m, :m].T @ lower[:m, :m]"""
    cdef vec tile[LINE]
    cdef Int top, left, r
    for top from 0 <= top < m by LINE:
        for left from 0 <= left < padded(m) by LANES:
            tile_product(tile, corner(lower, 0, top), corner(lower, 0, left), max(top, left), m)
            for r in range(LINE):
                store(at(gram, top + r, left), tile[r])


cdef void invert_upper(Matrix lower, Matrix upper, const double* reciprocals, Int m) noexcept nogil:
    """lower = inv(upper[:m, :m]).T, given the reciprocals of the pivots, padded with zeros

    Each column is a substitution of its own, so one that overflows leaves the others sound.
    """
    cdef vec tile[LINE]
    cdef vec solved
    cdef double identity[2 * LINE]
    cdef Int top, left, r, below
    for r in range(2 * LINE):
        identity[r] = r == LINE
    for top from 0 <= top < m by LINE:
        for left from 0 <= left < top + LINE by LANES:
            tile_product(tile, corner(upper, 0, top), corner(lower, 0, left), left, top)
            for r in range(LINE):
                solved = load(&identity[max(0, LINE + left - top - r)]) - tile[r]
                solved *= splat(reciprocals[top + r])
                store(at(lower, top + r, left), solved)
                for below in range(r + 1, LINE):
                    tile[below] += splat(at(upper, top + r, top + below)[0]) * solved


cdef bint dominates(const double* diagonal, Matrix matrix, Matrix upper, Int m) noexcept nogil:
    """Whether diag(diagonal) - matrix has a Cholesky factor U. `upper` is scratch for it.

    Signs cancel in U'U, so all but the pivots is kept negated.
    """
    cdef vec tile[LINE]
    cdef vec solved
    cdef double block[LINE][LINE]
    cdef double reciprocals[LINE]
    cdef Int top, left, r, below
    for top from 0 <= top < m by LINE:
        for left from top <= left < top + LINE by LANES:
            tile_product(tile, corner(upper, 0, top), corner(upper, 0, left), 0, top)
            for r in range(LINE):
                store(&block[r][left - top], load(at(matrix, top + r, left)) + tile[r])
        for r in range(min(LINE, m - top)):
            if not diagonal[top + r] > block[r][r]:
                return False
            reciprocals[r] = 1 / (diagonal[top + r] - block[r][r])
            for below in range(r + 1, LINE):
                axpy(block[below], block[r][below] * reciprocals[r], block[r], LINE)
        for left from top + LINE <= left < padded(m) by LANES:
            tile_product(tile, corner(upper, 0, top), corner(upper, 0, left), 0, top)
            for r in range(LINE):
                solved = load(at(matrix, top + r, left)) + tile[r]
                store(at(upper, top + r, left), solved * splat(sqrt(reciprocals[r])))
                for below in range(r + 1, LINE):
                    tile[below] += splat(block[r][below] * reciprocals[r]) * solved
    return True
