# Blocks of rows, checked, shifted and weighted: all that the reduction sees of the data.

cdef enum:
    SHIFT_SAMPLE = 8


cdef int bad_value(Int row, Int slot, double value) except -1 with gil:
    raise BadValue(row, slot, value)


cdef int out_of_range() except -1 with gil:
    raise ValueError("the weighted data overflow double precision; rescale the largest columns")


@cython.final
cdef class Reader:
    cdef Rows rows
    cdef Int width, capacity
    cdef Matrix block
    cdef double* weight  # of the screened rows; zero for those left out
    cdef bint ordinary
    # Tallies since `restart`. The weights' product is kept as mantissa * exp(log_rest).
    cdef double n, mantissa, log_rest
    # If there are groups, rows are read as deviations from centre + group_means[group, 1:].
    cdef const Column* groups
    cdef const double* centre
    cdef Matrix group_means

    cdef int setup(self, Rows rows, Int capacity, Arena arena) except -1:
        self.rows = rows
        self.width = rows.n_slots + 2
        self.capacity = max(capacity, SHIFT_SAMPLE)
        arena.matrix(&self.block, self.capacity, self.width)
        self.weight = <double*>arena.take(padded(self.capacity), sizeof(double))
        return 0

    cdef inline void restart(self) noexcept nogil:
        self.n = self.log_rest = 0
        self.mantissa = 1

    cdef inline double log_weights(self) noexcept nogil:
        return self.log_rest + (log(self.mantissa) if self.mantissa != 1 else 0)

    cdef inline bint screens(self) noexcept nogil:
        return self.rows.weighted or self.rows.drop_missing

    cdef inline void centre_by(
        self, const Column* groups, const double* centre, Matrix means
    ) noexcept nogil:
        self.groups = groups
        self.centre = centre
        self.group_means = means

    cdef inline void fetch(self, Matrix block, Span span) noexcept nogil:
        cdef Int r, level
        self.rows.read(block, span)
        for r in range(span.count if self.groups else 0):
            level = level_of(self.groups, span, r)
            axpy(at(block, r, 0), -1, self.centre, self.width)
            axpy(at(block, r, 0), -1, at(self.group_means, max(level, 0), 0), self.width)
            at(block, r, 0)[0] = 1 if level >= 0 else NAN

    cdef bint read(self, Matrix block, Span span, const double* shift) noexcept nogil:
        """block = sqrt(w) * ([1, X, y] - shift)[span]; false on meeting a bad number.

        A NaN or an infinity may also pass into the block, where the caller will meet it.
        """
        cdef Int r, j
        cdef vec offset
        self.fetch(block, span)
        if not self.screens():
            self.n += span.count
            for j from 0 <= j < self.width by LANES:
                offset = load(shift + j)
                for r in range(span.count):
                    store(at(block, r, j), load(at(block, r, j)) - offset)
            return True
        if not self.screen(block, span):
            return False
        self.tally(span.count)
        cdef double* root = self.weight
        for r in range(span.count):
            root[r] = sqrt(root[r])
        for j from 0 <= j < self.width by LANES:
            offset = load(shift + j)
            for r in range(span.count):
                store(at(block, r, j), (load(at(block, r, j)) - offset) * splat(root[r]))
        return True

    cdef inline bint is_bad_weight(self, double weight) noexcept nogil:
        if isnan(weight):
            return not self.rows.drop_missing
        return weight < 0 or isinf(weight) or (self.rows.frequency and weight != floor(weight))

    cdef bint is_ordinary(self, Matrix block, Int count) noexcept nogil:
        """Whether all rows stay in, with moderate weights: a check in whole vectors."""
        cdef const double* weight = self.weight
        cdef Int r, j, fine = 0
        cdef vec total = splat(0)
        for r in range(count):
            fine += (weight[r] > 1e-12) & (weight[r] < 1e12)
        for r in range(count if self.rows.frequency else 0):
            fine -= weight[r] != floor(weight[r])
        for j from 0 <= j < (self.width if self.rows.drop_missing else 0) by LANES:
            for r in range(count):
                total += load(at(block, r, j))
        return fine == count and not isnan(sum_lanes(total))

    cdef bint screen(self, Matrix block, Span span) noexcept nogil:
        """Fill `weight`, and blank the rows that are left out."""
        cdef double* row
        cdef Int r, j
        if self.rows.weighted:
            read_column(as_column(self.weight), &self.rows.weights, span)
        for r in range(0 if self.rows.weighted else span.count):
            self.weight[r] = 1
        self.ordinary = self.is_ordinary(block, span.count)
        for r in range(0 if self.ordinary else span.count):
            row = at(block, r, 0)
            if self.is_bad_weight(self.weight[r]):
                return False
            if self.weight[r] > 0:
                if not self.rows.drop_missing or not isnan(dot(row, row, self.width)):
                    continue
            for j in range(self.width):
                if isinf(row[j]):
                    return False
            self.weight[r] = 0
            fill_zero(row, self.width)
        return True

    cdef void tally(self, Int count) noexcept nogil:
        cdef const double* w = self.weight
        cdef Int r, grouped = count & -8 if self.ordinary and not self.rows.frequency else 0
        cdef double n = grouped
        for r in range(0, grouped, 8):
            self.multiply(
                w[r] * w[r + 1] * w[r + 2] * w[r + 3] * (w[r + 4] * w[r + 5] * w[r + 6] * w[r + 7])
            )
        for r in range(grouped, count):
            if self.rows.frequency:
                n += w[r]
            elif w[r] > 0:
                n += 1
                self.multiply(w[r])
        self.n += n

    cdef inline void multiply(self, double factor) noexcept nogil:
        if squares_safely(self.mantissa * factor):
            self.mantissa *= factor
        else:
            self.log_rest += log(self.mantissa) + log(factor)
            self.mantissa = 1

    cdef void guess_means(self, double* shift, Span span) noexcept nogil:
        """Average a few scattered rows. A constant column gets its value exactly, a dummy 0."""
        cdef Int sample[SHIFT_SAMPLE]
        cdef Int r, j, count = min(span.count, SHIFT_SAMPLE)
        cdef Span few = span_of(0, count, sample)
        cdef double total = 0
        cdef Column* column
        for r in range(count):
            sample[r] = row_number(span, (2 * r + 1) * span.count // (2 * count))
            self.weight[r] = 1
        self.fetch(self.block, few)
        fill_zero(shift, padded(self.width))
        if self.screens() and not self.screen(self.block, few):
            return
        for r in range(count):
            if self.weight[r] > 0:
                total += self.weight[r]
                move_toward(shift, at(self.block, r, 0), self.weight[r] / total, self.width)
        shift[0] = 0
        for j in range(self.rows.n_columns):
            column = &self.rows.columns[j]
            if column.levels:
                fill_zero(shift + 1 + column.slot, column.levels)

    cdef int refuse(self, Span span) except -1 nogil:
        """Raise for the first number in these rows that cannot be used."""
        cdef Span part
        cdef double weight = 1, value
        cdef Int done = 0, r, j
        while done < span.count:
            part = part_of(span, done, self.capacity)
            done += part.count
            self.rows.read(self.block, part)
            for r in range(part.count):
                if self.rows.weighted:
                    read_column(as_column(&weight), &self.rows.weights, part_of(part, r, 1))
                for j in range(1, self.width):
                    value = at(self.block, r, j)[0]
                    if isinf(value) or (isnan(value) and weight and not self.rows.drop_missing):
                        bad_value(row_number(part, r), j - 1, value)
                if self.is_bad_weight(weight):
                    bad_value(row_number(part, r), self.width - 1, weight)
        return out_of_range()
