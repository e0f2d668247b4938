# What long compiled work needs from the interpreter: memory, and news of Ctrl-C.

cdef enum:
    CHUNK_BYTES = 32768
    WORK_PER_PULSE = 100000000  # multiplications: some hundredths of a second


cdef int out_of_memory(double size) except -1 with gil:
    raise MemoryError(f"icsel could not allocate {size / 2**30:.3g} GiB")


@cython.final
cdef class Arena:
    """Uninitialised memory, aligned to cache lines, that is freed with its owner."""

    cdef void* chunks  # each starts with a pointer to the one before
    cdef char* free
    cdef Int left

    def __dealloc__(self):
        cdef void* chunk
        while self.chunks:
            chunk = self.chunks
            self.chunks = (<void**>chunk)[0]
            PyMem_RawFree(chunk)

    cdef void* take(self, Int count, Int item_size) except NULL nogil:
        if <double>count * item_size > PY_SSIZE_T_MAX // 2:
            out_of_memory(<double>count * item_size)
        cdef Int size = max((count * item_size + 63) & -64, 64)
        if size > self.left:
            self.grow(size)
        self.left -= size
        self.free += size
        return self.free - size

    cdef int grow(self, Int size) except -1 nogil:
        if not SANITIZED:  # a sanitizer sees only the ends of whole allocations
            size = max(size, CHUNK_BYTES)
        cdef void* chunk = PyMem_RawMalloc(size + 64)
        if not chunk:
            out_of_memory(size)
        (<void**>chunk)[0] = self.chunks
        self.chunks = chunk
        self.free = <char*>((<size_t>chunk + 64) & ~<size_t>63)
        self.left = size
        return 0

    cdef double* doubles(self, Int count) except NULL nogil:
        """A padded vector of zeros."""
        cdef double* vector = <double*>self.take(padded(count), sizeof(double))
        fill_zero(vector, padded(count))
        return vector

    cdef Int* integers(self, Int count) except NULL nogil:
        return <Int*>self.take(count, sizeof(Int))

    cdef uint8_t* flags(self, Int count) except NULL nogil:
        return <uint8_t*>memset(self.take(count, 1), 0, count)

    cdef int matrix(self, Matrix* matrix, Int rows, Int width) except -1 nogil:
        """Allocate an uninitialised matrix, with rows to spare for a whole tile."""
        matrix.stride = padded(width)
        if matrix.stride % (4 * LINE) == 0:  # else a column would crowd into few cache sets
            matrix.stride += LINE
        matrix.data = <double*>self.take(padded(rows), matrix.stride * sizeof(double))
        return 0


cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #define SANITIZED 1
    #else
    #define SANITIZED 0
    #endif
    """
    const bint SANITIZED


cdef inline int pulse(Int* work_done, Int work) except -1 nogil:
    """Count work, and now and then let a pending signal raise its exception."""
    work_done[0] += work
    if work_done[0] > WORK_PER_PULSE:
        work_done[0] = 0
        check_signals()
    return 0


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()
