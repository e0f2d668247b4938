# Choosing the lags of one series, and the record of that choice.

# The arrays of `Profile` follow, each as wide as the batch's highest order.
cdef struct LagRecord:
    double mean, intercept, sigma2, ic, gap
    int64_t n, n_compared, k, order, max_order
    uint8_t method, wide, exact_fit, capped

cdef struct Profile:
    double* coef
    double* stderr
    double* recent  # the end of the series, the newest first
    double* pacf
    double* ic_by_order
    uint8_t* selected


@lru_cache(maxsize=64)
def lag_record_dtype(Int width):
    return np.dtype(
        [(name, "f8") for name in ("mean", "intercept", "sigma2", "ic", "gap")]
        + [(name, "i8") for name in ("n", "n_compared", "k", "order", "max_order")]
        + [("method", "u1"), ("wide", "?"), ("exact_fit", "?"), ("capped", "?")]
        + [(name, "f8", (width,)) for name in ("coef", "stderr", "recent", "pacf")]
        + [("ic_by_order", "f8", (width + 1,)), ("selected", "?", (width,))],
        align=True,
    )


cdef Profile blank_profile(LagRecord* record, Int width) noexcept nogil:
    cdef Profile profile
    cdef Int j
    profile.coef = <double*>(record + 1)
    profile.stderr = profile.coef + width
    profile.recent = profile.stderr + width
    profile.pacf = profile.recent + width
    profile.ic_by_order = profile.pacf + width
    profile.selected = <uint8_t*>(profile.ic_by_order + width + 1)
    for j in range(width):
        profile.coef[j] = profile.recent[j] = profile.selected[j] = 0
        profile.stderr[j] = profile.pacf[j] = profile.ic_by_order[j + 1] = NAN
    return profile


cdef double partial_correlation(Model model, Int term) noexcept nogil:
    """Of y with the column of a term that the model lacks, given the model."""
    cdef Int j = model.design.first[term], y = model.design.p
    if model.swept:
        return model.sweep.border[j] / sqrt(model.sweep.diagonal[j] * model.sweep.rss())
    model.tableau.measure_outside()
    return model.tableau.with_y[j] / sqrt(model.tableau.square[j] * model.tableau.square[y])


