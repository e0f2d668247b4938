# The columns that one problem offers a search, cut from its factor.

cdef enum Status:
    SLOT_UNUSED, SLOT_FITTED, SLOT_CONSTANT, SLOT_ALIASED, SLOT_BASELINE, SLOT_ABSENT


cdef int refuse_units(double norm) except -1 with gil:
    raise ValueError(
        f"y, weighted, has norm {norm:.3g}: its sum of squares is out of the range of double "
        "precision; rescale y or the weights"
    )


@cython.final
cdef class Design:
    """Q'[X, y] for some orthogonal Q, with any intercept projected out and columns of norm 1.

    Constant columns, baselines and absent levels are left out. Term t has the columns
    first[t] to first[t + 1] - 1, and y is column `p`.
    """

    cdef Plan plan
    cdef Matrix r
    cdef Int p, depth
    cdef bint triangular
    cdef bint is_plain  # term t is column t
    cdef Int n_columns  # as the user counts them: constant ones and the intercept too
    cdef Int n_kept_columns
    cdef Int* first
    cdef Int* slot  # of each column
    cdef uint8_t* status  # of each slot
    cdef double n, log_weights, root_weight
    cdef double* norm  # in the user's units
    cdef double* scale  # 1 / norm
    cdef double* mean  # in the user's units
    cdef double* noise  # a residual up to this is zero to rounding
    cdef double* blur  # how far rounding may really have moved the column
    cdef double y_square  # 1, or 0 if nothing is left of y
    cdef Matrix own, block, small  # the last two are scratch for `excerpt`
    cdef Int* picked  # scratch for listing columns
    cdef double* scratch

    cdef int setup(self, Plan plan, Int depth, Arena arena) except -1:
        """Prepare for factors of this many rows."""
        cdef Int width = plan.n_slots + 1, widest = min(width, depth + LINE + 1)
        self.plan = plan
        if plan.directions:  # a term's directions are factored together, however many
            widest = max(widest, plan.widest_term + 1)
        if depth > width:
            arena.matrix(&self.own, width, width)
        arena.matrix(&self.small, widest, widest)
        arena.matrix(&self.block, min(depth, block_rows(self.small.stride)), widest)
        self.first = arena.integers(plan.n_terms + 1)
        self.slot = arena.integers(width)
        self.picked = arena.integers(width)
        self.status = arena.flags(width)
        self.norm = arena.doubles(width)
        self.scale = arena.doubles(width)
        self.mean = arena.doubles(width)
        self.noise = arena.doubles(width)
        self.blur = arena.doubles(width)
        self.scratch = <double*>arena.take(padded(width + 1) * (PROBES + 1), sizeof(double))
        return 0

    cdef int load(self, Factor factor) except -1 nogil:
        """Take a factor's columns. A flat factor is overwritten: it becomes the working copy."""
        self.n = factor.n
        self.log_weights = factor.log_weights
        self.root_weight = factor.r.data[0]
        self.choose_columns(factor)
        if factor.is_flat():
            self.compact(factor)
        else:
            self.cut(factor)
        return 0

    cdef int choose_columns(self, Factor factor) except -1 nogil:
        cdef double* centred = self.scratch + 1
        cdef double* whole = self.scratch + 1 + padded(factor.width)
        cdef Matrix below = corner(factor.r, 1, 0)
        cdef Int term, i, slot, category = -1, count
        cdef double head
        column_products(centred - 1, whole - 1, below, below, factor.depth - 1, factor.width)
        for slot in range(factor.n_slots + 1):
            if squares_safely(centred[slot]):
                centred[slot] = sqrt(centred[slot])
            else:
                centred[slot] = column_norm(below, factor.depth - 1, slot + 1)
            head = factor.uncentred_head(slot + 1)
            whole[slot] = hypotenuse(head, centred[slot])
            self.status[slot] = SLOT_UNUSED
            if slot < factor.n_slots and self.plan.category_of_slot[slot] >= 0:
                if whole[slot] == 0:
                    self.status[slot] = SLOT_ABSENT
                elif self.plan.intercept and self.plan.category_of_slot[slot] != category:
                    self.status[slot] = SLOT_BASELINE
                    category = self.plan.category_of_slot[slot]
        if not self.plan.intercept:
            centred = whole
        self.p = self.n_kept_columns = 0
        self.n_columns = self.plan.intercept
        self.is_plain = True
        for term in range(self.plan.n_terms):
            self.first[term] = self.p
            count = 0
            for i in range(self.plan.term_start[term], self.plan.term_start[term + 1]):
                slot = self.plan.slots[i]
                if self.status[slot] == SLOT_UNUSED:
                    count += 1
                    if centred[slot] > max(factor.rounding[slot + 1] * whole[slot], 1e-300):
                        self.describe(factor, slot, centred[slot], whole[slot])
                        self.p += 1
                    else:
                        self.status[slot] = SLOT_CONSTANT
            self.is_plain &= self.p == term + 1
            self.n_columns += count
            self.n_kept_columns += count * self.plan.kept[term]
        self.first[self.plan.n_terms] = self.p
        slot = factor.n_slots
        if whole[slot] and not 1e-140 < whole[slot] < 1e150:
            refuse_units(whole[slot])
        self.y_square = centred[slot] > 1e-20 * whole[slot]
        self.describe(
            factor, slot, centred[slot] if self.y_square else whole[slot] or 1.0, whole[slot]
        )
        self.noise[self.p] = max(self.noise[self.p], 2e-154 * self.scale[self.p])
        return 0

    cdef inline void describe(
        self, Factor factor, Int slot, double norm, double whole
    ) noexcept nogil:
        cdef double tolerance = factor.rounding[slot + 1], ratio
        # The tolerance of doubles allows for sums; each entry is off by far less.
        cdef double unit = max(drift(factor, slot + 1, whole) - DOUBLE_TOLERANCE, 0) + 4e-16
        self.slot[self.p] = slot
        self.norm[self.p] = norm
        self.scale[self.p] = 1 / norm
        self.mean[self.p] = factor.mean(slot + 1)
        ratio = whole * self.scale[self.p]
        self.noise[self.p] = tolerance * ratio
        # Independent errors lie nearly at right angles to any one residual.
        self.blur[self.p] = unit * ratio * min(1, 8 / sqrt(self.n)) + 1e-15

    cdef inline Columns all_columns(self) noexcept nogil:
        return columns_of(self.slot, self.scale, self.p + 1)

    cdef void cut(self, Factor factor) noexcept nogil:
        cdef Int j
        self.r = self.own
        self.depth = self.p + 1
        self.triangular = True
        factor_columns(
            self.r, corner(factor.r, 1, 1), factor.depth - 1, True, self.all_columns(), self.block
        )
        if not self.plan.intercept:
            fill_zero(self.scratch, padded(self.p + 1))
            for j in range(self.p + 1):
                self.scratch[j] = factor.uncentred_head(self.slot[j] + 1) * self.scale[j]
            rotate_in(self.r, self.scratch, self.p + 1)

    cdef void compact(self, Factor factor) noexcept nogil:
        cdef Int i, j
        self.r = corner(factor.r, self.plan.intercept, 0)
        self.depth = factor.depth - self.plan.intercept
        self.triangular = False
        if not self.plan.intercept:
            for j in range(1, factor.width):
                factor.r.data[j] = factor.uncentred_head(j)
        fill_zero(self.scratch, padded(self.p + 1))
        for i in range(self.depth):
            gather(self.scratch, at(self.r, i, 1), self.all_columns(), 0)
            copy(at(self.r, i, 0), self.scratch, padded(self.p + 1))

    cdef inline void excerpt(self, Int top, Int count) noexcept nogil:
        """small = the factor of the `picked` columns and y, from row `top` down"""
        self.picked[count] = self.p
        factor_columns(
            self.small, corner(self.r, top, 0), self.depth - top, self.triangular and not top,
            columns_of(self.picked, NULL, count + 1), self.block,
        )

    cdef bint is_well_conditioned(self) noexcept nogil:
        """Whether X'X is accurate enough, and every subset far from aliased or exact."""
        cdef double reach = 0
        cdef Int j
        if not self.triangular:
            return False
        estimate_variances(self.scratch, self.r, self.p + 1, self.scratch + padded(self.p + 1))
        for j in range(self.p + 1):
            if not self.scratch[j] < SAFE_INFLATION:
                return False
            reach += self.noise[j] * self.noise[j] * self.scratch[j]
        return reach * (self.p + 1) < 1e-3

    cdef bint surely_has_rank(self, Int rank) noexcept nogil:
        """A quick look at the first columns, which may fail to see a rank that is there."""
        cdef Int j, found = 0, count = min(self.p, self.depth + LINE)
        for j in range(count):
            self.picked[j] = j
        self.excerpt(0, count)
        for j in range(count):
            found += fabs(at(self.small, j, j)[0]) > 1e-6 + 1e3 * self.noise[j]
        return found >= rank
