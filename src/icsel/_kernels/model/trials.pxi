# The fit that a move of the tableau would lead to. A trial works from what is known of the
# model while that settles every question of rank and exactness; else it moves and returns.

cdef Fit try_dropping(Tableau tableau, Int first, Int count) noexcept nogil:
    cdef Int j, i, found = 0
    cdef double cost, reach = 0, margin
    tableau.measure_inside()
    if not tableau.knows_stand_ins:
        tableau.find_stand_ins()
    cdef Fit fit = tableau.fit
    for j in range(first, first + count):
        i = tableau.position[j]
        if i >= 0:
            # The term's own dormant columns leave with it.
            if tableau.first_stand_in[i] < first or tableau.last_stand_in[i] >= first + count:
                return drop_and_return(tableau, first, count)
            tableau.design.picked[found] = i
            reach += tableau.design.blur[j] * sqrt(tableau.variance[i])
            found += 1
    if not found:
        return fit
    cost = cost_of_dropping(tableau, found)
    fit.rank -= found
    fit.rss += cost
    fit.blur = sqrt(cost) * reach
    margin = sqrt(fit.rss) - tableau.threshold
    if fabs(margin) <= sqrt(cost) * tableau.reach:
        return drop_and_return(tableau, first, count)
    fit.exact = margin <= 0
    return fit


cdef double cost_of_dropping(Tableau tableau, Int count) noexcept nogil:
    """The square of y's part along the directions that only the `picked` positions have."""
    cdef Int i = tableau.design.picked[0]
    cdef double cost = 0
    if count == 1:
        return tableau.coef[i] * tableau.coef[i] / tableau.variance[i]
    tableau.design.picked[count] = tableau.rank
    for i in range(tableau.rank):
        at(tableau.inverse, i, tableau.rank)[0] = tableau.entry(i, tableau.p)
    factor_columns(
        tableau.design.small, tableau.inverse, tableau.rank, False,
        columns_of(tableau.design.picked, NULL, count + 1), tableau.design.block,
    )
    for i in range(tableau.rank):
        at(tableau.inverse, i, tableau.rank)[0] = 0
    for i in range(count):
        cost += at(tableau.design.small, i, count)[0] ** 2
    return cost


cdef Fit drop_and_return(Tableau tableau, Int first, Int count) noexcept nogil:
    cdef Int j, staying = tableau.rank, n_dormant = tableau.n_dormant
    for j in range(first, first + count):
        tableau.saved[j] = tableau.position[j]
        staying -= tableau.position[j] >= 0
    tableau.drop(first, count)
    tableau.measure_inside()
    cdef Fit fit = tableau.fit
    while tableau.rank > staying:
        tableau.rank -= 1
        tableau.position[tableau.basis[tableau.rank]] = DORMANT
    tableau.knows_inside = tableau.knows_outside = False
    for j in range(first, first + count):
        if tableau.saved[j] >= 0:
            tableau.enter(j)
        else:
            tableau.position[j] = DORMANT
    tableau.n_dormant = n_dormant
    return fit


cdef inline Fit try_adding_column(Tableau tableau, Int j) noexcept nogil:
    tableau.measure_inside()
    tableau.measure_outside()
    cdef Fit fit = tableau.fit
    cdef double norm = sqrt(tableau.square[j]), noise = tableau.design.noise[j] + tableau.reach
    if norm <= tableau.design.noise[j]:
        return fit
    cdef double coef = tableau.with_y[j] / tableau.square[j]
    cdef double threshold = tableau.threshold + fabs(coef) * noise
    fit.rss -= coef * tableau.with_y[j]
    if norm <= 2 * noise or fit.rss <= max(1e-3 * tableau.fit.rss, threshold * threshold):
        return try_adding_closely(tableau, j, coef, norm)
    fit.rank += 1
    fit.blur = 2 * fabs(coef) * tableau.design.blur[j]
    fit.exact = False
    return fit


