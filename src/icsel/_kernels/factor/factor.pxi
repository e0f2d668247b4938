# The triangular factor of the data: all that a search needs to know of the rows.

@cython.final
cdef class Factor:
    """R with R'R = A'A, for A = sqrt(w) [1, X - shift, y - shift].

    Row 0 carries the means, so a change of shift changes no other row. A *flat* factor has
    fewer rows than columns, and is triangular in its first column alone.
    """

    cdef readonly Int n_slots
    cdef public double n, log_weights
    cdef Int width, depth
    cdef Matrix r
    cdef double* offsets  # the shift
    cdef double* rounding  # the tolerance
    cdef Arena arena
    cdef cnp.ndarray history  # None until Python changes the factor

    def __init__(self, Int n_slots):
        self.setup(n_slots, n_slots + 2, Arena.__new__(Arena))
        self.reset()

    cdef int setup(self, Int n_slots, Int depth, Arena arena) except -1:
        self.arena = arena
        self.n_slots = n_slots
        self.width = n_slots + 2
        self.depth = depth
        arena.matrix(&self.r, depth, self.width)
        self.offsets = arena.doubles(self.width)
        self.rounding = arena.doubles(self.width)
        return 0

    cdef void reset(self) noexcept nogil:
        cdef Int j
        self.n = self.log_weights = 0
        clear(self.r, self.depth)
        for j in range(self.width):
            self.offsets[j] = 0
            self.rounding[j] = DOUBLE_TOLERANCE

    cdef inline bint is_flat(self) noexcept nogil:
        return self.depth < self.width

    cdef void assign(self, Factor other) noexcept nogil:
        self.n = other.n
        self.log_weights = other.log_weights
        copy(self.r.data, other.r.data, padded(self.width) * self.r.stride)
        copy(self.offsets, other.offsets, self.width)
        copy(self.rounding, other.rounding, self.width)

    cdef inline void move_shift(self, Int j, double shift) noexcept nogil:
        self.r.data[j] -= (shift - self.offsets[j]) * self.r.data[0]
        self.offsets[j] = shift

    cdef inline double mean(self, Int j) noexcept nogil:
        return self.offsets[j] + self.r.data[j] / self.r.data[0]

    cdef inline double uncentred_head(self, Int j) noexcept nogil:
        """What row 0 would hold with no shift."""
        return self.r.data[j] + self.offsets[j] * self.r.data[0]

    cdef void take(self, Factor other, double* scratch) noexcept nogil:
        """Merge in another factor, which is used up. `scratch` holds two padded rows."""
        cdef double share, shift
        cdef Int j
        if other.n == 0:
            return
        if self.n == 0:
            self.assign(other)
            return
        share = other.r.data[0] / hypotenuse(self.r.data[0], other.r.data[0])
        for j in range(1, self.width):
            shift = self.mean(j) + share * share * (other.mean(j) - self.mean(j))
            self.move_shift(j, shift)
            other.move_shift(j, shift)
            self.rounding[j] = max(self.rounding[j], other.rounding[j])
        self.n += other.n
        self.log_weights += other.log_weights
        absorb_in_any_units(self.r, other.r, self.width, self.width, scratch)

    @property
    def matrix(self):
        return view_of(self, self.r.data, self.width * self.r.stride).reshape(
            self.width, self.r.stride
        )[:, :self.width]

    @property
    def shift(self):
        return view_of(self, self.offsets, self.width)

    @property
    def tolerance(self):
        return view_of(self, self.rounding, self.width)

    @property
    def past(self):
        begin_history(self)
        return self.history

    def __reduce__(self):
        from icsel._engine import empty_factor  # which imports this module

        state = self.n, self.log_weights, self.matrix, self.shift, self.tolerance, self.past
        return empty_factor, (self.n_slots,), state

    def __setstate__(self, state):
        self.n, self.log_weights, self.matrix[:], self.shift[:], self.tolerance[:] = state[:5]
        self.past[:] = state[5]

    def copy(self):
        cdef Factor twin = new_factor(self.n_slots, self.width, Arena.__new__(Arena))
        twin.assign(self)
        if self.history is not None:
            twin.history = cnp.PyArray_NewCopy(self.history, cnp.NPY_CORDER)
        return twin

    cdef Span checked(self, Rows rows, Int start, Int stop) except *:
        if rows.n_slots != self.n_slots or not 0 <= start <= stop <= rows.n_rows:
            raise ValueError("these rows do not fit the factor")
        return span_of(start, stop - start, NULL)

    def add(self, Rows rows not None, Int start, Int stop):
        cdef Span span = self.checked(rows, start, stop)
        cdef Reducer reducer = new_reducer(rows, stop - start, False)
        begin_history(self)
        with nogil:
            reducer.add_to(self, span)
            note_rows(self, reducer, span)

    def remove(self, Rows rows not None, Int start, Int stop):
        remove_rows(self, rows, self.checked(rows, start, stop))

    def merge(self, Factor other not None):
        if other.n_slots != self.n_slots:
            raise ValueError(f"cannot merge {other.n_slots} slots into {self.n_slots}")
        cdef Factor spare = other.copy()
        cdef double* scratch = spare.arena.doubles(2 * padded(self.width))
        begin_history(self)
        begin_history(spare)
        with nogil:
            self.take(spare, scratch)
            merge_history(self, spare)


cdef Factor new_factor(Int n_slots, Int depth, Arena arena):
    """A factor whose entries are yet to be written."""
    cdef Factor factor = Factor.__new__(Factor)
    factor.setup(n_slots, depth, arena)
    return factor


cdef cnp.ndarray view_of(owner, double* data, cnp.npy_intp count):
    cdef cnp.ndarray view = cnp.PyArray_SimpleNewFromData(1, &count, cnp.NPY_DOUBLE, data)
    cnp.set_array_base(view, owner)
    return view
