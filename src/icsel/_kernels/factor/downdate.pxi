# Taking rows out of a factor: R'R becomes R'R - z z' for each row z, in O(width**2).
#
# With R'a = z, the rotations that take [sqrt(1 - a'a), a] to the first axis take [0, R] to
# [z, the new R] (Saunders' method). Two things are added for singular factors. A pivot that is
# only rounding is cleared, with its row. And a leverage a'a that is 1 to rounding is made
# exactly 1, so that the rank drops cleanly: else the vanished pivot would be left at the
# square root of the rounding.

cdef enum:
    WEAR_PROBES = 4

# Multiples of the estimated rounding, within which a pivot is 0 and a leverage is 1.
cdef double PIVOT_MARGIN = 32
cdef double LEVERAGE_MARGIN = 256
# The relative error that a removal may leave (by an estimate that errs on the high side),
# and the share of a column that it may take for rounding when the rank drops.
cdef double MOST_ERROR = 1e-5
cdef double MOST_HIDDEN = 1e-4


cdef int refuse_removal(Int column, bint impossible) except -1 with gil:
    raise BadRemoval(column - 1, impossible)


@cython.final
cdef class Downdate:
    """One removal. It works on a copy of the factor, so that a refusal changes nothing."""

    cdef Factor factor
    cdef Matrix r
    cdef Matrix probes  # solve(R', wear * random draws)
    cdef Int width, work, rank
    cdef double* wear
    cdef double* peak
    cdef double* norm  # of each column of R
    cdef double* reach  # the rounding in a column's residual on those before it
    cdef double* hidden  # the most that a vanished pivot may really have held
    cdef uint8_t* is_dummy
    cdef double* a
    cdef double* scratch
    cdef double shrinkage  # the largest peak / pivot, by which old errors have grown

    cdef int setup(self, Factor factor, Rows rows) except -1:
        cdef Int c
        self.factor = factor
        self.r = factor.r
        self.width = factor.width
        self.wear = past(factor, WEAR)
        self.peak = past(factor, PEAK)
        factor.arena.matrix(&self.probes, WEAR_PROBES, self.width)
        self.norm = factor.arena.doubles(self.width)
        self.reach = factor.arena.doubles(self.width)
        self.hidden = factor.arena.doubles(self.width)
        self.a = factor.arena.doubles(self.width)
        self.scratch = factor.arena.doubles(self.width)
        self.is_dummy = factor.arena.flags(self.width)
        for c in range(rows.n_columns):
            memset(self.is_dummy + 1 + rows.columns[c].slot, True, rows.columns[c].levels)
        return 0

    cdef int remove(self, Reducer reducer, Span span) except -1 nogil:
        cdef Matrix rows = reducer.reader.block
        cdef Int i, count = span.count
        cdef double n, log_weights
        if self.factor.n:
            self.centre()
        if count > min(self.width, reducer.reader.capacity):  # their factor has fewer rows
            reducer.reduce(span)
            n, log_weights = reducer.factor.n, reducer.factor.log_weights
            rows, count = reducer.factor.r, self.width
            for i in range(1, self.width):
                reducer.factor.move_shift(i, self.factor.offsets[i])
        else:
            reducer.reader.restart()
            if not reducer.reader.read(rows, span, self.factor.offsets):
                reducer.reader.refuse(span)
            for i in range(self.width):
                if not isfinite(column_norm(rows, count, i)):
                    reducer.reader.refuse(span)
            n, log_weights = reducer.reader.n, reducer.reader.log_weights()
        if n == 0:
            return 0
        if n > self.factor.n:
            refuse_removal(0, True)
        self.count_wear(count + min(span.count, PIECE_ROWS) // 1024)
        if n == self.factor.n:
            return self.remove_all(rows, count)
        self.factor.n -= n
        self.factor.log_weights -= log_weights
        for i in range(count):
            self.survey()
            self.remove_row(at(rows, i, 0))
            pulse(&self.work, 8 * self.width * self.width)
        return self.settle()

    cdef void centre(self) noexcept nogil:
        cdef Int j
        for j in range(1, self.width):
            self.factor.move_shift(j, self.factor.mean(j))
        column_products(self.norm, self.scratch, self.r, self.r, self.width, self.width)
        for j in range(self.width):
            if squares_safely(self.norm[j]):
                self.norm[j] = sqrt(self.norm[j])
            else:
                self.norm[j] = column_norm(self.r, j + 1, j)

    cdef inline double whole(self, Int j) noexcept nogil:
        return hypotenuse(self.norm[j], self.factor.uncentred_head(j))

    cdef inline double given(self, Int j) noexcept nogil:
        """What counts as zero in a column, even with no removal."""
        return past(self.factor, GIVEN)[j] * self.whole(j)

    cdef inline void add_wear(self, Int j, double error) noexcept nogil:
        if error:
            self.wear[j] = hypotenuse(self.wear[j], error)

    cdef void count_wear(self, Int coming) noexcept nogil:
        """Roundings add up as a random walk. No norm has fallen since the last removal."""
        cdef double* updates = past(self.factor, UPDATES)
        cdef double size
        cdef Int j
        for j in range(self.width):
            # A dummy is read with no shift, and so was a constant that has rounding in it.
            size = self.whole(j)
            if not (self.is_dummy[j] or 0 < self.norm[j] <= DOUBLE_TOLERANCE * size):
                size = self.norm[j]
            self.add_wear(j, UPDATE_ROUNDING * sqrt(updates[j] + coming) * size)
            updates[j] = 0

    cdef void survey(self) noexcept nogil:
        """Find each column's `reach`, and clear the pivots that lie within it."""
        cdef double* row
        cdef double pivot, reach, share
        cdef Int j, k, start
        for k in range(WEAR_PROBES):
            fill_zero(at(self.probes, k, 0), padded(self.width))
        self.shrinkage = 1
        self.rank = 0
        for j in range(self.width):
            row = at(self.r, j, 0)
            pivot = row[j]
            reach = 0
            for k in range(WEAR_PROBES):
                reach += fabs(at(self.probes, k, j)[0])
            self.reach[j] = self.wear[j] + reach / WEAR_PROBES
            if fabs(pivot) <= PIVOT_MARGIN * self.shrinkage * self.reach[j]:
                self.add_wear(j, pivot)
                self.peak[j] = row[j] = 0
                # The rest of the row is the later columns' content.
                rotate_in(self.r, self.moved_out(row), self.width)
                for k in range(WEAR_PROBES):
                    at(self.probes, k, j)[0] = 0
                continue
            self.rank += 1
            self.peak[j] = max(self.peak[j], fabs(pivot))
            self.shrinkage = max(self.shrinkage, self.peak[j] / fabs(pivot))
            start = aligned(j)
            for k in range(WEAR_PROBES):
                share = self.wear[j] * probe_draws[j % PROBE_ROWS * PROBES + k]
                share = (share + at(self.probes, k, j)[0]) / pivot
                axpy(at(self.probes, k, start), -share, row + start, self.width - start)
                at(self.probes, k, j)[0] = share

    cdef inline double* moved_out(self, double* row) noexcept nogil:
        copy(self.scratch, row, padded(self.width))
        fill_zero(row, padded(self.width))
        return self.scratch

    cdef int remove_row(self, double* z) except -1 nogil:
        cdef double rest = 1, before, pivot, doubt
        cdef Int j, start
        fill_zero(self.a, self.width)
        for j in range(self.width):
            pivot = at(self.r, j, j)[0]
            if pivot == 0:
                self.discard(j, z[j], MOST_ERROR)
                continue
            self.a[j] = z[j] / pivot
            before = rest
            rest -= self.a[j] * self.a[j]
            if not rest > min(before / 2, 0.01):
                doubt = self.leverage_error(j)
                if not rest >= -doubt:
                    refuse_removal(j, True)
                if rest <= doubt:
                    return self.drop_rank(z, j, before, doubt)
            start = aligned(j)
            axpy(z + start, -self.a[j], at(self.r, j, start), self.width - start)
        self.rotate_out(rest)
        return 0

    cdef double leverage_error(self, Int last) noexcept nogil:
        """A bound on the rounding in the sum of squares of a[:last + 1]."""
        cdef double reach = 0, old_square = 0, total
        cdef Int j, k
        for k in range(WEAR_PROBES):
            reach += fabs(dot(at(self.probes, k, 0), self.a, last + 1)) / WEAR_PROBES
        for j in range(last + 1):
            if self.a[j]:
                total = self.a[j] / at(self.r, j, j)[0]
                old_square += (total * self.peak[j]) ** 2
                reach = max(reach, fabs(total) * self.wear[j])
        return min(LEVERAGE_MARGIN * reach * sqrt(old_square), 0.01)

    cdef int drop_rank(self, double* z, Int j, double rest, double doubt) except -1 nogil:
        """Remove a row that alone holds up pivot j, and so is fitted exactly by columns to j.

        Nothing can lie hidden in the pivot if too few rows stay to hold it up, nor in a dummy's.
        """
        cdef double pivot = fabs(at(self.r, j, j)[0])
        cdef bint may_hide = self.rank <= self.factor.n and not self.is_dummy[j]
        cdef double hidden = pivot * sqrt(doubt / rest) if may_hide else 0
        cdef double slack = doubt / rest + 4 * min(hidden, self.given(j)) / pivot
        cdef Int k
        if j == 0:
            refuse_removal(0, False)
        self.a[j] = copysign(sqrt(rest), self.a[j])
        axpy(z, -self.a[j], at(self.r, j, 0), self.width)
        for k in range(j + 1, self.width):
            if not self.is_rounding(k, z[k], slack):
                refuse_removal(j, not self.is_rounding(k, z[k], sqrt(doubt)))
        for k in range(j, self.width):
            self.add_wear(k, z[k])
        self.add_wear(j, min(hidden, self.given(j)) / PIVOT_MARGIN)
        self.hidden[j] = max(self.hidden[j], hidden)
        self.rotate_out(0)
        return 0

    cdef inline bint is_rounding(self, Int j, double residual, double share) noexcept nogil:
        cdef double rounding = LEVERAGE_MARGIN * self.shrinkage * self.reach[j]
        return fabs(residual) <= rounding + share * self.norm[j] + self.given(j)

    cdef inline int discard(self, Int j, double residual, double share) except -1 nogil:
        """A row that was added obeys every relation that holds among the columns."""
        if not self.is_rounding(j, residual, share):
            refuse_removal(j, True)
        self.add_wear(j, residual)
        return 0

    cdef void rotate_out(self, double rest) noexcept nogil:
        cdef double length = sqrt(rest), longer
        cdef Rotation turn
        cdef Int j, start
        fill_zero(self.scratch, padded(self.width))
        for j in reversed(range(self.width)):
            if self.a[j]:
                rest += self.a[j] * self.a[j]
                longer = sqrt(rest)
                turn.cos = length / longer
                turn.sin = self.a[j] / longer
                length = longer
                start = aligned(j)
                rotate(self.scratch + start, at(self.r, j, start), self.width - start, turn)

    cdef int remove_all(self, Matrix rows, Int count) except -1 nogil:
        """Empty the factor, if the rows have its sums and its sums of squares."""
        cdef double head
        cdef Int i, j
        self.survey()
        for j in range(self.width):
            head = 0
            for i in range(count):
                head += at(rows, i, 0)[0] / self.r.data[0] * at(rows, i, j)[0]
            self.discard(j, head - self.r.data[j], MOST_HIDDEN)
            self.discard(j, column_norm(rows, count, j) - self.norm[j], MOST_HIDDEN)
        self.factor.reset()
        forget_history(self.factor)
        return 0

    cdef int settle(self) except -1 nogil:
        """Refuse a result that is not accurate, and widen the tolerances by what was lost."""
        cdef double pivot, error
        cdef Int j
        self.survey()
        if self.r.data[0] == 0:
            refuse_removal(0, False)
        self.centre()
        for j in range(self.width):
            pivot = fabs(at(self.r, j, j)[0])
            if pivot:
                error = self.reach[j] * self.peak[j] / pivot
                if error > MOST_ERROR * max(pivot, MOST_HIDDEN * self.norm[j]) + self.given(j):
                    refuse_removal(j, False)
        for j in range(1, self.width):
            error = PIVOT_MARGIN * self.shrinkage * self.wear[j]
            if at(self.r, j, j)[0] == 0:
                self.settle_vanished(j, error)
            self.widen_tolerance(j, error)
        return 0

    cdef int settle_vanished(self, Int j, double error) except -1 nogil:
        """Accept a zero pivot only if what it may hide is small beside the column's values."""
        cdef double stray
        # The past is the measure only for a column with nothing left: it may be of another scale.
        cdef double spread = self.norm[j] if self.norm[j] > error else usual_spread(self.factor, j)
        if max(self.hidden[j], error) > MOST_HIDDEN * spread + self.given(j):
            refuse_removal(j, False)
        if self.norm[j] <= error:
            self.make_constant(j, self.whole(j) <= error)
            # A recent value that is near the constant, yet not it, shows a change of scale.
            stray = fabs((past(self.factor, LATEST)[j] - self.factor.offsets[j]) * self.r.data[0])
            if stray / sqrt(self.factor.n) <= self.hidden[j]:
                if stray > (error + self.given(j) if self.whole(j) else 0):
                    refuse_removal(j, False)
            self.hidden[j] = 0
        return 0

    cdef void widen_tolerance(self, Int j, double error) noexcept nogil:
        """A hidden residual leaves its chance correlations behind, for as long as it is hidden."""
        cdef double whole = self.whole(j), tolerance = past(self.factor, GIVEN)[j]
        if whole:
            tolerance += (error + self.hidden[j]) / whole
            if self.norm[j] and fabs(at(self.r, j, j)[0]) <= self.factor.rounding[j] * whole:
                tolerance = max(tolerance, self.factor.rounding[j])
        self.factor.rounding[j] = tolerance

    cdef void make_constant(self, Int j, bint zero) noexcept nogil:
        cdef Int i
        for i in range(j + 1):
            at(self.r, i, j)[0] = 0
        self.norm[j] = 0
        if zero:
            self.factor.offsets[j] = self.wear[j] = 0


cdef int remove_rows(Factor factor, Rows rows, Span span) except -1:
    cdef Reducer reducer = new_reducer(rows, span.count, False)
    cdef Downdate downdate = Downdate.__new__(Downdate)
    begin_history(factor)
    downdate.setup(factor.copy(), rows)
    with nogil:
        downdate.remove(reducer, span)
    factor.assign(downdate.factor)
    copy(past(factor, GIVEN), past(downdate.factor, GIVEN), N_PAST * factor.width)
    return 0