@cython.final
cdef class LagSearch:
    """Chooses among the lags 1 to K of a series."""

    cdef Plan plan
    cdef Series series
    cdef Arena arena
    cdef Int max_order, n_tables
    cdef bint any_prefix  # the search is among all the orders, and nothing else
    cdef Criterion criterion
    cdef double* covariance
    cdef double* variance
    cdef double* scratch
    # These take O(K**2) memory, so they wait until a series needs them.
    cdef Lags lags
    cdef Search search
    cdef Record* fit

    cdef int setup(self, Plan plan, Series series, Int n_tables, Arena arena) except -1:
        self.plan = plan
        self.series = series
        self.arena = arena
        self.max_order = plan.n_slots
        self.n_tables = n_tables
        self.any_prefix = (
            plan.method == NESTED and not plan.has_max_size and not any(plan.kept[:plan.n_terms])
        )
        self.criterion = Criterion.__new__(Criterion)
        self.criterion.setup(plan, n_tables, arena)
        self.covariance = arena.doubles(self.max_order + 1)
        self.variance = arena.doubles(self.max_order + 1)
        self.scratch = arena.doubles(self.max_order + 1)
        return 0

    cdef int prepare_search(self) except -1 with gil:
        self.fit = <Record*>self.arena.take(1, self.plan.dtype.itemsize)
        self.search = new_search(self.plan, self.max_order + 2, self.n_tables)
        cdef Lags lags = Lags.__new__(Lags)
        lags.setup(self.series, self.max_order, self.arena)
        self.lags = lags
        return 0

    cdef int yule_walker(self, LagRecord* record, Profile profile, double seconds) except -1 nogil:
        cdef Int j
        if not self.by_recursion(record, profile):
            if self.lags is None:
                self.prepare_search()
            self.lags.reduce_padded()
            self.choose(record, profile, seconds)
            self.take_fit(record, profile)
        record.intercept = self.series.mean
        for j in range(self.max_order):
            record.intercept -= profile.coef[j] * self.series.mean
        return 0

    cdef int ols(self, LagRecord* record, Profile profile, double seconds) except -1 nogil:
        if self.lags is None:
            self.prepare_search()
        self.lags.reduce_common()
        self.choose(record, profile, seconds)
        if self.lags.widen(profile.selected):
            self.search.load(self.lags.factor)
            memcpy(self.search.chosen, profile.selected, self.max_order)
            report(self.search, self.fit)
        self.take_fit(record, profile)
        return 0

    cdef int by_recursion(self, LagRecord* record, Profile profile) except -1 nogil:
        """Choose the order by Levinson-Durbin; false if the problem needs a search."""
        cdef Int k, most = self.max_order, n = self.series.n
        cdef double noise = max(self.series.tolerance * self.series.norm, 1e-149)
        cdef bint constant = self.series.is_constant()
        cdef Sizes sizes = Sizes(n=n, wide=most > n / 2.0, n_candidates=most, n_kept=0, most=most)
        if constant:
            for k in range(most + 1):
                self.variance[k] = 1
            fill_zero(profile.pacf, most)
        elif not self.any_prefix or (sizes.wide and self.plan.auto_criterion):
            return False
        else:
            self.series.lagged_products(self.covariance, most, 0)
            if not levinson(
                profile.pacf, self.variance, self.scratch, self.covariance, most,
                noise / self.series.spread,
            ):
                return False
        self.criterion.load(sizes, noise if constant else self.series.spread)
        if self.plan.per_variance:
            self.criterion.penalty_unit = self.variance[most] * self.criterion.unit / (n - most)
        cdef Score best = self.score_of_order(0)
        for k in range(most + 1):
            profile.ic_by_order[k] = self.criterion.value(self.score_of_order(k))
            if not constant and self.criterion.prefers(self.score_of_order(k), best):
                best = self.score_of_order(k)
        for k in range(best.k):
            raise_order(profile.coef, k, profile.pacf[k])
            profile.selected[k] = True
        toeplitz_errors(profile.stderr, profile.coef, best.k, n)
        record.n_compared = n
        record.k = best.k
        record.ic = profile.ic_by_order[best.k]
        record.sigma2 = best.rss * self.criterion.unit / n
        record.method = DESCENDING if self.plan.method == AUTO else self.plan.method
        record.wide = sizes.wide
        record.gap = 0 if self.plan.method == GLOBAL else NAN
        record.exact_fit = constant
        return True

    cdef inline Score score_of_order(self, Int order) noexcept nogil:
        return Score(rss=self.variance[order], slack=0, k=order, size=order, exact=False)

    cdef int choose(self, LagRecord* record, Profile profile, double seconds) except -1 nogil:
        """Walk through the orders for the profile, then run the search."""
        cdef Int j
        self.search.load(self.lags.factor)
        self.search.model.clear()
        cdef Score score = self.search.model.score()
        profile.ic_by_order[0] = self.search.criterion.value(score)
        for j in range(self.max_order):
            profile.pacf[j] = 0
            if not score.exact and self.search.model.trial(j).k > score.k:
                profile.pacf[j] = partial_correlation(self.search.model, j)
            self.search.model.move(j)
            score = self.search.model.score()
            profile.ic_by_order[j + 1] = self.search.criterion.value(score)
        self.search.time_limit = seconds
        run(self.search, self.lags.factor, self.fit)
        for j in range(self.max_order):  # a kept lag may be constant or aliased
            profile.selected[j] = not isnan((<double*>(self.fit + 1))[self.max_order + j])
        record.gap = self.fit.gap
        record.n_compared = <int64_t>self.fit.n
        record.ic = self.fit.ic
        record.method = self.fit.method
        record.wide = self.fit.wide
        record.capped = self.fit.capped
        return 0

    cdef void take_fit(self, LagRecord* record, Profile profile) noexcept nogil:
        cdef const double* coef = <double*>(self.fit + 1)
        copy(profile.coef, coef, self.max_order)
        copy(profile.stderr, coef + self.max_order, self.max_order)
        record.k = self.fit.k
        record.intercept = self.fit.intercept
        record.sigma2 = self.fit.rss / self.fit.n
        record.exact_fit = self.fit.exact_fit