cdef Fit try_adding_closely(Tableau tableau, Int j, double coef, double norm) noexcept nogil:
    """For a column that is nearly aliased, or that leaves little of y."""
    cdef Fit fit = tableau.fit
    cdef double threshold = tableau.design.noise[tableau.p] + fabs(coef) * tableau.design.noise[j]
    cdef double size
    cdef Int i
    if norm <= tableau.noise_of(j):
        return fit
    fit.rank += 1
    fit.rss = 0
    fit.blur = tableau.design.blur[tableau.p] + fabs(coef) * tableau.design.blur[j]
    for i in range(tableau.rank, tableau.design.depth):
        fit.rss += (tableau.entry(i, tableau.p) - coef * tableau.entry(i, j)) ** 2
    for i in range(tableau.rank):
        size = fabs(tableau.coef[i] - coef * tableau.loading[i])
        threshold += size * tableau.design.noise[tableau.basis[i]]
        fit.blur += size * tableau.design.blur[tableau.basis[i]]
    fit.exact = sqrt(fit.rss) <= threshold
    return fit


cdef Fit try_adding_columns(Tableau tableau, Int first, Int count) noexcept nogil:
    cdef double reach, blur = 0, pivot, gain = 0
    cdef Int i, found = count
    tableau.measure_inside()
    cdef Fit fit = tableau.fit
    if not count:
        return fit
    if count >= tableau.design.depth - tableau.rank:
        return add_and_return(tableau, first, count)
    for i in range(count):
        tableau.design.picked[i] = first + i
    tableau.design.excerpt(tableau.rank, count)
    fit.rss = at(tableau.design.small, count, count)[0] ** 2
    i = count - 1
    if fabs(at(tableau.design.small, i, i)[0]) <= tableau.design.noise[first + i]:
        found -= 1  # as in a full set of dummies, where the model spans the constant
        fit.rss += at(tableau.design.small, i, count)[0] ** 2
    reach = tableau.reach
    for i in range(found):
        pivot = fabs(at(tableau.design.small, i, i)[0])
        if pivot < 1e-3:
            return add_and_return(tableau, first, count)
        reach += (tableau.design.noise[first + i] + tableau.reach) / pivot
        blur += tableau.design.blur[first + i] / pivot
        gain += at(tableau.design.small, i, count)[0] ** 2
    if sqrt(fit.rss) <= tableau.threshold + 100 * sqrt(gain) * reach or reach > 1e-2:
        return add_and_return(tableau, first, count)
    fit.rank += found
    fit.blur = 2 * sqrt(gain) * blur
    fit.exact = False
    return fit


cdef Fit add_and_return(Tableau tableau, Int first, Int count) noexcept nogil:
    """Only the vectors that hold the term and y are rotated, and then they are put back."""
    cdef Int i, j, rank = tableau.rank, depth = tableau.design.depth
    cdef Int left = aligned(first), y = aligned(tableau.p)
    cdef Int width = min(aligned(first + count + LANES - 1), y) - left
    cdef Rotation turn
    for i in range(rank, depth):
        copy(at(tableau.spare, i, 0), at(tableau.r, i, left), width)
        copy(at(tableau.spare, i, width), at(tableau.r, i, y), LANES)
    for j in range(first, first + count):
        if tableau.adds_rank(j):
            for i in reversed(range(tableau.rank, depth - 1)):
                if tableau.entry(i + 1, j) != 0:
                    turn = rotation_onto(tableau.entry(i, j), tableau.entry(i + 1, j))
                    rotate(at(tableau.r, i, left), at(tableau.r, i + 1, left), width, turn)
                    rotate(at(tableau.r, i, y), at(tableau.r, i + 1, y), LANES, turn)
            tableau.work += depth * (width + 64)
            tableau.extend_basis(j)
    tableau.measure_inside()
    for j in range(first, first + count):
        tableau.position[j] = OUTSIDE
    for i in range(rank, depth):
        copy(at(tableau.r, i, left), at(tableau.spare, i, 0), width)
        copy(at(tableau.r, i, y), at(tableau.spare, i, width), LANES)
    tableau.rank = rank
    tableau.knows_inside = False
    return tableau.fit
