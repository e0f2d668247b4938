# The perspective bound on the RSS of a node's models; docs/global.md derives it.
#
# With R the node's factor, W = inv(R) has a row for each free column. Make the rows of each term
# orthonormal, and let C = W W' and b = W R_y. For any vector q and any diagonal E >= C, with
# u = b - C q, and for every set S of terms:
#
#     RSS(S) >= least_rss + sum_j (u_j**2 / E_j + q_j (u_j + b_j))
#                         - sum_{j in S} (u_j + E_j q_j)**2 / E_j
#
# A poor q or E only weakens it. A tangled term gets rows of zeros: it counts as in, at no cost.
# The members of a knot are the exception; see knots.pxi.

cdef double MOST_INFLATION = 1e12  # of a column's variance, before its term is tangled

cdef enum:
    MOST_BOUNDED_COLUMNS = 1000  # beyond these, one node would take too long to interrupt
    MOST_BOUNDED_WIDTH = 64

cdef struct Ranked:
    double rate  # a term's gain for each unit of size
    Int size

cdef struct Knot:
    Int count, rank
    Int* columns  # the aliased ones last
    double overlap  # the largest cosine between two of its directions
    double size  # how many members share its gain, for the ascent

cdef struct Bound:
    # For each free column.
    double* square
    double* with_y
    double* inflation
    double* scale  # what gives its row of W norm 1; 0 if it is tangled
    double* b
    double* q
    double* pushed  # C q
    double* u
    double* share  # 1 / E, but for a common factor
    double* diagonal  # E
    double* lift  # u / E + q
    double* point  # scratch
    double* damping  # these three are the ascent's
    double* signal
    double* spread
    Knot** knot_of  # or NULL
    Int* place_of  # in the node's free list
    Int* knotted  # the columns of all the knots
    Matrix directions
    Knot* knots
    Int n_knots, n_ranked
    # For each free term.
    double* gain
    Ranked* ranked
    double* merit  # for branching, by the term's own number
    # For each size.
    double* least
    double* rate_in  # of the last term that fits in that size
    double* rate_out  # of the first that does not
    Matrix inverse  # W', then scratch
    Matrix gram  # C, or R'R
    double rss  # of the fixed terms
    double drift  # the knots' share in `rounding`, for a unit RSS
    double rounding  # how far rounding may have moved an entry of b


cdef int setup_bound(Bound* bound, Int width, Int n_terms, Arena arena) except -1 nogil:
    bound.square = arena.doubles(width)
    bound.with_y = arena.doubles(width)
    bound.inflation = arena.doubles(width)
    bound.scale = arena.doubles(width)
    bound.b = arena.doubles(width)
    bound.q = arena.doubles(width)
    bound.pushed = arena.doubles(width)
    bound.u = arena.doubles(width)
    bound.share = arena.doubles(width)
    bound.diagonal = arena.doubles(width)
    bound.lift = arena.doubles(width)
    bound.point = arena.doubles(width)
    bound.damping = arena.doubles(width)
    bound.signal = arena.doubles(width)
    bound.spread = arena.doubles(width)
    bound.knot_of = <Knot**>arena.take(width, sizeof(Knot*))
    bound.place_of = arena.integers(width)
    bound.knotted = arena.integers(width)
    bound.knots = <Knot*>arena.take(n_terms, sizeof(Knot))
    arena.matrix(&bound.directions, width, min(width, <Int>MOST_MEMBERS))
    bound.gain = arena.doubles(n_terms)
    bound.merit = arena.doubles(n_terms)
    bound.ranked = <Ranked*>arena.take(n_terms + 1, sizeof(Ranked))
    bound.least = arena.doubles(max(width, n_terms) + 1)
    bound.rate_in = arena.doubles(max(width, n_terms) + 1)
    bound.rate_out = arena.doubles(max(width, n_terms) + 1)
    arena.matrix(&bound.inverse, width, width)
    return arena.matrix(&bound.gram, width, width)


