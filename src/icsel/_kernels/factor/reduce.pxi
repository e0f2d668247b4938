# From rows to their factor: through the Gram matrix where that is safe, else by reflections.

cdef enum:
    PIECE_ROWS = 1048576  # pieces are merged, so that rounding does not pile up with n
    BLAS_ROWS = 512
    SEGMENTS = 8
    LAST_LEVEL = 2  # in `implied`, where 1 marks a zero column


@cython.final
cdef class Reducer:
    """Scratch space for reducing spans of one `Rows`; each thread has its own."""

    cdef Reader reader
    cdef Factor factor  # the result
    cdef Factor spare  # for the pieces after the first
    cdef LevelReducer by_levels  # or None
    cdef Matrix trial
    cdef Int width, work
    cdef double* scratch
    cdef double* diagonal
    cdef uint8_t* implied

    cdef int reduce(self, Span span) except -1 nogil:
        """Make `factor` that of these rows."""
        cdef Int done
        if self.factor.is_flat():
            self.reader.guess_means(self.factor.offsets, span)
            self.flatten(span)
            if self.reader.rows.weighted and self.mend_shift(self.factor):
                self.flatten(span)
            return 0
        self.reduce_piece(self.factor, part_of(span, 0, PIECE_ROWS))
        for done from PIECE_ROWS <= done < span.count by PIECE_ROWS:
            self.reduce_piece(self.spare, part_of(span, done, PIECE_ROWS))
            self.factor.take(self.spare, self.scratch)
        return 0

    cdef int add_to(self, Factor total, Span span) except -1 nogil:
        """Update another factor with these rows, all or nothing."""
        cdef Int j
        if span.count > min(self.width, self.reader.capacity) or self.outweighs(span, total):
            self.reduce(span)
            total.take(self.factor, self.scratch)
            return 0
        self.reader.restart()
        if not self.absorb_rows(total, span):
            self.reader.refuse(span)
        for j in range(1, self.width):
            total.move_shift(j, total.mean(j))
        total.n += self.reader.n
        total.log_weights += self.reader.log_weights()
        self.reader.rows.fill_tolerance(self.scratch)
        for j in range(self.width):
            total.rounding[j] = max(total.rounding[j], self.scratch[j])
        return 0

    cdef inline bint outweighs(self, Span span, Factor total) noexcept nogil:
        """Whether the factor counts for too little to lend its shift: light rows may be huge."""
        cdef Int r
        if self.reader.rows.weighted:
            read_column(as_column(self.reader.weight), &self.reader.rows.weights, span)
            for r in range(span.count):
                if self.reader.weight[r] > 256 * total.r.data[0] * total.r.data[0]:
                    return True
        return total.n == 0

    cdef int reduce_piece(self, Factor out, Span span) except -1 nogil:
        if self.by_levels is not None and span.count > 2 * self.width:
            return self.by_levels.reduce(self, out, span) or self.reader.refuse(span)
        self.reader.guess_means(out.offsets, span)
        if span.count < self.width or not self.by_gram(out, span):
            self.by_reflections(out, span)
            if self.mend_shift(out):
                self.by_reflections(out, span)
        self.finish(out)
        return 0

    cdef inline void finish(self, Factor out) noexcept nogil:
        out.n = self.reader.n
        out.log_weights = self.reader.log_weights()
        self.reader.rows.fill_tolerance(out.rounding)

    cdef inline bint absorb_rows(self, Factor out, Span span) noexcept nogil:
        return self.reader.read(self.reader.block, span, out.offsets) and absorb_in_any_units(
            out.r, self.reader.block, span.count, self.width, self.scratch
        )

    cdef int by_reflections(self, Factor out, Span span) except -1 nogil:
        cdef Int done = 0, size = min(block_rows(self.width), self.reader.capacity)
        self.reader.restart()
        clear(out.r, self.width)
        while done < span.count:
            if not self.absorb_rows(out, part_of(span, done, size)):
                self.reader.refuse(span)
            done += size
            pulse(&self.work, 2 * size * self.width * self.width)
        return 0

    cdef bint mend_shift(self, Factor out) noexcept nogil:
        """Replace a guessed shift that an outlier made far larger than its column."""
        cdef bint mended = False
        cdef Int j, rows
        for j in range(1, self.width if out.r.data[0] else 0):
            rows = out.depth - 1 if out.is_flat() else j
            if fabs(out.r.data[j]) > 16 * hypotenuse(
                out.mean(j) * out.r.data[0], column_norm(corner(out.r, 1, 0), rows, j)
            ):
                out.offsets[j] = out.mean(j)
                mended = True
        return mended

    cdef int by_gram(self, Factor out, Span span) except -1 nogil:
        """Try the Gram route. On long spans, an eighth of the rows show early if it will fail."""
        cdef Int s, length = span.count // SEGMENTS + 1, head = length // 8
        self.reader.restart()
        clear(out.r, self.width)
        if not is_worth_a_trial(span.count, self.width):
            return self.accumulate(out, span) and self.factor_gram(out.r)
        for s in range(SEGMENTS):
            if not self.accumulate(out, part_of(span, s * length, head)):
                return False
        copy(self.trial.data, out.r.data, padded(self.width) * out.r.stride)
        if not self.factor_gram(self.trial):
            return False
        for s in range(SEGMENTS):
            if not self.accumulate(out, part_of(span, s * length + head, length - head)):
                return False
        return self.factor_gram(out.r)

    cdef int accumulate(self, Factor out, Span span) except -1 nogil:
        cdef Span part
        cdef Int done = 0
        while done < span.count:
            part = part_of(span, done, self.reader.capacity)
            if not self.reader.read(self.reader.block, part, out.offsets):
                return False
            add_gram(out.r, self.reader.block, part.count, self.width)
            done += part.count
            pulse(&self.work, part.count * self.width * (self.width + 16) // 8)
        return True

    cdef bint factor_gram(self, Matrix gram) noexcept nogil:
        """Replace a Gram matrix by its factor; false if that would not be accurate."""
        cdef Int j
        if not (1e-100 < gram.data[0] < 1e100 and self.set_implied_aside(gram)):
            return False
        for j in range(self.width):
            self.diagonal[j] = at(gram, j, j)[0]
        if not cholesky(gram, self.width):
            return False
        estimate_variances(self.scratch, gram, self.width, self.scratch + padded(self.width))
        for j in range(1, self.width):
            if not self.scratch[j] * self.diagonal[j] < SAFE_INFLATION:
                return False
        self.restore_implied(gram)
        return True

    cdef bint set_implied_aside(self, Matrix gram) noexcept nogil:
        """Give a unit pivot to each zero column, and to each categorical's last level."""
        cdef Column* column
        cdef Int c, i, j
        for j in range(1, self.width):
            self.implied[j] = not squares_safely(at(gram, j, j)[0])
            for i in range(self.width if self.implied[j] else 0):
                if at(gram, min(i, j), max(i, j))[0] != 0:
                    return False
        for c in range(self.reader.rows.n_columns):
            column = &self.reader.rows.columns[c]
            for j in reversed(range(1 + column.slot, 1 + column.slot + column.levels)):
                if not self.implied[j]:
                    self.implied[j] = LAST_LEVEL
                    break
        for j in range(1, self.width):
            for i in range(self.width if self.implied[j] else 0):
                at(gram, min(i, j), max(i, j))[0] = i == j
        return True

    cdef void restore_implied(self, Matrix r) noexcept nogil:
        """The last level is the constant less the other levels."""
        cdef Column* column
        cdef Int c, i, j, level
        for c in range(self.reader.rows.n_columns):
            column = &self.reader.rows.columns[c]
            for j in range(1 + column.slot, 1 + column.slot + max(column.levels, 1)):
                if self.implied[j]:
                    at(r, j, j)[0] = 0
                if self.implied[j] == LAST_LEVEL:
                    r.data[j] = r.data[0]
                    for i in range(j):
                        for level in range(max(i, 1 + column.slot), j):
                            at(r, i, j)[0] -= at(r, i, level)[0]

    cdef int flatten(self, Span span) except -1 nogil:
        """Copy the rows, and turn them so that the constant lies in the first alone."""
        cdef Matrix r = self.factor.r
        cdef Int i, j, done = 0
        self.reader.restart()
        while done < span.count:
            if not self.reader.read(
                corner(r, done, 0), part_of(span, done, self.reader.capacity), self.factor.offsets
            ):
                self.reader.refuse(span)
            done += self.reader.capacity
        fill_zero(at(r, span.count, 0), (self.factor.depth - span.count) * r.stride)
        for i in range(1, span.count):
            rotate(r.data, at(r, i, 0), self.width, rotation_onto(r.data[0], at(r, i, 0)[0]))
            at(r, i, 0)[0] = 0
        for j in range(self.width):
            if not isfinite(r.data[j]):
                self.reader.refuse(span)
        self.finish(self.factor)
        return 0


cdef inline bint is_worth_a_trial(Int rows, Int width) noexcept nogil:
    return rows >= 32 * width and rows >= 4096


cdef Reducer new_reducer(Rows rows, Int most_rows, bint may_flatten):
    """Prepare for spans of up to `most_rows` rows."""
    cdef Reducer self = new_plain_reducer(rows, most_rows, may_flatten)
    if most_rows > 2 * self.width:
        self.by_levels = new_level_reducer(rows, most_rows)
    return self


cdef Reducer new_plain_reducer(Rows rows, Int most_rows, bint may_flatten):
    cdef Reducer self = Reducer.__new__(Reducer)
    cdef Arena arena = Arena.__new__(Arena)
    cdef Int width = rows.n_slots + 2
    cdef bint flat = may_flatten and most_rows < rows.n_slots
    cdef Int capacity = block_rows(width) if width < BLAS_GRAM_WIDTH else BLAS_ROWS
    if BLAS_WIDTH <= width < BLAS_GRAM_WIDTH:
        capacity = 98304 // width & -LINE  # three quarters of a megabyte
    self.width = width
    self.reader = Reader.__new__(Reader)
    self.reader.setup(rows, SHIFT_SAMPLE if flat else min(capacity, most_rows), arena)
    self.factor = new_factor(rows.n_slots, max(most_rows, 1) if flat else width, arena)
    if most_rows > PIECE_ROWS and not flat:
        self.spare = new_factor(rows.n_slots, width, arena)
    if is_worth_a_trial(most_rows, width):
        arena.matrix(&self.trial, width, width)
    self.scratch = <double*>arena.take(padded(width) * (PROBES + 1), sizeof(double))
    self.diagonal = arena.doubles(width)
    self.implied = arena.flags(width)
    return self
