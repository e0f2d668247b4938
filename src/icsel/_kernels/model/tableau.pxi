# Adding and dropping columns of any design, however singular, by plane rotations.

cdef enum:
    OUTSIDE = -1  # a column's `position`, where it is not in the basis
    DORMANT = -2  # in the model, but aliased with the basis
    SLAB = 1024

# A model's fit in the design's units; `blur` bounds what rounding does to its residual.
cdef struct Fit:
    double rss, blur
    Int rank
    bint exact


@cython.final
cdef class Tableau:
    """The design, rotated so that the model's columns form a triangle R in its top rows.

    The rows below hold every column's residual. Column `basis[i]` has its diagonal in row i,
    and `inverse` is inv(R).T. Each column that moves costs O(d**2).
    """

    cdef Design design
    cdef Matrix r, inverse
    cdef Matrix spare  # scratch: one term's columns and y
    cdef Int p, rank, n_dormant
    cdef Int work  # for `pulse`
    cdef Int* basis
    cdef Int* position
    cdef Int* saved
    cdef Rotation* turns
    cdef bint knows_inside, knows_outside, knows_stand_ins
    # Of the model, by position. `peak` is the largest variance that has cancelled since the
    # inverse was built. Of the dormant columns that could stand in, the first and last are kept.
    cdef Fit fit
    cdef double threshold  # the fit is exact up to this residual norm
    cdef double reach  # how much a unit change of the fitted values can raise the threshold
    cdef double* coef
    cdef double* variance
    cdef double* peak
    cdef Int* first_stand_in
    cdef Int* last_stand_in
    # Of each column's residual.
    cdef double* square
    cdef double* with_y
    cdef double* loading  # scratch: one column's coefficients on the basis

    cdef int setup(self, Design design, Int width, Int depth, Arena arena) except -1:
        cdef Int most = min(width, depth) + 1
        self.design = design
        arena.matrix(&self.inverse, most, most)
        if design.plan.widest_term > 1:
            arena.matrix(&self.spare, depth, design.plan.widest_term + 3 * LANES)
        self.basis = arena.integers(most)
        self.position = arena.integers(width)
        self.saved = arena.integers(width)
        self.turns = <Rotation*>arena.take(depth, sizeof(Rotation))
        self.coef = arena.doubles(most)
        self.variance = arena.doubles(most)
        self.peak = arena.doubles(most)
        self.loading = arena.doubles(most)
        self.first_stand_in = arena.integers(most)
        self.last_stand_in = arena.integers(most)
        self.square = arena.doubles(width)
        self.with_y = arena.doubles(width)
        return 0

    cdef void clear(self) noexcept nogil:
        cdef Int j
        self.r = self.design.r
        self.p = self.design.p
        self.rank = self.n_dormant = 0
        self.knows_inside = self.knows_outside = False
        for j in range(self.p):
            self.position[j] = OUTSIDE

    cdef inline double entry(self, Int i, Int j) noexcept nogil:
        return at(self.r, i, j)[0]

    cdef void rotate_up(self, Int j) noexcept nogil:
        """Gather column j's residual in row `rank`, by rotations from the bottom up.

        Wide rows go a slab at a time, y's first, and what is known of the residuals is renewed
        while they are in the cache.
        """
        cdef Int i, left, width, last = self.design.depth - 1
        while last > self.rank and self.entry(last, j) == 0:
            last -= 1
        cdef double below = self.entry(last, j)
        for i in reversed(range(self.rank, last)):
            self.turns[i] = rotation_onto(self.entry(i, j), below)
            below = self.turns[i].cos * self.entry(i, j) + self.turns[i].sin * below
        if self.knows_outside:
            fill_zero(self.square, padded(self.p + 1))
            fill_zero(self.with_y, padded(self.p + 1))
        for left from self.p & -SLAB >= left >= 0 by SLAB:
            width = min(self.p + 1 - left, SLAB)
            for i in reversed(range(self.rank, self.design.depth - 1)):
                if i < last:
                    rotate(at(self.r, i, left), at(self.r, i + 1, left), width, self.turns[i])
                if self.knows_outside:
                    add_row_products(
                        self.square + left, self.with_y + left, at(self.r, i + 1, left),
                        self.entry(i + 1, self.p), width,
                    )
        for i in range(self.rank, last):
            at(self.r, i + 1, j)[0] = 0
        self.design.triangular &= last == self.rank

    cdef void enter(self, Int j) noexcept nogil:
        """The update: column j joins the basis."""
        self.rotate_up(j)
        self.work += self.design.depth * self.p
        self.extend_basis(j)

    cdef inline void extend_basis(self, Int j) noexcept nogil:
        extend_inverse(self.inverse, corner(self.r, 0, j), self.rank)
        self.basis[self.rank] = j
        self.position[j] = self.rank
        self.peak[self.rank] = 0
        self.rank += 1
        self.knows_inside = False

    cdef void leave(self, Int j) noexcept nogil:
        """The downdate: column j leaves the basis."""
        cdef Int i, place = self.position[j]
        cdef double* row
        cdef Rotation turn
        self.rank -= 1
        for i in range(place, self.rank):
            self.basis[i] = self.basis[i + 1]
            self.peak[i] = self.peak[i + 1]
            self.position[self.basis[i]] = i
            turn = rotation_onto(self.entry(i, self.basis[i]), self.entry(i + 1, self.basis[i]))
            rotate(at(self.r, i, 0), at(self.r, i + 1, 0), self.p + 1, turn)
            at(self.r, i + 1, self.basis[i])[0] = 0
            self.design.triangular = False
            row = at(self.inverse, i, 0)
            rotate(row, row + self.inverse.stride, i + 2, turn)
            memmove(row + place, row + place + 1, (i + 1 - place) * sizeof(double))
            row[i + 1] = 0
        self.position[j] = OUTSIDE
        self.work += self.design.depth * self.p
        self.knows_inside = self.knows_outside = False

    cdef double noise_of(self, Int j) noexcept nogil:
        """The residual norm up to which column j is aliased with the basis. Sets `loading`."""
        cdef double noise = self.design.noise[j]
        cdef Int i
        regress(self.loading, self.inverse, corner(self.r, 0, j), self.rank)
        self.work += self.rank * self.rank
        for i in range(self.rank):
            noise += fabs(self.loading[i]) * self.design.noise[self.basis[i]]
        return noise

    cdef inline double residual_norm(self, Int j) noexcept nogil:
        return column_norm(corner(self.r, self.rank, 0), self.design.depth - self.rank, j)

    cdef inline bint adds_rank(self, Int j) noexcept nogil:
        cdef double norm = self.residual_norm(j)
        return norm > self.design.noise[j] and norm > self.noise_of(j)

    cdef void add(self, Int j) noexcept nogil:
        if self.adds_rank(j):
            self.enter(j)
        else:
            self.position[j] = DORMANT
            self.n_dormant += 1
            self.knows_inside = False

    cdef void drop(self, Int first, Int count) noexcept nogil:
        """Take columns out; dormant ones that they leave room for join the basis."""
        cdef Int j, rank = self.rank
        for j in reversed(range(first, first + count)):
            if self.position[j] == DORMANT:
                self.position[j] = OUTSIDE
                self.n_dormant -= 1
                self.knows_inside = False
        self.note_peaks(first, count)
        for j in reversed(range(first, first + count)):
            if self.position[j] >= 0:
                self.leave(j)
        if self.n_dormant and self.rank < rank:
            self.measure_variances()
            for j in range(self.p):
                if self.position[j] == DORMANT and self.adds_rank(j):
                    self.n_dormant -= 1
                    self.enter(j)

    cdef void note_peaks(self, Int first, Int count) noexcept nogil:
        """Before a drop. Only the rotations that it needs can cancel in the inverse."""
        cdef Int i = self.rank
        while i and first <= self.basis[i - 1] < first + count:
            i -= 1
        for i in range(i):
            if first <= self.basis[i] < first + count:
                self.measure_inside()
                for i in range(self.rank):
                    self.peak[i] = max(self.peak[i], self.variance[i])
                return

    cdef void measure_variances(self) noexcept nogil:
        """Set `variance` and `coef`, first rebuilding an inverse that has lost its digits."""
        cdef Int i
        # Its error, times y's norm of 1, must stay far below the residual.
        cdef double most_cancelled = max(1e8 * self.residual_norm(self.p) ** 2, 100)
        column_products(
            self.variance, self.coef, self.inverse, corner(self.r, 0, self.p), self.rank, self.rank
        )
        for i in range(self.rank):
            if not self.peak[i] < most_cancelled * self.variance[i]:
                for i in range(self.rank):
                    extend_inverse(self.inverse, corner(self.r, 0, self.basis[i]), i)
                    self.peak[i] = 0
                self.measure_variances()
                return

    cdef void measure_inside(self) noexcept nogil:
        cdef double residual
        cdef Int i, j
        if self.knows_inside:
            return
        self.measure_variances()
        self.threshold = self.design.noise[self.p]
        self.fit.blur = self.design.blur[self.p]
        self.reach = 0
        for i in range(self.rank):
            j = self.basis[i]
            self.threshold += fabs(self.coef[i]) * self.design.noise[j]
            self.fit.blur += fabs(self.coef[i]) * self.design.blur[j]
            self.reach += sqrt(self.variance[i]) * self.design.noise[j]
        residual = self.residual_norm(self.p)
        self.fit.rss = residual * residual
        self.fit.exact = residual <= self.threshold
        self.fit.rank = self.rank
        self.knows_inside = True
        self.knows_stand_ins = False

    cdef void find_stand_ins(self) noexcept nogil:
        """After `measure_inside`."""
        cdef double noise
        cdef Int i, j
        for i in range(self.rank):
            self.first_stand_in[i] = self.p
            self.last_stand_in[i] = -1
        for j in range(self.p if self.n_dormant else 0):
            if self.position[j] == DORMANT:
                noise = self.noise_of(j) / 2
                for i in range(self.rank):
                    if self.loading[i] ** 2 > noise * noise * self.variance[i]:
                        self.first_stand_in[i] = min(self.first_stand_in[i], j)
                        self.last_stand_in[i] = j
        self.knows_stand_ins = True

    cdef inline void measure_outside(self) noexcept nogil:
        if not self.knows_outside:
            column_products(
                self.square, self.with_y, corner(self.r, self.rank, 0),
                corner(self.r, self.rank, self.p), self.design.depth - self.rank, self.p + 1,
            )
            self.knows_outside = True
