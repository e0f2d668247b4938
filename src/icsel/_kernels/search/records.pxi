# A result as one row of a structured array: the least-squares fit of the chosen terms.

# Each slot's coefficient, standard error and status follow, then each term's flag.
cdef struct Record:
    double n, rss, tss, ic, log_weights, intercept, intercept_stderr, gap, start_ic
    int64_t k, n_evaluated, n_steps
    uint8_t method, wide, exact_fit, capped


def record_dtype(Int n_slots, Int n_terms):
    numbers = "n rss tss ic log_weights intercept intercept_stderr gap start_ic".split()
    return np.dtype(
        [(name, "f8") for name in numbers]
        + [(name, "i8") for name in ("k", "n_evaluated", "n_steps")]
        + [("method", "u1"), ("wide", "?"), ("exact_fit", "?"), ("capped", "?")]
        + [("coef", "f8", (n_slots,)), ("stderr", "f8", (n_slots,))]
        + [("status", "u1", (n_slots,)), ("selected", "?", (n_terms,))],
        align=True,
    )


cdef int report(Search search, Record* record) except -1 nogil:
    """Fit the `chosen` terms afresh from the factor, and fill in the record."""
    cdef double* coef = <double*>(record + 1)
    cdef uint8_t* status = <uint8_t*>(coef + 2 * search.plan.n_slots)
    cdef Int term, count = pick_columns(search, status)
    cdef Score score
    search.model.design.excerpt(0, count)
    score.rss = at(search.model.design.small, count, count)[0] ** 2
    score.exact = not search.model.swept and search.model.score().exact
    if score.exact:
        score.rss = search.model.score().rss
    score.k = count + search.plan.intercept
    score.slack = score.size = 0
    for term in range(search.plan.n_terms):
        status[search.plan.n_slots + term] = search.chosen[term]
        score.size += search.chosen[term]
    record.n = search.criterion.n
    record.k = score.k
    record.rss = score.rss * search.criterion.unit
    record.tss = search.model.design.y_square * search.criterion.unit
    record.ic = search.criterion.value(score)
    record.log_weights = search.model.design.log_weights
    record.gap = search.gap
    record.start_ic = search.criterion.value(search.start) if search.n_steps else record.ic
    record.n_evaluated = search.n_evaluated
    record.n_steps = search.n_steps
    record.method = search.method
    record.wide = search.wide
    record.exact_fit = score.exact
    record.capped = search.cap_may_have_decided(score)
    solve(search.model.design, count, search.model.tableau.inverse, record)
    if not search.model.swept:  # the solution has overwritten the inverse
        search.model.clear()
    return 0


cdef Int pick_columns(Search search, uint8_t* status) except -1 nogil:
    """List the chosen columns in `picked`, but for those aliased with earlier ones."""
    cdef Int term, j, count = 0
    cdef bint rotated = not search.model.swept
    if rotated:
        search.model.become(search.chosen)
        if search.model.tableau.n_dormant:
            search.model.clear()
            search.model.add_all(search.plan.kept)
            search.model.add_all(search.chosen)
    memcpy(status, search.model.design.status, search.plan.n_slots)
    for term in range(search.plan.n_terms):
        if not (search.chosen[term] or search.barred[term]):
            continue
        for j in range(search.model.design.first[term], search.model.design.first[term + 1]):
            if rotated and search.model.tableau.position[j] < 0:
                status[search.model.design.slot[j]] = SLOT_ALIASED
            else:
                status[search.model.design.slot[j]] = SLOT_FITTED
                search.model.design.picked[count] = j
                count += 1
    return count


cdef void solve(Design design, Int count, Matrix inverse, Record* record) noexcept nogil:
    """Coefficients and standard errors, from the factor of the picked columns in `small`."""
    cdef Int i, j, n_slots = design.plan.n_slots, length = padded(count + 1)
    cdef double* coef = <double*>(record + 1)
    cdef double* stderr = coef + n_slots
    cdef double* b = design.scratch
    cdef double* variance = b + length
    cdef double* mean = variance + length
    cdef double sigma = sqrt(record.rss / (record.n - record.k)), spread = 0
    cdef Matrix r = design.small
    for i in range(count):
        extend_inverse(inverse, corner(r, 0, i), i)
    column_products(variance, b, inverse, inverse, count, count)
    fill_zero(b, length)
    fill_zero(mean, length)
    for j in range(n_slots):
        coef[j] = 0
        stderr[j] = NAN
    record.intercept = design.mean[design.p]
    for i in reversed(range(count)):
        b[i] = (at(r, i, count)[0] - dot(at(r, i, 0), b, count)) / at(r, i, i)[0]
        j = design.picked[i]
        coef[design.slot[j]] = b[i] * design.scale[j] * design.norm[design.p]
        stderr[design.slot[j]] = sqrt(variance[i]) * design.scale[j] * sigma
        mean[i] = design.mean[j] * design.scale[j]
        record.intercept -= coef[design.slot[j]] * design.mean[j]
    for i in range(count):
        spread += (dot(at(inverse, i, 0), mean, count) * design.root_weight) ** 2
    record.intercept_stderr = sqrt(1 + spread) * sigma / design.root_weight
    if not design.plan.intercept:
        record.intercept = 0
        record.intercept_stderr = NAN
