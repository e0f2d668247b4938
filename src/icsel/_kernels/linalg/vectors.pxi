# Vectors and row-major matrices. Rows are padded with zeros to whole cache lines, so a
# kernel may run on to the next multiple of LANES.

cdef extern from "simd.h" nogil:
    enum: LANES
    ctypedef double vec
    vec load(const void* source)
    vec load_reals(const void* source, int size)  # of floats or doubles
    vec load_lanes(vec rest, const void* source, int size, int first, int stop)
    vec lanes_from(int lane)  # ones from this lane on, zeros before it
    void store(void* target, vec value)
    vec splat(double value)
    double sum_lanes(vec value)
    double max_lanes(vec value)
    vec where_at_least(vec a, vec b, vec value, vec otherwise)
    void transpose(vec* square)
    void prefetch(const void* address)
    bint runs_avx2()
    bint runs_avx512()

ctypedef Py_ssize_t Int

cdef enum:
    LINE = 8  # doubles in a cache line

cdef struct Matrix:
    double* data
    Int stride


cdef inline double* at(Matrix matrix, Int i, Int j) noexcept nogil:
    return matrix.data + i * matrix.stride + j


cdef inline Matrix corner(Matrix matrix, Int i, Int j) noexcept nogil:
    """matrix[i:, j:]"""
    matrix.data = at(matrix, i, j)
    return matrix


cdef inline Int padded(Int width) noexcept nogil:
    return (width + LINE - 1) & -LINE


cdef inline Int aligned(Int column) noexcept nogil:
    """The start of the vector that holds a column."""
    return column & -<Int>LANES


cdef inline void fill_zero(double* x, Int n) noexcept nogil:
    memset(x, 0, n * sizeof(double))


cdef inline void copy(double* target, const double* source, Int n) noexcept nogil:
    memcpy(target, source, n * sizeof(double))


cdef inline double dot(const double* x, const double* y, Int n) noexcept nogil:
    cdef vec total = splat(0)
    cdef Int i
    for i from 0 <= i < n by LANES:
        total += load(x + i) * load(y + i)
    return sum_lanes(total)


cdef inline void axpy(double* y, double a, const double* x, Int n) noexcept nogil:
    """y += a * x"""
    cdef Int i
    for i from 0 <= i < n by LANES:
        store(y + i, load(y + i) + splat(a) * load(x + i))


cdef inline void scale(double* y, double a, const double* x, Int n) noexcept nogil:
    """y = a * x"""
    cdef Int i
    for i from 0 <= i < n by LANES:
        store(y + i, splat(a) * load(x + i))


cdef inline void move_toward(double* mean, const double* x, double share, Int n) noexcept nogil:
    """mean += share * (x - mean): a running mean, which is exact for a constant"""
    cdef Int i
    for i from 0 <= i < n by LANES:
        store(mean + i, load(mean + i) + splat(share) * (load(x + i) - load(mean + i)))


cdef inline bint squares_safely(double square) noexcept nogil:
    """Whether a sum of squares is far from both overflow and underflow."""
    return 1e-200 < square < 1e200


cdef inline double hypotenuse(double a, double b) noexcept nogil:
    cdef double square = a * a + b * b
    return sqrt(square) if squares_safely(square) else hypot(a, b)


cdef double column_norm(Matrix matrix, Int rows, Int column) noexcept nogil:
    """norm(matrix[:rows, column]), in any units"""
    cdef double largest = 0, total = 0
    cdef Int i
    for i in range(rows):
        total += at(matrix, i, column)[0] * at(matrix, i, column)[0]
    if squares_safely(total) or isnan(total):
        return sqrt(total)
    for i in range(rows):
        largest = max(largest, fabs(at(matrix, i, column)[0]))
    if largest == 0:
        return 0
    total = 0
    for i in range(rows):
        total += (at(matrix, i, column)[0] / largest) * (at(matrix, i, column)[0] / largest)
    return largest * sqrt(total)


cdef struct Rotation:
    double cos, sin


cdef inline Rotation rotation_onto(double a, double b) noexcept nogil:
    """The plane rotation that takes (a, b) to (hypot(a, b), 0)."""
    cdef double length = hypotenuse(a, b)
    cdef Rotation turn
    turn.cos = a / length if length else 1.0
    turn.sin = b / length if length else 0.0
    return turn


cdef inline void rotate(double* x, double* y, Int n, Rotation turn) noexcept nogil:
    """x, y = cos * x + sin * y, cos * y - sin * x"""
    cdef vec c = splat(turn.cos), s = splat(turn.sin), a, b
    cdef Int i
    for i from 0 <= i < n by LANES:
        a = load(x + i)
        b = load(y + i)
        store(x + i, c * a + s * b)
        store(y + i, c * b - s * a)