cdef void measure_columns(Bound* bound, const Node* node) noexcept nogil:
    column_products(
        bound.square, bound.with_y, node.factor, corner(node.factor, 0, node.m), node.rows,
        node.m + 1,
    )
    bound.rss = bound.square[node.m]
    bound.inverse.stride = bound.gram.stride = node.factor.stride


cdef void invert_factor(Bound* bound, const Node* node) noexcept nogil:
    """Find W, less the columns that have a knot, and put its variances in `scale`."""
    cdef Int i, j, m = node.m
    cdef double pivot
    cdef vec total
    fill_zero(bound.scale, padded(m))
    for j in range(m):
        pivot = at(node.factor, j, j)[0]
        if not bound.knot_of[j]:
            bound.scale[j] = 1 / (pivot if fabs(pivot) > node.noise[j] else node.noise[j])
    invert_upper(bound.inverse, node.factor, bound.scale, m)
    for j from 0 <= j < m by LANES:
        total = splat(0)
        for i in range(j, m):
            total += load(at(bound.inverse, i, j)) * load(at(bound.inverse, i, j))
        store(bound.inflation + j, total * load(bound.square + j))
        store(bound.scale + j, total)


cdef bint whiten(Bound* bound, Node* node, const Rules* rules) noexcept nogil:
    """Find C and b, and which terms are tangled. False if there is nothing to bound."""
    cdef Int i, j, place, first = 0, m = node.m
    cdef double reach = 0, growth = 1
    cdef Int columns[MOST_BOUNDED_WIDTH]
    cdef FreeTerm* free
    cdef Knot* knot
    cdef vec entry, total
    if is_flat(node) or m > MOST_BOUNDED_COLUMNS:
        return False
    start_knots(bound, node, rules)
    invert_factor(bound, node)
    if bound.n_knots and not tie_knots(bound, node, rules):
        forget_knots(bound, node)
        invert_factor(bound, node)

    for place in range(node.n_free):
        free = node.free + place
        if free.width == 1 and bound.knot_of[first]:
            free.tangled = True
        elif free.tangled:  # variances only fall down the tree, so a term once clear stays so
            free.tangled = is_tangled(bound, node, rules, free, first)
        for j in range(first, first + free.width):
            if not (is_seen(bound, free, first) and bound.scale[j]):
                bound.scale[j] = 0
                for i in range(j, m):
                    at(bound.inverse, i, j)[0] = 0
            else:
                bound.scale[j] = 1 / sqrt(bound.scale[j])
                reach += sqrt(bound.inflation[j])
        if free.width > 1 and not free.tangled:
            for j in range(free.width):
                columns[j] = first + j
            growth = max(growth, orthogonalise(bound, columns, free.width, m))
        first += free.width
    if reach == 0:
        return False
    for i in range(bound.n_knots):
        knot = bound.knots + i
        growth = max(growth, orthogonalise(bound, knot.columns, knot.rank, m))

    for j from 0 <= j < padded(m) by LANES:
        total = splat(0)
        for i in range(j, m):
            entry = load(at(bound.inverse, i, j)) * load(bound.scale + j)
            store(at(bound.inverse, i, j), entry)
            total += entry * splat(at(node.factor, i, m)[0])
        store(bound.b + j, total)
    gram_of_lower(bound.gram, bound.inverse, m)
    for i in range(bound.n_knots):
        find_directions(bound, node, bound.knots + i)
        size_knot(bound, bound.knots + i)
    # W R is the identity but for rounding, which a model's coefficients multiply.
    bound.rounding = (16 * DBL_EPSILON * reach + bound.drift) * growth * sqrt(bound.rss)
    return True


cdef inline bint is_tangled(
    const Bound* bound, const Node* node, const Rules* rules, const FreeTerm* free, Int first
) noexcept nogil:
    """While `scale` holds variances. A wide term or a parent must also be sure of its rank."""
    cdef bint needs_rank = free.width > 1 or rules.is_parent[free.term]
    cdef double noise
    cdef Int j
    for j in range(first, first + free.width):
        noise = rules.doubtful if needs_rank else 1.1 * node.noise[j]
        if not is_clear(bound, j, noise):
            return True
    return not 0 < free.width <= MOST_BOUNDED_WIDTH


