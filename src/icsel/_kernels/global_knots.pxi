# The bound on the members of a circuit, for which no finite diagonal E would do.
#
# While no member is fixed out, the free ones are a *knot*. Its last column is left out of W, and
# the others are whitened together, like one wide term. Each member, the last too, is then a
# direction in their coordinates, and a set of members gains the part of the knot's whole gain
# that lies in the span of their directions.

cdef void find_knots(Bound* bound, const Node* node, const Rules* rules) noexcept nogil:
    """Of circuits that share a free member, only the first is a knot."""
    cdef Int place, i, first = 0
    cdef Int* columns = bound.knotted
    bound.n_knots = 0
    for place in range(node.n_free if rules.n_circuits else 0):
        bound.column_of[node.free[place].term] = first
        bound.place_of[first] = place
        first += node.free[place].width
    memset(bound.knot_of, 0, node.m * sizeof(Knot*))
    for i in range(rules.n_circuits):
        columns += tie_knot(bound, node, rules.circuits[i], columns)


cdef Int tie_knot(Bound* bound, const Node* node, Circuit circuit, Int* columns) noexcept nogil:
    """Return how many columns the circuit's knot has; 0 if it makes none."""
    cdef Knot* knot = bound.knots + bound.n_knots
    cdef Int i, term, count = 0
    for i in range(circuit.count):
        term = circuit.members[i].term
        if node.state[term] == FREE and not bound.knot_of[bound.column_of[term]]:
            columns[count] = bound.column_of[term]
            bound.miss[columns[count]] = circuit.members[i].miss
            count += 1
        elif node.state[term] != FIXED_IN:
            return 0
    if count < 2:
        return 0
    knot.rank, knot.columns = count - 1, columns
    bound.n_knots += 1
    for i in range(count):
        bound.knot_of[columns[i]] = knot
    return count


cdef double keep_sound_knots(Bound* bound, const Node* node) noexcept nogil:
    """While `scale` holds variances, give up the knots that are tangled with something else.

    Return how far it may move b, for a unit RSS, that the others are not quite exact.
    """
    cdef Knot* knot
    cdef double drift = 0, worst
    cdef Int i, j, column
    for i in range(bound.n_knots):
        knot = bound.knots + i
        knot.sound, worst = True, 0
        for j in range(knot.rank):
            column = knot.columns[j]
            knot.sound &= is_clear(bound, column, 1.1 * node.noise[column])
            worst = max(worst, bound.miss[column] * sqrt(bound.scale[column]))
        drift += 2 * worst if knot.sound else 0.0
    return drift


cdef inline bint is_seen(const Bound* bound, const FreeTerm* free, Int first) noexcept nogil:
    """Whether the bound charges for a term, whose columns start at `first`."""
    return not free.tangled or (
        free.width == 1 and bound.knot_of[first] != NULL and bound.knot_of[first].sound
    )


cdef void find_directions(Bound* bound, const Node* node, Knot* knot) noexcept nogil:
    """Once W is whitened: W times each member, with norm 1."""
    cdef double* direction
    cdef double total
    cdef Int i, j, r, column
    knot.overlap = 0
    for i in range(knot.rank + 1):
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
    for i in range(knot.rank + 1):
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
    for i in range(knot.rank + 1):
        bound.gain[bound.place_of[knot.columns[i]]] = step.rate
        bound.u[knot.columns[i]] = dot(
            bound.point, at(bound.directions, knot.columns[i], 0), knot.rank
        )
    while size < knot.rank:
        step = steepest_step(gains, size, knot.rank)
        rank_step(bound, step, room)
        size += step.size
