# What every search shares: the problem's limits, the moves that they allow, and the path.

cdef struct Step:
    int64_t term
    double rss, ic
    uint8_t added

STEP_DTYPE = np.dtype([("term", "i8"), ("rss", "f8"), ("ic", "f8"), ("added", "?")], align=True)

cdef enum Moves:
    ADDS = 1
    DROPS = 2

cdef struct Move:
    Int term  # -1 if there is none
    Score score


cdef inline int grow_steps(
    Step** steps, Int* capacity, Int count, Int more, Arena arena
) except -1 nogil:
    """Let a list of `count` steps take `more`."""
    cdef Step* larger
    cdef Int size = 2 * (count + more) + 30
    if count + more > capacity[0]:
        larger = <Step*>memset(arena.take(size, sizeof(Step)), 0, size * sizeof(Step))
        if count:
            memcpy(larger, steps[0], count * sizeof(Step))
        steps[0], capacity[0] = larger, size
    return 0


cdef cnp.ndarray array_of_steps(const Step* steps, Int count):
    array = new_array(STEP_DTYPE, count)
    if count:
        memcpy(cnp.PyArray_DATA(array), steps, count * sizeof(Step))
    return array


cdef int refuse_rows(double n, Int k) except -1 with gil:
    if n == 0:
        raise ValueError("there are no rows to fit: none is complete with a weight above zero")
    raise ValueError(
        f"too few rows: n = {n:.0f}, and the model that the search starts from already has "
        f"{k} coefficient{'s' * (k != 1)}; it needs more rows than coefficients"
    )


cdef int refuse_variance(double n, Int columns) except -1 with gil:
    raise ValueError(
        f"the criterion estimates sigma2 from the full model, whose {columns} columns leave "
        f"no residual in n = {n:.0f} rows; give sigma2, or leave criterion='auto'"
    )


cdef int refuse_full_model(Plan plan, double n, Int columns, bint saturated) except -1 with gil:
    who = "start='full'" if plan.start_full else f"method={METHODS[plan.method]!r}"
    if not saturated:
        raise ValueError(
            f"{who} starts from the full model, and with {columns} columns for n = {n:.0f} rows "
            "(more than n/2) that fits noise, so criterion='auto' has no safe choice; leave "
            "method='auto', or name a criterion"
        )
    raise ValueError(
        f"{who} needs the full model, whose {columns} columns leave no residual in n = {n:.0f} "
        "rows; leave method='auto' and criterion='auto', or use 'forward' or 'stepwise'"
    )


