# Adding and dropping columns of a well-conditioned design by Gauss-Jordan sweeps.

cdef enum:
    MOST_PENDING = 32
    MOST_INVERTED = 128  # columns; from there to BLAS_WIDTH, sweeps in blocks are quicker


@cython.final
cdef class Sweep:
    """The Gram matrix of [X, y], swept on the model's columns S.

    In S it holds -inv(X'X), and the coefficients in y's column; outside S, the products of
    the residuals. So moving column j either way takes border[j]**2 / diagonal[j] off the RSS.
    Each sweep is a rank-one change. They are put off, and applied together as one product:
    the matrix is `base + scaled.T @ pending`, in its upper triangle.
    """

    cdef Design design
    cdef Matrix base, pending, scaled
    cdef Int p, n_pending
    cdef bint has_base
    cdef double widest_tie  # between the RSS of two moves
    cdef double* ticket  # p + j, or 0 if j is kept: a sum of tickets shows if it is of one alone
    cdef double* diagonal
    cdef double* border

    cdef int setup(self, Design design, Int width, Arena arena) except -1:
        self.design = design
        arena.matrix(&self.base, width, width)
        arena.matrix(&self.pending, MOST_PENDING, width)
        arena.matrix(&self.scaled, MOST_PENDING, width)
        self.ticket = arena.doubles(width)
        self.diagonal = arena.doubles(width)
        self.border = arena.doubles(width)
        return 0

    cdef void clear(self) noexcept nogil:
        """Start from the model with no columns."""
        cdef Int i, width = self.design.p + 1
        cdef Matrix r = self.design.r
        cdef double blur = 0
        self.p = self.design.p
        self.n_pending = 0
        self.has_base = False
        column_products(self.diagonal, self.border, r, corner(r, 0, self.p), width, width)
        for i in range(width):
            blur = max(blur, self.design.blur[i])
        self.widest_tie = 2 * TIE + 40 * sqrt(SAFE_INFLATION) * blur
        fill_zero(self.ticket, padded(width))
        for i in range(self.p if self.design.is_plain else 0):
            self.ticket[i] = 0 if self.design.plan.kept[i] else self.p + i

    cdef void form_base(self) noexcept nogil:
        """Put off until a move needs it: `fill` does not."""
        cdef Int i, width = self.p + 1
        clear(self.base, width)
        for i in range(0, width, 64):
            add_gram(
                corner(self.base, i, i), corner(self.design.r, i, i), min(width - i, 64), width - i
            )
        self.has_base = True

    cdef void fill(self) noexcept nogil:
        """Go straight to the model with every column: inv(X'X) = inv(R) @ inv(R).T."""
        cdef Matrix r = self.design.r
        cdef Int i, p = self.p
        cdef double* row
        if p + 1 < BLAS_WIDTH:
            self.invert()
        else:
            self.invert_by_lapack()
        self.border[p] = at(r, p, p)[0] * at(r, p, p)[0]
        for i in range(p + 1):
            row = at(self.base, i, aligned(i))
            scale(row, -1, row, p - aligned(i))
            at(self.base, i, p)[0] = self.border[i]
            self.diagonal[i] = at(self.base, i, i)[0]
        self.n_pending, self.has_base = 0, True

    cdef void invert_by_lapack(self) noexcept nogil:
        cdef Matrix r = self.design.r
        cdef int n = self.p, lda = self.base.stride, info
        cdef Int i, p = self.p
        fill_zero(self.border, padded(p + 1))
        fill_zero(at(self.base, p, 0), (padded(p + 1) - p) * self.base.stride)
        for i in reversed(range(p)):
            self.border[i] = (at(r, i, p)[0] - dot(at(r, i, 0), self.border, p)) / at(r, i, i)[0]
            copy(at(self.base, i, 0), at(r, i, 0), padded(p + 1))
        dpotri("L", &n, self.base.data, &lda, &info)

    cdef void invert(self) noexcept nogil:
        """Put inv(X'X) in `base`, and the coefficients in `border`."""
        cdef Matrix r = self.design.r, inverse = self.design.small
        cdef Int i, j, p = self.p
        cdef double* row
        for i in range(p):
            row = at(inverse, i, 0)
            for j from 0 <= j <= p by LANES:
                store(row + j, splat(0))
            store(row + aligned(i), lanes_from(i % LANES) - lanes_from(i % LANES + 1))
            combine(row, -1, corner(r, 0, i), inverse, i, i)
            scale(row, 1 / at(r, i, i)[0], row, i + 1)
        clear(self.base, p + 1)
        for i from 0 <= i < p by LANES:  # rows above j are zero from column j on
            for j from i <= j < p by STRIP:
                add_band(
                    corner(self.base, i, j), corner(inverse, j, i), corner(inverse, j, j),
                    p - j, min(p - j, STRIP),
                )
        fill_zero(self.border, padded(p + 1))
        combine(self.border, 1, corner(r, 0, p), inverse, p, p)

    cdef inline double rss(self) noexcept nogil:
        return self.diagonal[self.p]

    cdef inline void catch_up(self) noexcept nogil:
        if not self.has_base:
            self.form_base()
        if self.n_pending:
            add_products(self.base, self.scaled, self.pending, self.n_pending, self.p + 1)
            self.n_pending = 0

    cdef void move(self, Int j) noexcept nogil:
        """Add column j to the model, or drop it."""
        cdef Int i, width = self.p + 1
        cdef double reciprocal = 1 / self.diagonal[j], size = fabs(reciprocal)
        cdef vec entry, change, last
        if self.n_pending == MOST_PENDING or not self.has_base:
            self.catch_up()
        cdef double* column = at(self.pending, self.n_pending, 0)
        cdef double* scaled = at(self.scaled, self.n_pending, 0)
        scale(column + aligned(j), 1, at(self.base, j, aligned(j)), width - aligned(j))
        for i in range(j):
            column[i] = at(self.base, i, j)[0]
        combine(column, 1, corner(self.scaled, 0, j), self.pending, self.n_pending, width)
        last = splat(column[self.p])
        for i from 0 <= i < width by LANES:
            entry = load(column + i)
            change = entry * splat(-reciprocal)
            store(scaled + i, change)
            store(self.diagonal + i, load(self.diagonal + i) + change * entry)
            store(self.border + i, load(self.border + i) + change * last)
        # Row and column j are written outright: as an update they would cancel.
        scale(at(self.base, j, aligned(j)), size, column + aligned(j), width - aligned(j))
        for i in range(j):
            at(self.base, i, j)[0] = size * column[i]
        self.border[j] = size * column[self.p]
        self.diagonal[j] = at(self.base, j, j)[0] = -reciprocal
        self.n_pending += 1
        for i in range(self.n_pending):
            at(self.pending, i, j)[0] = at(self.scaled, i, j)[0] = 0

    cdef inline double try_column(self, Int j, double* blur) noexcept nogil:
        """What moving column j would take off the RSS."""
        cdef double coef = self.border[j] / self.diagonal[j]
        blur[0] = self.design.blur[j] * fabs(coef if self.diagonal[j] > 0 else self.border[j])
        return coef * self.border[j]

    cdef inline Int clear_winner(self, bint inside) noexcept nogil:
        """The best column to drop, or to add, found in whole vectors; -1 if two are close."""
        cdef double* change = self.design.scratch
        cdef vec zero = splat(0), worst = splat(-INFINITY), best = worst, tickets = zero
        cdef vec diagonal, value
        cdef Int j
        for j from 0 <= j < self.p by LANES:
            diagonal = load(self.diagonal + j)
            value = load(self.border + j) * load(self.border + j) / diagonal
            value = where_at_least(splat(-1 if inside else 1) * diagonal, zero, value, worst)
            value = where_at_least(load(self.ticket + j), splat(1), value, worst)
            best = where_at_least(value, best, value, best)
            store(change + j, value)
        best = splat(max(max_lanes(best) - self.widest_tie, -2.0))  # y's norm is 1
        for j from 0 <= j < self.p by LANES:
            tickets += where_at_least(load(change + j), best, load(self.ticket + j), zero)
        j = <Int>sum_lanes(tickets) - self.p
        return j if 0 <= j < self.p else -1

    cdef double try_columns(self, Int first, Int count, double* blur) noexcept nogil:
        """What moving several would take off: their border's quadratic form in their block."""
        cdef Matrix small = self.design.small
        cdef double sign = copysign(1, self.diagonal[first]), change = 0, reach = 0
        cdef Int i, j
        self.catch_up()
        for i in range(count + 1):
            fill_zero(at(small, i, 0), padded(count + 1))
            for j in range(i, count):
                at(small, i, j)[0] = sign * at(self.base, first + i, first + j)[0]
            at(small, i, count)[0] = self.border[first + i] if i < count else 2.0
        cholesky(small, count + 1)  # y has norm 1, so the corner stays positive
        for i in range(count):
            change += at(small, i, count)[0] * at(small, i, count)[0]
            reach += self.design.blur[first + i] * pow(at(small, i, i)[0], -sign)
        blur[0] = sqrt(change) * reach
        return sign * change
