# Time series: the user's arrays, and a working copy of one series.

cdef int refuse_empty_series() except -1 with gil:
    raise ValueError("the series has no values")


cdef int refuse_series_units(double norm) except -1 with gil:
    raise ValueError(
        f"the series has norm {norm:.3g}: its sum of squares is out of the range of double "
        "precision; rescale it"
    )


@cython.final
cdef class SeriesList:
    """A view of 1-D arrays of any lengths, and of the columns of 2-D ones."""

    cdef readonly Int count, longest
    cdef Column* columns
    cdef Int* sizes
    cdef Arena arena
    cdef tuple owners

    def __init__(self, panels):
        cdef Rows describer = Rows.__new__(Rows)
        cdef cnp.ndarray panel
        cdef Int j, count = 0
        self.owners = tuple(panels)
        for panel in self.owners:
            count += width_of(<cnp.ndarray?>panel)
        self.arena = Arena.__new__(Arena)
        self.columns = <Column*>self.arena.take(count, sizeof(Column))
        self.sizes = self.arena.integers(count)
        for panel in self.owners:
            describer.n_rows = len(panel)
            self.longest = max(self.longest, describer.n_rows)
            for j in range(width_of(panel)):
                describer.describe(&self.columns[self.count], panel)
                if j:
                    self.columns[self.count].data += j * cnp.PyArray_STRIDE(panel, 1)
                self.sizes[self.count] = describer.n_rows
                self.count += 1

    @property
    def lengths(self):
        return np.array(<Int[:self.count]>self.sizes)


@cython.final
cdef class Series:
    """One series less its mean, between zeros. Missing values at its ends are cut off."""

    cdef double* z  # `margin` entries on either side may be read
    cdef Int margin, capacity
    cdef const Column* column
    cdef Int start, n, length  # z[0] is the column's entry `start`, of `length`
    cdef Int n_gaps, first_gap  # of the missing values within
    cdef double mean, centre  # `centre` has been subtracted: the mean, or 0
    cdef double spread, norm  # the norms of the series, centred and not
    cdef double tolerance
    cdef Int work

    cdef int setup(self, Int capacity, Int reach, Arena arena) except -1:
        """Prepare for series of up to `capacity` points, and lags of up to `reach`."""
        self.capacity = capacity
        self.margin = padded(reach) + LINE
        self.z = <double*>arena.take(capacity + 2 * self.margin, sizeof(double))
        fill_zero(self.z, self.margin)
        self.z += self.margin
        return 0

    cdef int load(self, const Column* column, Int length, bint drop_missing) except -1 nogil:
        self.column = column
        self.start = self.n_gaps = 0
        self.n = self.length = length
        self.tolerance = FLOAT_TOLERANCE if column.type == cnp.NPY_FLOAT else DOUBLE_TOLERANCE
        self.read()
        if not (length and self.subtract_mean()):
            self.screen(drop_missing)
            self.subtract_mean()
        self.spread = sqrt(dot(self.z, self.z, self.n))
        if not squares_safely(self.spread * self.spread):
            self.spread = column_norm(as_column(self.z), self.n, 0)
        self.norm = hypotenuse(self.spread, self.mean * sqrt(self.n))
        if self.norm and not 1e-135 < self.norm < 1e150:
            refuse_series_units(INFINITY if isnan(self.norm) else self.norm)
        if self.n_gaps:
            self.read()
        return 0

    cdef void read(self) noexcept nogil:
        """Copy the values as they are."""
        read_column(as_column(self.z), self.column, span_of(self.start, self.n, NULL))
        fill_zero(self.z + self.n, self.margin)
        self.centre = 0

    cdef bint subtract_mean(self) noexcept nogil:
        """False if it is not finite. Going by way of z[0] makes a constant's mean exact."""
        cdef double first = self.z[0]
        cdef double rest = self.subtract(first) / (self.n - self.n_gaps)
        self.subtract(rest)
        self.mean = self.centre = first + rest
        return isfinite(self.mean)

    cdef double subtract(self, double shift) noexcept nogil:
        """z -= shift; return z.sum()"""
        cdef vec total = splat(0), entry
        cdef double* z = self.z
        cdef double tail = 0
        cdef Int t, whole = aligned(self.n)
        for t from 0 <= t < whole by LANES:
            entry = load(z + t) - splat(shift)
            store(z + t, entry)
            total += entry
        for t in range(whole, self.n):
            z[t] -= shift
            tail += z[t]
        return sum_lanes(total) + tail

    cdef int screen(self, bint drop_missing) except -1 nogil:
        """Refuse bad values, cut off missing ends, and fill the gaps with z[0]."""
        cdef Int t
        self.read()
        for t in range(self.n):
            if isinf(self.z[t]) or (isnan(self.z[t]) and not drop_missing):
                bad_value(t, 0, self.z[t])
        while self.n and isnan(self.z[self.n - 1]):
            self.n -= 1
        if not self.n:
            refuse_empty_series()
        while isnan(self.z[self.start]):
            self.start += 1
        self.n -= self.start
        self.read()
        for t in reversed(range(self.n)):
            if isnan(self.z[t]):
                self.z[t] = self.z[0]
                self.first_gap = self.start + t
                self.n_gaps += 1
        return 0

    cdef inline bint is_constant(self) noexcept nogil:
        return self.spread <= self.tolerance * self.norm

    cdef Int count_rows(self, Int order) noexcept nogil:
        """How many points follow `order` others with no gap."""
        cdef Int t, run = 0, count = 0
        if not self.n_gaps:
            return self.n - order
        for t in range(self.n):
            run = 0 if isnan(self.z[t]) else run + 1
            count += run > order
        return count

    cdef Int highest_order(self, Int limit, Int per_lag, Int spare) noexcept nogil:
        """The highest up to `limit` that leaves this many points, and a residual; or -1."""
        cdef Int low = -1, high = limit, order = limit
        while low < high:
            if self.count_rows(order) >= max(per_lag * order + spare, order + 2):
                low = order
            else:
                high = order - 1
            order = (low + high + 1) // 2
        return low

    cdef int lagged_products(self, double* out, Int order, Int first) except -1 nogil:
        """out[m] = sum(z[t] * z[t - m] for t in range(first, n)), for m up to `order`"""
        cdef Int top, m, rows = 4096
        fill_zero(out, padded(order + 1))
        for top from first <= top < self.n by rows:
            # With a stride of 1, row r of this matrix is the window that ends at z[top + r].
            combine(
                out, 1, as_column(self.z + top), as_column(self.z + top - order),
                min(rows, self.n - top), order + 1,
            )
            pulse(&self.work, min(rows, self.n - top) * (order + 64))
        for m in range((order + 1) // 2):
            out[m], out[order - m] = out[order - m], out[m]
        return 0

    cdef void read_end(
        self, double* recent, Int order, const double* coef, double intercept
    ) noexcept nogil:
        """Copy the last `order` values, the newest first; predict those that are missing."""
        cdef Int t, j, run = 0, n = self.length - self.start
        cdef Int first = 0 if self.n_gaps else self.n - order
        read_column(
            as_column(self.z + first), self.column, span_of(self.start + first, n - first, NULL)
        )
        t = n
        while run < order and t > first:
            t -= 1
            run = 0 if isnan(self.z[t]) else run + 1
        for t in range(t + order, n):
            if isnan(self.z[t]):
                self.z[t] = intercept
                for j in range(order):
                    self.z[t] += coef[j] * self.z[t - 1 - j]
        for j in range(order):
            recent[j] = self.z[n - 1 - j]
