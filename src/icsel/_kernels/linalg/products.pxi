# Matrix products, blocked for the registers. BLAS takes over where it is faster: for small
# matrices its calls cost more than the arithmetic, and could wake its threads.

cdef enum:
    BLAS_WIDTH = 64 * LANES + 2
    # With AVX-512 our tiles beat dsyrk for as long as a block fits the second cache.
    BLAS_GRAM_WIDTH = BLAS_WIDTH + 1024 * (LANES // 8)
    STRIP = 3 * LANES

# Kernels are compiled once for each number of vectors that they hold side by side.
cdef struct OneVector:
    double lanes[LANES]
cdef struct TwoVectors:
    double lanes[2 * LANES]
cdef struct ThreeVectors:
    double lanes[3 * LANES]
ctypedef fused Strip:
    OneVector
    TwoVectors
    ThreeVectors


cdef void add_tile(Strip* out, Int stride, Matrix a, Matrix b, Int rows) noexcept nogil:
    """out[:LANES, strip] += a[:rows, :LANES].T @ b[:rows, strip]"""
    cdef vec total[LANES][3]
    cdef Int r, i, v, vectors = sizeof(Strip) // sizeof(vec)
    cdef double* target
    for i in range(LANES):
        for v in range(vectors):
            total[i][v] = splat(0)
    for r in range(rows):
        for i in range(LANES):
            for v in range(vectors):
                total[i][v] += splat(at(a, r, i)[0]) * load(at(b, r, v * LANES))
    for i in range(LANES):
        for v in range(vectors):
            target = <double*>out + i * stride + v * LANES
            store(target, load(target) + total[i][v])


cdef inline void add_band(Matrix out, Matrix a, Matrix b, Int rows, Int width) noexcept nogil:
    """out[:LANES, :width] += a[:rows, :LANES].T @ b[:rows, :width]"""
    cdef Int j
    for j from 0 <= j < width by STRIP:
        if width - j > 2 * LANES:
            add_tile(<ThreeVectors*>at(out, 0, j), out.stride, a, corner(b, 0, j), rows)
        elif width - j > LANES:
            add_tile(<TwoVectors*>at(out, 0, j), out.stride, a, corner(b, 0, j), rows)
        else:
            add_tile(<OneVector*>at(out, 0, j), out.stride, a, corner(b, 0, j), rows)


cdef void add_products(Matrix out, Matrix a, Matrix b, Int rows, Int width) noexcept nogil:
    """out += a[:rows].T @ b[:rows], in the tiles that cover the upper triangle"""
    cdef Int i
    for i from 0 <= i < width by LANES:
        add_band(corner(out, i, i), corner(a, 0, i), corner(b, 0, i), rows, width - i)


cdef void add_gram(Matrix gram, Matrix block, Int rows, Int width) noexcept nogil:
    """gram += block[:rows].T @ block[:rows], in the upper triangle"""
    cdef double one = 1
    cdef int n = width, k = rows, lda = block.stride, ldc = gram.stride
    if width < BLAS_GRAM_WIDTH:
        add_products(gram, block, block, rows, width)
    else:
        dsyrk("L", "N", &n, &k, &one, block.data, &lda, &one, gram.data, &ldc)


cdef inline void combine_strip(
    Strip* out, double sign, Matrix weights, Matrix matrix, Int rows
) noexcept nogil:
    cdef vec total[3]
    cdef Int r, v, vectors = sizeof(Strip) // sizeof(vec)
    for v in range(vectors):
        total[v] = splat(0)
    for r in range(rows):
        for v in range(vectors):
            total[v] += splat(at(weights, r, 0)[0]) * load(at(matrix, r, v * LANES))
    for v in range(vectors):
        store(&out.lanes[v * LANES], load(&out.lanes[v * LANES]) + splat(sign) * total[v])


cdef inline void combine(
    double* out, double sign, Matrix weights, Matrix matrix, Int rows, Int width
) noexcept nogil:
    """out += sign * weights[:rows, 0] @ matrix[:rows, :width]"""
    cdef Matrix some, strip
    cdef Int top, count, j
    for top in range(0, rows, 32):  # few enough rows at a time for the prefetcher to follow
        count = min(rows - top, 32)
        some = corner(weights, top, 0)
        for j from 0 <= j < width by STRIP:
            strip = corner(matrix, top, j)
            if width - j > 2 * LANES:
                combine_strip(<ThreeVectors*>(out + j), sign, some, strip, count)
            elif width - j > LANES:
                combine_strip(<TwoVectors*>(out + j), sign, some, strip, count)
            else:
                combine_strip(<OneVector*>(out + j), sign, some, strip, count)


cdef inline Matrix as_column(double* vector) noexcept nogil:
    cdef Matrix column
    column.data = vector
    column.stride = 1
    return column


cdef inline void add_row_products(
    double* squares, double* products, const double* row, double other, Int width
) noexcept nogil:
    cdef vec entry
    cdef Int j
    for j from 0 <= j < width by LANES:
        entry = load(row + j)
        store(squares + j, load(squares + j) + entry * entry)
        store(products + j, load(products + j) + entry * splat(other))


cdef void column_products(
    double* squares, double* products, Matrix matrix, Matrix other, Int rows, Int width
) noexcept nogil:
    """squares = (matrix**2).sum(0); products = other[:, 0] @ matrix"""
    cdef Int r
    fill_zero(squares, padded(width))
    fill_zero(products, padded(width))
    for r in range(rows):
        add_row_products(squares, products, at(matrix, r, 0), at(other, r, 0)[0], width)
