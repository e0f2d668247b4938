# What long compiled work needs from the interpreter: memory, and news of Ctrl-C.

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #define SANITIZED 1
    #else
    #define SANITIZED 0
    #endif
    """
    const bint SANITIZED  # a sanitizer sees only the ends of whole allocations
    object PyArray_NewFromDescr(
        PyTypeObject* kind, cnp.dtype dtype, int ndim, cnp.npy_intp* shape, cnp.npy_intp* strides,
        void* data, int flags, PyObject* parent,
    )

cdef enum:
    CHUNK_BYTES = 65536
    WORK_PER_PULSE = 100000000  # multiplications: some hundredths of a second


cdef cnp.ndarray new_array(dtype, cnp.npy_intp count):
    """np.zeros(count, dtype), which is slow for structured types"""
    Py_INCREF(dtype)  # NumPy steals the reference
    cdef cnp.ndarray array = PyArray_NewFromDescr(
        <PyTypeObject*>cnp.ndarray, dtype, 1, &count, NULL, NULL, 0, NULL
    )
    memset(cnp.PyArray_DATA(array), 0, cnp.PyArray_NBYTES(array))
    return array


@cython.final
cdef class Arena:
    """Uninitialised memory, aligned to cache lines, that is freed with its owner.

    NumPy allocates it: it asks for huge pages, and its failure is a MemoryError.
    """

    cdef list chunks
    cdef char* free
    cdef Int left

    def __cinit__(self):
        self.chunks = []

    cdef void* take(self, Int count, Int item_size) except NULL nogil:
        cdef Int size = <Int>min(<double>count * item_size, 2.0**62)
        size = max((size + 63) & -64, 64)
        if size > self.left:
            self.grow(size if SANITIZED else max(size, CHUNK_BYTES))
        self.left -= size
        self.free += size
        return self.free - size

    cdef int grow(self, Int size) except -1 with gil:
        cdef cnp.npy_intp length = size + 63
        chunk = cnp.PyArray_SimpleNew(1, &length, cnp.NPY_UINT8)
        self.chunks.append(chunk)
        self.free = <char*>((<size_t>cnp.PyArray_DATA(chunk) + 63) & ~<size_t>63)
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


cdef inline int pulse(Int* work_done, Int work) except -1 nogil:
    """Count work, and now and then let a pending signal raise its exception."""
    work_done[0] += work
    if work_done[0] > WORK_PER_PULSE:
        work_done[0] = 0
        check_signals()
    return 0


cdef object this_thread = threading.local()


def stop_on(event):
    this_thread.stop = event


cdef int check_signals() except -1 with gil:
    stop = getattr(this_thread, "stop", None)  # signals reach only the main thread
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt
    return PyErr_CheckSignals()
