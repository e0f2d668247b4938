# A set of terms that the searches change one term at a time.

@cython.final
cdef class Model:
    """Sweeps do the arithmetic where the design is well conditioned, and rotations elsewhere."""

    cdef Design design
    cdef Sweep sweep
    cdef Tableau tableau
    cdef Arena arena
    cdef readonly bint swept
    cdef uint8_t* has  # for each term
    cdef Int n_terms, intercept, k, size

    def __init__(self, Factor factor not None, Plan plan not None, bint may_sweep):
        self.setup(plan, factor.depth, Arena.__new__(Arena))
        self.load(factor_of(factor, plan), may_sweep)

    def toggle(self, Int term):
        self.move(self.design.plan.checked(term))

    @property
    def rss(self):
        return self.score().rss * self.design.norm[self.design.p] ** 2

    @property
    def triangle(self):
        cdef Int i, j, rank = 0 if self.swept else self.tableau.rank
        basis = [self.tableau.basis[j] for j in range(rank)]
        return [self.design.slot[j] for j in basis], np.array(
            [[self.tableau.entry(i, j) * self.design.norm[j] for j in basis] for i in range(rank)]
        ).reshape(rank, rank)

    cdef int setup(self, Plan plan, Int depth, Arena arena) except -1:
        cdef Int width = plan.n_slots + 1
        self.arena = arena
        self.design = Design.__new__(Design)
        self.design.setup(plan, depth, arena)
        self.tableau = Tableau.__new__(Tableau)
        self.tableau.setup(self.design, width, depth, arena)
        if depth > width:
            self.sweep = Sweep.__new__(Sweep)
            self.sweep.setup(self.design, width, arena)
        self.n_terms = plan.n_terms
        self.intercept = plan.intercept
        self.has = arena.flags(plan.n_terms)
        return 0

    cdef int load(self, Factor factor, bint may_sweep) except -1 nogil:
        self.design.load(factor)
        self.swept = may_sweep and self.design.is_well_conditioned()
        self.clear()
        return 0

    cdef void clear(self) noexcept nogil:
        """Drop every term, kept ones too."""
        memset(self.has, 0, self.n_terms)
        self.k = self.intercept
        self.size = 0
        if self.swept:
            self.sweep.clear()
        else:
            self.tableau.clear()

    cdef int move(self, Int term) except -1 nogil:
        """Add a term that the model lacks, or drop one that it has."""
        cdef Int j, first = self.design.first[term], count = self.design.first[term + 1] - first
        cdef Int direction = -1 if self.has[term] else 1
        self.has[term] ^= 1
        self.size += direction
        if self.swept:
            for j in range(first, first + count):
                self.sweep.move(j)
            self.k += direction * count
        else:
            if direction < 0:
                self.tableau.drop(first, count)
            for j in range(first, first + count if direction > 0 else 0):
                self.tableau.add(j)
            self.k = self.intercept + self.tableau.rank
        return pulse(&self.tableau.work, count * self.design.depth * self.design.p)

    cdef void leap_to_full(self) noexcept nogil:
        """Add every term that has columns, if that is quicker in one go."""
        cdef Int term
        if self.swept and (self.design.p <= MOST_INVERTED or self.design.p + 1 >= BLAS_WIDTH):
            self.sweep.fill()
            self.k = self.intercept + self.design.p
            for term in range(self.n_terms):
                if not self.has[term] and self.design.first[term] < self.design.first[term + 1]:
                    self.has[term] = True
                    self.size += 1

    cdef int add_all(self, const uint8_t* terms) except -1 nogil:
        cdef Int term
        for term in range(self.n_terms):
            if terms[term] and not self.has[term]:
                self.move(term)
        return 0

    cdef int become(self, const uint8_t* terms) except -1 nogil:
        cdef Int term
        for term in reversed(range(self.n_terms)):
            if self.has[term] and not terms[term]:
                self.move(term)
        return self.add_all(terms)

    cdef inline Score score_of(self, Fit fit, Int size) noexcept nogil:
        cdef Score score
        cdef double floor = self.design.noise[self.design.p]
        score.rss = floor * floor if fit.exact else fit.rss
        score.slack = 0 if fit.exact else 2 * sqrt(fit.rss) * fit.blur
        score.k = self.intercept + fit.rank
        score.size = size
        score.exact = fit.exact
        return score

    cdef Score score(self) noexcept nogil:
        cdef Fit fit
        cdef Int j
        if not self.swept:
            self.tableau.measure_inside()
            return self.score_of(self.tableau.fit, self.size)
        fit.rss = self.sweep.rss()
        fit.rank = self.k - self.intercept
        fit.exact = False
        fit.blur = self.design.blur[self.design.p]
        for j in range(self.design.p):
            fit.blur += self.design.blur[j] * fabs(self.sweep.border[j]) * (
                self.sweep.diagonal[j] < 0
            )
        return self.score_of(fit, self.size)

    cdef Score close_trial(self, Int term) noexcept nogil:
        """A drop's score, with its own slack: a nearly aliased term takes much of it along."""
        cdef Int first = self.design.first[term], count = self.design.first[term + 1] - first
        if self.swept or not self.has[term]:
            return self.trial(term)
        return self.score_of(drop_and_return(self.tableau, first, count), self.size - 1)

    cdef inline Score trial(self, Int term) noexcept nogil:
        """The score after `move(term)`.

        Its slack may count only the columns that move: it serves to compare with other trials.
        """
        cdef Int first = self.design.first[term], count = self.design.first[term + 1] - first
        cdef Int direction = -1 if self.has[term] else 1
        cdef Fit fit
        if self.swept:
            fit.exact = False
            fit.rank = self.k - self.intercept + direction * count
            fit.rss = self.sweep.rss() - (
                self.sweep.try_column(first, &fit.blur) if count == 1
                else self.sweep.try_columns(first, count, &fit.blur)
            )
        elif direction < 0:
            fit = try_dropping(self.tableau, first, count)
        elif count == 1:
            fit = try_adding_column(self.tableau, first)
        else:
            fit = try_adding_columns(self.tableau, first, count)
        return self.score_of(fit, self.size + direction)
