# The searches that judge each term once, against the full or the empty model.

cdef int refuse_infinite(double n, Int k) except -1 with gil:
    raise ValueError(
        f"the criterion is infinite for the full model ({k} coefficients, n = {n:.0f}), so "
        "method='comparative' has nothing to compare with; use 'descending' or another criterion"
    )


cdef inline bint is_candidate(Search search, Int term) noexcept nogil:
    return not (search.plan.kept[term] or search.barred[term])


cdef int comparative(Search search) except -1 nogil:
    cdef Int term
    search.fill()
    cdef Score full = search.model.score()
    if isinf(search.criterion.value(full)):
        refuse_infinite(search.criterion.n, full.k)
    search.choose_model()
    search.n_evaluated = 1
    for term in range(search.plan.n_terms):
        if is_candidate(search, term):
            search.chosen[term] = search.criterion.prefers(full, search.model.trial(term))
            search.n_evaluated += 1
    return 0


cdef int reversed_search(Search search) except -1 nogil:
    cdef Int term
    for term in range(search.plan.n_terms):
        if is_candidate(search, term):
            search.scores[term] = search.model.trial(term)
    return choose_better_than_empty(search)


cdef int adapted_reversed(Search search) except -1 nogil:
    """With the sample's directions, a term gains on the empty model what it costs the full."""
    cdef Score full, without
    cdef Fit fit
    cdef Int term
    search.fill()
    full = search.model.score()
    for term in range(search.plan.n_terms):
        if is_candidate(search, term) and not search.plan.directions:
            without = search.model.trial(term)
            fit.rss = search.empty.rss - (without.rss - full.rss)
            fit.rank = search.empty.k - search.plan.intercept + full.k - without.k
            search.scores[term] = score_alone(search, fit)
    if not search.model.swept:
        search.model.become(search.plan.kept)
    for term in range(search.plan.n_terms):
        if is_candidate(search, term) and search.plan.directions:
            fit = fit_directions(search.model.design, term, search.model.tableau.rank)
            search.scores[term] = score_alone(search, fit)
    return choose_better_than_empty(search)


cdef inline Score score_alone(Search search, Fit fit) noexcept nogil:
    cdef double floor = search.model.design.noise[search.model.design.p]
    fit.exact = search.empty.exact or fit.rss <= floor * floor
    fit.blur = 0
    return search.model.score_of(fit, search.empty.size + 1)


cdef Fit fit_directions(Design design, Int term, Int n_kept) noexcept nogil:
    """Fit y on a term's columns of X inv(M), below the rows that hold the kept columns."""
    cdef Int first = design.first[term], count = design.first[term + 1] - first
    cdef Int i, j, column, top, rows, capacity = block_rows(design.block.stride)
    cdef double* direction = design.scratch
    cdef double largest
    cdef Fit fit
    for i in range(padded(count + 1)):
        fill_zero(at(design.small, i, 0), padded(count + 1))
    fill_zero(direction, padded(design.p + 1))
    for top from n_kept <= top < design.depth by capacity:
        rows = min(capacity, design.depth - top)
        for i in range(rows):
            fill_zero(at(design.block, i, 0), padded(count + 1))
            at(design.block, i, count)[0] = at(design.r, top + i, design.p)[0]
        for j in range(count):
            largest = 0
            for column in range(design.p):
                direction[column] = design.norm[column] * design.plan.directions[
                    design.slot[column] * design.plan.n_slots + design.slot[first + j]
                ]
                largest = max(largest, fabs(direction[column]))
            scale(direction, 1 / largest if largest else 0, direction, design.p)
            for i in range(rows):
                at(design.block, i, j)[0] = dot(at(design.r, top + i, 0), direction, design.p)
        absorb(design.small, design.block, rows, count + 1)
    fit.rss = at(design.small, count, count)[0] ** 2
    fit.rank = n_kept + count
    return fit


cdef int choose_better_than_empty(Search search) except -1 nogil:
    """Choose the terms whose `scores` beat the empty model; under a cap, the best that fit."""
    cdef uint8_t* wanted = search.locked
    cdef Int term
    search.n_evaluated = 1
    for term in range(search.plan.n_terms):
        search.n_evaluated += is_candidate(search, term)
        wanted[term] = (
            is_candidate(search, term)
            and search.empty.k < search.scores[term].k <= search.most
            and search.criterion.prefers(search.scores[term], search.empty)
        )
    if search.model.swept and not search.has_cap:  # no term can be aliased with others
        for term in range(search.plan.n_terms):
            search.chosen[term] = wanted[term] or search.plan.kept[term]
        return 0
    term = next_wanted(search, wanted, 0)
    while term >= 0:
        wanted[term] = False
        if search.admit(term) and search.model.k > search.cap:
            search.model.move(term)
            search.cut_short = True
            break
        term = next_wanted(search, wanted, 0 if search.has_cap else term)
    search.choose_model()
    return 0


cdef Int next_wanted(Search search, const uint8_t* wanted, Int start) noexcept nogil:
    cdef Int term, best = -1
    for term in range(start, search.plan.n_terms):
        if wanted[term]:
            if not search.has_cap:
                return term
            if best < 0 or search.criterion.prefers(search.scores[term], search.scores[best]):
                best = term
    return best
