# The factor of X with further columns Y, from X's own: R'Z = X'Y, and Y'Y - Z'Z is left over.

@cython.final
cdef class Projector:
    """X's factor, found once. This is the Gram route, and it has the same limit on inflation."""

    cdef Factor design  # of X, and a blank y
    cdef Matrix coef
    cdef double* x_squares
    cdef double* y_squares
    cdef double* inflated  # y'y + sum of (b_j x_j)'(b_j x_j): what cancels down to the RSS

    cdef int factor_design(self, Reducer reducer, Span span) except -1 nogil:
        """False if X is not safe for the Gram route."""
        reducer.reader.guess_means(self.design.offsets, span)
        if not reducer.by_gram(self.design, span):
            return False
        copy(self.x_squares, reducer.diagonal, reducer.width)
        return True

    cdef int extend(self, Reducer whole, Span span) except -1 nogil:
        """Fill `whole.factor` but for the products among Y's residuals; false if inaccurate."""
        cdef Int i, j, first = self.design.width - 1, left = aligned(first)
        cdef Matrix r = whole.factor.r
        cdef double* fitted = whole.scratch
        cdef double rss
        if not self.accumulate(whole, span, left):
            return False
        self.solve(corner(r, 0, left), whole.width - left, whole.scratch)
        column_products(fitted, fitted + r.stride, corner(r, 0, left), r, first, whole.width - left)
        fill_zero(at(r, first, 0), (whole.width - first) * r.stride)
        for i in range(first):
            copy(at(r, i, 0), at(self.design.r, i, 0), first)
        for j in range(first, whole.width):
            rss = self.y_squares[j - left] - fitted[j - left]
            if squares_safely(rss) and self.inflated[j - left] < SAFE_INFLATION * rss:
                at(r, j, j)[0] = sqrt(rss)
            elif whole.reader.rows.columns[whole.reader.rows.n_columns - whole.width + j].stride:
                return False  # a column of stride 0 is constant, and its shift has made it zero
        whole.finish(whole.factor)
        return True

    cdef int accumulate(self, Reducer whole, Span span, Int left) except -1 nogil:
        """X'Y, and Y's squares. Columns count from `left`, the start of a vector."""
        cdef Matrix block = whole.reader.block, y = corner(block, 0, left)
        cdef Int done, i, first = self.design.width - 1, count = whole.width - left
        cdef double* squares = whole.scratch
        cdef Span part
        whole.reader.guess_means(whole.factor.offsets, span)
        copy(whole.factor.offsets, self.design.offsets, first)
        whole.reader.restart()
        clear(whole.factor.r, first)
        fill_zero(self.y_squares, padded(count))
        for done from 0 <= done < span.count by whole.reader.capacity:
            part = part_of(span, done, whole.reader.capacity)
            if not whole.reader.read(block, part, whole.factor.offsets):
                return False
            for i from 0 <= i < first by LANES:
                add_band(corner(whole.factor.r, i, left), corner(block, 0, i), y, part.count, count)
            column_products(squares, squares + block.stride, y, y, part.count, count)
            axpy(self.y_squares, 1, squares, count)
            pulse(&whole.work, part.count * first * count // 4)
        return True

    cdef void solve(self, Matrix z, Int count, double* scratch) noexcept nogil:
        """z = solve(R.T, z); then `inflated`, from coef = solve(R, z). Implied columns get 0."""
        cdef Matrix later, r = self.design.r
        cdef Int i, j, rank = self.design.width - 1
        cdef double* row
        for i in range(rank):
            scratch[i] = 1 / at(r, i, i)[0] if at(r, i, i)[0] else 0
            combine(at(z, i, 0), -1, corner(r, 0, i), z, i, count)
            scale(at(z, i, 0), scratch[i], at(z, i, 0), count)
        copy(self.inflated, self.y_squares, count)
        for i in reversed(range(1, rank)):
            row = at(self.coef, i, 0)
            scale(row, 1, at(z, i, 0), count)
            later = as_column(at(r, i, i + 1))
            combine(row, -1, later, corner(self.coef, i + 1, 0), rank - i - 1, count)
            scale(row, scratch[i], row, count)
            for j in range(count):
                self.inflated[j] += self.x_squares[i] * row[j] * row[j]


cdef Projector new_projector(Int n_slots, Int n_targets):
    cdef Projector self = Projector.__new__(Projector)
    cdef Arena arena = Arena.__new__(Arena)
    self.design = new_factor(n_slots, n_slots + 2, arena)
    arena.matrix(&self.coef, n_slots + 2, n_targets + LANES)
    self.x_squares = arena.doubles(n_slots + 2)
    self.y_squares = arena.doubles(n_targets + LANES)
    self.inflated = arena.doubles(n_targets + LANES)
    return self
