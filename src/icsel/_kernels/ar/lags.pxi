# From a series to the factor of [1, x[t - 1], ..., x[t - K], x[t]], with no matrix of lags.


@cython.final
cdef class Lags:
    """Each Gram matrix follows in O(nK) from K + 1 lagged products. Where that is not safe, the
    reducer reads the lags as K overlapping views of the series.
    """

    cdef Series series
    cdef Int order
    cdef Reducer reducer
    cdef Factor factor  # the result
    cdef double* products
    cdef double* scratch

    cdef int setup(self, Series series, Int order, Arena arena) except -1:
        cdef Int n_rows = series.capacity + order
        values = view_of(arena, series.z - order, n_rows + order)
        lags = np.ndarray((n_rows, order), float, values, 8 * max(order - 1, 0), (8, -8))
        self.reducer = new_reducer(Rows([lags], values[order:], None, False, False), n_rows, False)
        self.factor = self.reducer.factor
        self.series = series
        self.order = order
        self.products = arena.doubles(order + 1)
        self.scratch = arena.doubles(2 * padded(order + 2))
        return 0

    cdef inline double* entry(self, Int lag, Int other) noexcept nogil:
        """Where the Gram matrix has the product of two lags, given lag <= other."""
        if lag == 0:
            return at(self.factor.r, other or self.order + 1, self.order + 1)
        return at(self.factor.r, lag, other)

    cdef int reduce_padded(self) except -1 nogil:
        """Yule-Walker is least squares on the centred series with zeros before and after it."""
        cdef Int i, j
        self.series.lagged_products(self.products, self.order, 0)
        self.factor.reset()
        self.factor.r.data[0] = self.series.n
        for i in range(self.order + 1):
            for j in range(i, self.order + 1):
                self.entry(i, j)[0] = self.products[j - i]
        if not self.reducer.factor_gram(self.factor.r):
            self.reducer.reduce(span_of(0, self.series.n + self.order, NULL))
        self.factor.n = self.series.n
        self.set_tolerance(self.series.tolerance * self.series.norm / self.series.spread)
        return 0

    cdef int reduce_common(self) except -1 nogil:
        """The points that have all K lags."""
        if self.series.n_gaps or not self.by_sliding():
            self.series.read()  # uncentred: an outlier's share of the mean would cost digits
            self.reducer.reader.rows.drop_missing = self.series.n_gaps > 0
            self.reducer.reduce(span_of(self.order, self.series.n - self.order, NULL))
        self.set_tolerance(self.series.tolerance)
        return 0

    cdef int by_sliding(self) except -1 nogil:
        """One step down a diagonal of the Gram matrix, one product enters and one leaves."""
        cdef Int i, j, order = self.order, n = self.series.n
        cdef const double* z = self.series.z
        cdef double total = 0, least = INFINITY, most = 0
        self.series.lagged_products(self.products, order, order)
        self.factor.reset()
        self.factor.n = self.factor.r.data[0] = n - order
        for i in range(order):
            total -= z[i]
        total += self.series.subtract(0)
        for i in range(order + 1):
            if i:
                total += z[order - i] - z[n - i]
                for j in range(order + 1 - i):
                    self.products[j] += z[order - i] * z[order - i - j] - z[n - i] * z[n - i - j]
            self.factor.r.data[i or order + 1] = total
            self.factor.offsets[i + 1] = self.series.centre
            for j in range(i, order + 1):
                self.entry(i, j)[0] = self.products[j - i]
            least, most = min(least, self.products[0]), max(most, self.products[0])
        # A large value that left would have taken the digits of the rest with it.
        return most < 4 * least and self.reducer.factor_gram(self.factor.r)

    cdef inline void set_tolerance(self, double tolerance) noexcept nogil:
        cdef Int j
        for j in range(1, self.order + 2):
            self.factor.rounding[j] = tolerance

    cdef Int widen(self, const uint8_t* chosen) noexcept nogil:
        """Add the points that have the chosen lags but not all K, and return how many.

        The columns of the other lags get zeros, and are of no further use.
        """
        cdef Matrix block = self.reducer.reader.block
        cdef Int t, run = 0, waiting = 0, added = 0, width = self.order + 2
        cdef Int end = self.series.n if self.series.n_gaps else self.order
        for t in range(end):
            run = 0 if isnan(self.series.z[t]) else run + 1
            if 0 < run <= self.order:
                waiting += self.read_row(at(block, waiting, 0), t, chosen)
            if waiting == self.reducer.reader.capacity or (waiting and t == end - 1):
                absorb_in_any_units(self.factor.r, block, waiting, width, self.scratch)
                added += waiting
                waiting = 0
        self.factor.n += added
        return added

    cdef bint read_row(self, double* row, Int t, const uint8_t* chosen) noexcept nogil:
        """False if a chosen lag is missing."""
        cdef Int lag, j
        fill_zero(row, padded(self.order + 2))
        row[0] = 1
        for lag in range(self.order + 1):
            if lag == 0 or chosen[lag - 1]:
                if lag > t or isnan(self.series.z[t - lag]):
                    return False
                j = lag or self.order + 1
                row[j] = self.series.z[t - lag] - (self.factor.offsets[j] - self.series.centre)
        return True