@cython.final
cdef class Search:
    """The state of a search; each thread has its own, and may use it for many problems."""

    cdef Plan plan
    cdef Model model
    cdef Criterion criterion
    cdef Arena arena
    cdef Method method  # with "auto" resolved, once it is known
    cdef bint wide, saturated, has_cap, met_cap
    cdef bint cut_short  # the cap shut out a term that the search wanted
    cdef Int most  # coefficients that leave a residual
    cdef Int cap  # coefficients allowed
    cdef Score empty
    cdef Score start  # of the path, if it has steps
    cdef Score beyond  # the best model met above the cap, if `met_cap`
    cdef uint8_t* chosen  # the answer
    cdef uint8_t* barred  # set aside for adding no rank
    cdef uint8_t* locked
    cdef Score* scores  # scratch, for each term
    cdef Step* steps
    cdef Int n_steps, step_capacity, n_evaluated
    cdef double gap
    cdef double time_limit  # seconds for each global search that `run` makes
    cdef Tree* tree  # of the global search, once there has been one

    cdef int load(self, Factor factor) except -1 nogil:
        """Take a problem, and leave the model empty: just the intercept and the kept terms."""
        cdef Sizes sizes
        if factor.n == 0:
            refuse_rows(0, 0)
        self.model.load(factor, not self.plan.directions)
        self.model.add_all(self.plan.kept)
        self.empty = self.model.score()
        self.n_steps = self.n_evaluated = 0
        self.met_cap = self.cut_short = False
        self.gap = NAN
        self.method = self.plan.method
        memset(self.barred, 0, self.plan.n_terms)
        self.set_limits()
        sizes.n = factor.n
        sizes.wide = self.wide
        sizes.n_candidates = (
            self.model.design.n_columns - self.model.design.n_kept_columns - self.plan.intercept
        )
        sizes.n_kept = self.empty.k
        sizes.most = self.most
        self.criterion.load(sizes, self.model.design.norm[self.model.design.p])
        if self.plan.per_variance:
            self.fill()
            self.criterion.penalty_unit = (
                self.model.score().rss * self.criterion.unit / (factor.n - self.model.k)
            )
            self.restart()
        return 0

    cdef int set_limits(self) except -1 nogil:
        cdef double n = self.model.design.n, cap = n / 3
        cdef Int columns = self.model.design.n_columns
        cdef bint from_full = self.plan.start_full or self.method in (
            DESCENDING, COMPARATIVE, ADAPTED_REVERSED
        )
        if self.empty.k >= n:
            refuse_rows(n, self.empty.k)
        self.most = <Int>min(self.model.design.p + self.plan.intercept, ceil(n) - 1)
        self.wide = columns > n / 2
        self.saturated = self.is_saturated()
        if self.saturated and from_full:
            refuse_full_model(self.plan, n, columns, True)
        if self.saturated and self.plan.per_variance:
            refuse_variance(n, columns)
        if self.wide and from_full and self.plan.auto_criterion:
            refuse_full_model(self.plan, n, columns, False)
        self.has_cap = not self.plan.has_max_size and (
            self.saturated or self.wide and (self.plan.auto_criterion or self.method == AUTO)
        )
        if columns >= n:
            cap = min(cap, n / log(columns))
        self.cap = <Int>min(self.most, self.empty.k + cap) if self.has_cap else self.most
        return 0

    cdef int is_saturated(self) except -1 nogil:
        """Whether the full model has k >= n."""
        cdef Int needed = <Int>min(ceil(self.model.design.n), 1e15) - self.plan.intercept
        if needed > min(self.model.design.p, self.model.design.depth):
            return False
        if self.model.design.surely_has_rank(needed):
            return True
        self.fill()
        cdef bint saturated = self.model.k >= self.model.design.n
        self.restart()
        return saturated

    cdef int restart(self) except -1 nogil:
        memset(self.barred, 0, self.plan.n_terms)
        self.model.clear()
        return self.model.add_all(self.plan.kept)

    cdef int admit(self, Int term) except -1 nogil:
        """Add a term, or bar it if it adds no rank and no other term needs it."""
        cdef Int k = self.model.k
        self.model.move(term)
        if self.model.k == k and not self.plan.is_parent[term]:
            self.model.move(term)
            self.barred[term] = True
        return not self.barred[term]

    cdef int fill(self) except -1 nogil:
        """Go to the full model."""
        cdef Int term
        self.model.leap_to_full()
        for term in range(self.plan.n_terms):
            if not self.model.has[term] and self.model.k < self.model.design.n:
                self.admit(term)
        return 0

    cdef inline bint allows(self, Score score) noexcept nogil:
        """Whether a model is within the limits. Notes the best that the cap alone shuts out."""
        if score.k > self.cap and self.has_cap and score.k <= self.most:
            if not self.met_cap or self.criterion.prefers(score, self.beyond):
                self.beyond = score
            self.met_cap = True
        return score.k <= self.cap and score.size <= self.plan.max_size

    cdef inline bint cap_may_have_decided(self, Score answer) noexcept nogil:
        return self.cut_short or self.met_cap and (
            self.criterion.prefers(self.beyond, answer)
            or self.plan.method == AUTO and answer.k == self.cap
        )

    cdef void lock_terms(self) noexcept nogil:
        """Mark the terms that may not move: kept, needed by another, or lacking a parent."""
        cdef Int i
        memcpy(self.locked, self.plan.kept, self.plan.n_terms)
        for i in range(self.plan.n_links):
            self.locked[self.plan.parent[i]] |= self.model.has[self.plan.child[i]]
            self.locked[self.plan.child[i]] |= not self.model.has[self.plan.parent[i]]

    cdef inline Int obvious_move(self, int moves) noexcept nogil:
        """A shortcut for the usual case: no tie, limit, hierarchy or term of several columns."""
        cdef Int term = -1, size = self.model.size
        if self.model.swept and self.model.design.is_plain and not self.plan.n_links:
            if moves == DROPS or (
                moves == ADDS and self.model.k < self.cap and size < self.plan.max_size
            ):
                term = self.model.sweep.clear_winner(moves == DROPS)
        if term >= 0:
            self.n_evaluated += (
                size - self.empty.size if moves == DROPS else self.plan.n_terms - size
            )
        return term

    cdef Move best_move(self, int moves) noexcept nogil:
        """The best single move allowed. Among ties it is the one that keeps the earlier terms."""
        cdef Move best
        cdef Score score
        cdef Int term
        cdef bint drops
        best.term = self.obvious_move(moves)
        if best.term >= 0:
            best.score = self.model.trial(best.term)
            return best
        self.lock_terms()
        for term in range(self.plan.n_terms):
            drops = self.model.has[term]
            if self.locked[term] or not moves & (DROPS if drops else ADDS):
                continue
            score = self.model.trial(term)
            if not drops and (score.k == self.model.k or not self.allows(score)):
                continue
            self.n_evaluated += 1
            if drops and best.term >= 0 and self.criterion.tie_by_slack(score, best.score):
                score = self.model.close_trial(term)
                best.score = self.model.close_trial(best.term)
            if best.term < 0 or self.criterion.compare(score, best.score) < drops:
                best.term = term
                best.score = score
        return best

    cdef int take(self, Move move) except -1 nogil:
        """Make a move, and note it in the path."""
        cdef Step* step
        if not self.n_steps:
            self.start = self.model.score()
        grow_steps(&self.steps, &self.step_capacity, self.n_steps, 1, self.arena)
        self.model.move(move.term)
        step = &self.steps[self.n_steps]
        step.term = move.term
        step.added = self.model.has[move.term]
        step.rss = move.score.rss * self.criterion.unit
        step.ic = self.criterion.value(move.score)
        self.n_steps += 1
        return 0

    cdef inline void choose_model(self) noexcept nogil:
        memcpy(self.chosen, self.model.has, self.plan.n_terms)

    cdef cnp.ndarray path(self):
        return array_of_steps(self.steps, self.n_steps)


cdef Search new_search(Plan plan, Int depth, Int n_tables):
    """Prepare for factors of `depth` rows, and to remember this many tables of penalties."""
    cdef Search self = Search.__new__(Search)
    self.plan = plan
    self.time_limit = INFINITY
    self.arena = Arena.__new__(Arena)
    self.model = Model.__new__(Model)
    self.model.setup(plan, depth, self.arena)
    self.criterion = Criterion.__new__(Criterion)
    self.criterion.setup(plan, n_tables, self.arena)
    self.chosen = self.arena.flags(plan.n_terms)
    self.barred = self.arena.flags(plan.n_terms)
    self.locked = self.arena.flags(plan.n_terms)
    self.scores = <Score*>self.arena.take(plan.n_terms, sizeof(Score))
    return self