cdef inline bint is_clear(const Bound* bound, Int j, double noise) noexcept nogil:
    return bound.inflation[j] < MOST_INFLATION and bound.scale[j] * noise * noise < 1


cdef double orthogonalise(Bound* bound, const Int* columns, Int count, Int m) noexcept nogil:
    """Make these columns' rows of W orthogonal, and rescale them. Return how much rounding grew."""
    cdef Matrix w = bound.inverse
    cdef double product, growth = 1
    cdef Int i, j, later, place, other
    for place in reversed(range(count - 1)):
        j = columns[place]
        for other in reversed(range(place + 1, count)):
            later, product = columns[other], 0
            for i in range(later, m):
                product += at(w, i, j)[0] * at(w, i, later)[0]
            product *= bound.scale[later] * bound.scale[later]
            for i in range(later, m):
                at(w, i, j)[0] -= product * at(w, i, later)[0]
        product = column_norm(corner(w, j, 0), m - j, j)
        growth += 1 / (product * bound.scale[j])
        bound.scale[j] = 1 / product
    return growth


cdef inline void rank_step(Bound* bound, Ranked step, Int room) noexcept nogil:
    """Keep the steps with the best rates, enough to fill `room` and one more."""
    cdef Int j = bound.n_ranked
    while j and bound.ranked[j - 1].rate < step.rate:
        bound.ranked[j] = bound.ranked[j - 1]
        j -= 1
    bound.ranked[j] = step
    bound.n_ranked += bound.n_ranked <= room


cdef bint bound_sizes(
    Bound* bound, const Node* node, const Rules* rules, double stretch
) noexcept nogil:
    """Evaluate the bound at each size, for E = stretch / share. False if it is not finite.

    It holds only once `dominates` has certified that E >= C.
    """
    cdef double loosening = 1 / stretch, damping = sqrt(loosening)
    cdef double base = least_rss(node), sway = 0, mass = 0, all_gains = 0, gain, u, q, share
    cdef Int start = fixed_size(node, rules), first = 0, place, j, size
    cdef Ranked entry
    bound.n_ranked = 0
    for j in range(bound.n_knots):
        level_shares(bound, bound.knots + j)
    for place in range(node.n_free):
        gain = 0
        for j in range(first, first + node.free[place].width):
            q = bound.q[j] * damping
            u = bound.u[j] = bound.b[j] - bound.pushed[j] * damping
            share = bound.share[j] * loosening
            bound.diagonal[j] = (1 - 1e-9) / share  # room for the certificate's own rounding
            base += u * u * share + q * (u + bound.b[j])
            gain += (u * share + q) ** 2 / share
            bound.lift[j] = u * share + q
            sway += fabs(q) + fabs(u * share)
            mass += fabs(q) + fabs(u)
        first += node.free[place].width
        bound.gain[place] = gain
        all_gains += gain
        if not node.free[place].tangled:
            size = least_size(node.free + place, rules)
            rank_step(bound, Ranked(gain / size, size), node.hi - start)
    for j in range(bound.n_knots):
        rank_knot(bound, bound.knots + j, loosening, node.hi - start)
    base -= sway * bound.rounding + 16 * DBL_EPSILON * (sway * mass + all_gains)

    # Fill each size at the best rates, with part of a term where the whole does not fit.
    bound.ranked[bound.n_ranked] = Ranked(0, node.hi + 2)
    entry = bound.ranked[0]
    gain = INFINITY
    j = 0
    for size in range(start, node.hi + 1):
        bound.least[size], bound.rate_in[size], bound.rate_out[size] = base, gain, entry.rate
        gain = entry.rate
        base -= gain
        entry.size -= 1
        if entry.size == 0:
            j += 1
            entry = bound.ranked[j]
    return isfinite(base)
