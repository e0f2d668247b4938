# How good a model is, and which of two is better.

# Sums of squares this close, relative to their size, differ by our own rounding at most.
cdef double TIE = 4e-12

cdef struct Score:
    double rss  # in the design's units
    double slack  # how far the rounding of the data may have moved it
    Int k  # coefficients
    Int size  # terms
    bint exact


@cython.final
cdef class Criterion:
    """The criterion of one problem. It remembers penalties, which batches ask for again."""

    cdef Plan plan
    cdef Arena arena
    cdef Int n_tables, table_size
    cdef Sizes* keys
    cdef double** tables
    cdef const double* penalty  # by k
    cdef double n, unit, penalty_unit

    cdef int setup(self, Plan plan, Int n_tables, Arena arena) except -1:
        self.plan = plan
        self.arena = arena
        self.n_tables = n_tables
        self.table_size = plan.n_slots + 2
        self.keys = <Sizes*>arena.take(n_tables, sizeof(Sizes))
        self.tables = <double**>arena.take(n_tables, sizeof(double*))
        memset(self.keys, 0, n_tables * sizeof(Sizes))
        memset(self.tables, 0, n_tables * sizeof(double*))
        return 0

    cdef int load(self, Sizes sizes, double y_norm) except -1 nogil:
        cdef Int i = 0
        if self.n_tables > 1:
            i = (<Int>fmod(sizes.n, 1e9) + 61 * sizes.n_candidates) % self.n_tables
        if not self.tables[i]:
            self.tables[i] = <double*>self.arena.take(self.table_size, sizeof(double))
        if memcmp(&self.keys[i], &sizes, sizeof(Sizes)):
            self.plan.fetch_penalties(self.tables[i], sizes)
            self.keys[i] = sizes
        self.penalty = self.tables[i]
        self.n = sizes.n
        self.unit = y_norm * y_norm
        self.penalty_unit = 1
        return 0

    cdef inline double value(self, Score score) noexcept nogil:
        cdef double penalty = self.penalty[score.k] * self.penalty_unit
        if self.plan.log_form:
            return self.n * log(score.rss * self.unit / self.n) + penalty
        return score.rss * self.unit + penalty

    cdef inline int compare(self, Score a, Score b) noexcept nogil:
        """Negative if a is better, positive if b is; of two that tie, the smaller is better."""
        cdef double gap = a.rss - b.rss, band = TIE * max(a.rss, b.rss)
        if a.k == b.k:
            band += a.slack + b.slack
        else:
            if self.plan.log_form:
                gap = self.n * log(a.rss / b.rss)
                band = self.n * TIE
            else:
                gap *= self.unit
                band *= self.unit
            gap += (self.penalty[a.k] - self.penalty[b.k]) * self.penalty_unit  # NaN: a tie
        if gap > band:
            return 1
        if gap < -band:
            return -1
        if a.k != b.k:
            return 1 if a.k > b.k else -1
        return (a.size > b.size) - (a.size < b.size)

    cdef inline bint tie_by_slack(self, Score a, Score b) noexcept nogil:
        return a.k == b.k and TIE * a.rss < fabs(a.rss - b.rss) <= TIE * a.rss + a.slack + b.slack

    cdef inline bint prefers(self, Score a, Score b) noexcept nogil:
        cdef double saved = (self.penalty[b.k] - self.penalty[a.k]) * self.penalty_unit
        if self.plan.log_form and a.k < b.k and self.n * (a.rss - b.rss) < saved * b.rss:
            return True  # log(x) <= x - 1 settles most drops
        return self.compare(a, b) < 0
