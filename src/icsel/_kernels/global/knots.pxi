# The bound on terms that are exactly dependent, for which no finite diagonal E would do.
#
# Each aliased column is left out of W. With the free columns that make it up, and any other
# aliased columns that share one of those, it forms a *knot*. The knot's columns in W are whitened
# together, like one wide term. Each member, aliased or not, is then a direction in their
# coordinates, and a set of members gains the part of the knot's gain that their directions span.

cdef double MOST_DRIFT = 1e-5  # beyond this, a knot would cost the bound more than it gives


cdef void start_knots(Bound* bound, const Node* node, const Rules* rules) noexcept nogil:
    """Give each aliased column that may be a member a knot of its own."""
    cdef Int place, j, first = 0
    forget_knots(bound, node)
    for place in range(node.n_free):
        if node.free[place].tangled and may_be_member(node.free + place, rules):
            if at(node.factor, first, first)[0] == 0:
                bound.knot_of[first] = bound.knots + bound.n_knots
                bound.n_knots += 1
        for j in range(first, first + node.free[place].width):
            bound.place_of[j] = place
        first += node.free[place].width


cdef inline void forget_knots(Bound* bound, const Node* node) noexcept nogil:
    memset(bound.knot_of, 0, node.m * sizeof(Knot*))
    bound.n_knots, bound.drift = 0, 0


cdef inline bint may_be_member(const FreeTerm* free, const Rules* rules) noexcept nogil:
    """Whether a term adds exactly 1 to the size of any model that has it."""
    return free.width == 1 and not rules.is_parent[free.term]


cdef bint tie_knots(Bound* bound, const Node* node, const Rules* rules) noexcept nogil:
    """While `scale` holds variances. False if some dependency is unfit for a knot."""
    cdef Int j
    for j in range(node.m):
        if bound.knot_of[j] and not join_parts(bound, node, rules, j):
            return False
    return bound.drift < MOST_DRIFT and list_members(bound, node)


cdef bint join_parts(Bound* bound, const Node* node, const Rules* rules, Int last) noexcept nogil:
    """Bring the columns that make up an aliased one into its knot, along with their own knots."""
    cdef double* coef = bound.point
    cdef double part, least_part = INFINITY, leak = 0
    cdef Knot* other
    cdef Int i, j
    fill_zero(coef, padded(last))
    for i in range(last):  # coef = W @ R[:, last]
        axpy(coef, at(node.factor, i, last)[0], at(bound.inverse, i, 0), i + 1)
    for j in range(last):
        part = coef[j] * coef[j] / bound.scale[j] if bound.scale[j] else 0.0  # that j alone gives
        if part <= node.noise[last] * node.noise[last]:
            leak = max(leak, part)
            continue
        if not may_be_member(node.free + bound.place_of[j], rules):
            return False
        if not is_clear(bound, j, 1.1 * node.noise[j]):
            return False
        least_part = min(least_part, part)
        other, bound.knot_of[j] = bound.knot_of[j], bound.knot_of[last]
        for i in range(last if other and other != bound.knot_of[last] else 0):
            if bound.knot_of[i] == other:
                bound.knot_of[i] = bound.knot_of[last]
    # A model with `last` lacks one of its parts, which limits its coefficient, and so the leak.
    bound.drift += 2 * sqrt(leak / least_part)
    return least_part < INFINITY


cdef bint list_members(Bound* bound, const Node* node) noexcept nogil:
    """Close up the knots that were merged away. False if one is too large."""
    cdef Int* columns = bound.knotted
    cdef Int i, j, aliased, rank = 0, count, n_started = bound.n_knots
    bound.n_knots = 0
    for i in range(n_started):
        count = 0
        for aliased in range(2):
            rank = count
            for j in range(node.m):
                if bound.knot_of[j] == bound.knots + i and (bound.scale[j] == 0) == aliased:
                    columns[count] = j
                    count += 1
        if count > MOST_MEMBERS:
            return False
        for j in range(count):
            bound.knot_of[columns[j]] = bound.knots + bound.n_knots
        bound.knots[bound.n_knots] = Knot(count, rank, columns, 0, 1)
        bound.n_knots += count > 0
        columns += count
    return True


cdef inline bint is_seen(const Bound* bound, const FreeTerm* free, Int first) noexcept nogil:
    """Whether the bound charges for a term, whose columns start at `first`."""
    return not free.tangled or (free.width == 1 and bound.knot_of[first] != NULL)


