# Reducing rows without forming the dummies of a categorical that has many levels.
#
# Each row is its level's mean plus a deviation, and the deviations of a level sum to zero. So
# the factor is that of the deviations, in which the dummies vanish, and one row for each level.

cdef enum:
    MANY_LEVELS = 48


@cython.final
cdef class LevelReducer:
    cdef const Column* categorical
    cdef Reducer within  # of the other columns
    cdef Matrix means  # by level, of the shifted columns; column 0 holds the total weight
    cdef double* shift

    cdef int reduce(self, Reducer whole, Factor out, Span span) except -1 nogil:
        """False, on meeting a number that cannot be used."""
        cdef Int j
        self.within.reader.rows.follow(whole.reader.rows, self.categorical)
        self.within.reader.groups = NULL
        self.within.reader.guess_means(self.shift, span)
        if not self.reduce_shifted(whole, out, span):
            return False
        if whole.mend_shift(out):
            for j in range(1, self.within.width):
                self.shift[j] = out.offsets[self.place(j)]
            return self.reduce_shifted(whole, out, span)
        return True

    cdef int reduce_shifted(self, Reducer whole, Factor out, Span span) except -1 nogil:
        cdef Int j
        if not self.average(span):
            return False
        self.within.reader.centre_by(self.categorical, self.shift, self.means)
        self.within.reduce_piece(self.within.factor, span)
        self.spread(out.offsets, self.shift, 1, whole.width)
        clear(out.r, whole.width)
        for j in range(1, self.within.width):
            self.spread(at(out.r, self.place(j), 0), at(self.within.factor.r, j, 0), 1, whole.width)
        self.absorb_means(whole, out)
        whole.finish(out)
        out.n = self.within.factor.n
        out.log_weights = self.within.factor.log_weights
        return True

    cdef inline Int place(self, Int j) noexcept nogil:
        """Where a column of `within` lies among all."""
        return j + self.categorical.levels * (j > self.categorical.slot)

    cdef void spread(self, double* out, const double* row, double size, Int width) noexcept nogil:
        cdef Int j
        fill_zero(out, padded(width))
        for j in range(1, self.within.width):
            out[self.place(j)] = size * row[j]

    cdef int average(self, Span span) except -1 nogil:
        cdef Span part
        cdef Int done, r, j, level, width = self.within.width
        cdef double weight, total
        cdef double* row
        cdef double* mean
        clear(self.means, self.categorical.levels)
        for done from 0 <= done < span.count by self.within.reader.capacity:
            part = part_of(span, done, self.within.reader.capacity)
            self.within.reader.rows.read(self.within.reader.block, part)
            for r in range(part.count):
                if level_of(self.categorical, part, r) < 0:
                    at(self.within.reader.block, r, 0)[0] = NAN
            if not self.within.reader.screen(self.within.reader.block, part):
                return False
            for r in range(part.count):
                weight = self.within.reader.weight[r]
                if weight > 0:
                    level = level_of(self.categorical, part, r)
                    if level < 0:
                        return False
                    row = at(self.within.reader.block, r, 0)
                    mean = at(self.means, level, 0)
                    total = mean[0] + weight
                    axpy(row, -1, self.shift, width)
                    if weight > mean[0]:  # start from the heavier: the lighter may be huge
                        move_toward(row, mean, mean[0] / total, width)
                        copy(mean, row, width)
                    else:
                        move_toward(mean, row, weight / total, width)
                    mean[0] = total
        for level in range(self.categorical.levels):
            for j in range(width):
                if not isfinite(at(self.means, level, j)[0]):
                    return False
        return True

    cdef int absorb_means(self, Reducer whole, Factor out) except -1 nogil:
        cdef Int level, rows = 0, last = self.categorical.levels - 1
        cdef double root
        cdef double* row
        for level in range(last + 1):
            row = at(whole.reader.block, rows, 0)
            root = sqrt(at(self.means, level, 0)[0])
            self.spread(row, at(self.means, level, 0), root, whole.width)
            row[0] = row[1 + self.categorical.slot + level] = root
            rows += root > 0
            if rows == min(whole.reader.capacity, block_rows(whole.width)) or level == last:
                if not absorb_in_any_units(
                    out.r, whole.reader.block, rows, whole.width, whole.scratch
                ):
                    out_of_range()
                pulse(&whole.work, 2 * rows * whole.width * whole.width)
                rows = 0
        return 0


cdef LevelReducer new_level_reducer(Rows rows, Int most_rows):
    """Prepare for the categorical with most levels; None if they are few."""
    cdef Column* largest = rows.columns
    cdef Int j
    for j in range(rows.n_columns):
        if rows.columns[j].levels > largest.levels:
            largest = &rows.columns[j]
    if largest.levels < max(MANY_LEVELS, rows.n_slots // 4):
        return None
    cdef LevelReducer self = LevelReducer.__new__(LevelReducer)
    self.categorical = largest
    self.within = new_plain_reducer(rows.without(largest), min(most_rows, PIECE_ROWS), False)
    self.within.factor.arena.matrix(&self.means, largest.levels, self.within.width)
    self.shift = self.within.factor.arena.doubles(self.within.width)
    return self