cdef void find_directions(Bound* bound, const Node* node, Knot* knot) noexcept nogil:
    """Once W is whitened: W times each member, with norm 1."""
    cdef double* direction
    cdef double total
    cdef Int i, j, r, column
    knot.overlap = 0
    for i in range(knot.count):
        column = knot.columns[i]
        direction = at(bound.directions, column, 0)
        fill_zero(direction, padded(knot.rank))
        for j in range(min(i + 1, knot.rank)):
            total = 0
            for r in range(knot.columns[j], column + 1):
                total += at(bound.inverse, r, knot.columns[j])[0] * at(node.factor, r, column)[0]
            direction[j] = total
        total = dot(direction, direction, knot.rank)
        scale(direction, 1 / sqrt(total), direction, knot.rank)
        bound.inflation[column] = bound.square[column] / total
        for j in range(i):
            total = dot(direction, at(bound.directions, knot.columns[j], 0), knot.rank)
            knot.overlap = max(knot.overlap, fabs(total))


cdef double gains_of_knot(
    const Bound* bound, const Knot* knot, const double* point, double* gains
) noexcept nogil:
    """Bound the square of a point's projection on any s directions, for each s up to the rank.

    By Gershgorin, their cosines have no eigenvalue below 1 - (s - 1) overlap.
    """
    cdef double parts[MOST_MEMBERS]
    cdef double whole = dot(point, point, knot.rank), part, total = 0, least
    cdef Int i, j
    for i in range(knot.count):
        part = dot(point, at(bound.directions, knot.columns[i], 0), knot.rank) ** 2
        j = i
        while j and parts[j - 1] < part:
            parts[j] = parts[j - 1]
            j -= 1
        parts[j] = part
    gains[0] = 0
    for i in range(knot.rank):
        total += parts[i]
        least = 1 - i * knot.overlap - 1e-6
        gains[i + 1] = total / least if total < whole * least else whole
    return whole


cdef inline Ranked steepest_step(const double* gains, Int start, Int stop) noexcept nogil:
    """The next piece of the least concave function above gains[:stop + 1]."""
    cdef Ranked step = Ranked(gains[start + 1] - gains[start], 1)
    cdef Int size
    for size in range(2, stop - start + 1):
        if gains[start + size] - gains[start] >= step.rate * size:
            step = Ranked((gains[start + size] - gains[start]) / size, size)
    return step


cdef inline void gather_knot(double* point, const double* values, const Knot* knot) noexcept nogil:
    cdef Int i
    fill_zero(point, padded(knot.rank))
    for i in range(knot.rank):
        point[i] = values[knot.columns[i]]


cdef void size_knot(Bound* bound, Knot* knot) noexcept nogil:
    """The gain in b over its best rate; less a half, since the ascent will turn it."""
    cdef double gains[MOST_MEMBERS]
    gather_knot(bound.point, bound.b, knot)
    cdef double whole = gains_of_knot(bound, knot, bound.point, gains)
    knot.size = max(whole / steepest_step(gains, 0, knot.rank).rate - 0.5, 1) if whole else 1.0


cdef void level_shares(Bound* bound, const Knot* knot) noexcept nogil:
    """The directions keep their angles only if E is the same for all the knot's columns."""
    cdef double total = 0
    cdef Int i
    for i in range(knot.rank):
        total += bound.share[knot.columns[i]]
    for i in range(knot.rank):
        bound.share[knot.columns[i]] = total / knot.rank


cdef void rank_knot(Bound* bound, const Knot* knot, double loosening, Int room) noexcept nogil:
    """Rank the knot's gain in pieces. Give each member the best rate, and its own part of u."""
    cdef double gains[MOST_MEMBERS]
    cdef Int i, size = 0
    cdef Ranked step
    gather_knot(bound.point, bound.lift, knot)
    scale(bound.point, 1 / sqrt(bound.share[knot.columns[0]] * loosening), bound.point, knot.rank)
    gains_of_knot(bound, knot, bound.point, gains)
    step = steepest_step(gains, 0, knot.rank)
    gather_knot(bound.point, bound.u, knot)
    for i in range(knot.count):
        bound.gain[bound.place_of[knot.columns[i]]] = step.rate
        bound.u[knot.columns[i]] = dot(
            bound.point, at(bound.directions, knot.columns[i], 0), knot.rank
        )
    while size < knot.rank:
        step = steepest_step(gains, size, knot.rank)
        rank_step(bound, step, room)
        size += step.size
