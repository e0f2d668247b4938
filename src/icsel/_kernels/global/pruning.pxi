# The three ways to rule models out at a node: by its least RSS, by trying them, by the bound.

cdef enum:
    MOST_SCORED_PAIRS = 1000  # at one node; beyond these it branches, and so can be interrupted

cdef struct Explorer:
    # One thread's share of a global search.
    Leaders* leaders
    Bound bound
    Node* stack  # the open nodes; the last is searched first
    Int depth, n_nodes
    uint8_t* terms  # scratch: a model
    Int* listed  # scratch: a term for each free column or term


cdef inline bint may_win(Leaders* leaders, const Node* node, Int size) noexcept nogil:
    cdef double need = leaders.need[size]
    if need < least_rss(node):
        return False
    return not leaders.rules.by_terms or need > leaders.exact_rss or (
        may_break_tie(leaders, node, size)
    )


cdef bint narrow_sizes(Leaders* leaders, Node* node) noexcept nogil:
    """Keep the sizes that the node can reach and its least RSS could win. Is any left?"""
    cdef Rules* rules = &leaders.rules
    cdef Int place, size = fixed_size(node, rules), room = rules.most_terms - node.n_in, widest = 0
    cdef bint tangled = False
    if room < 0 or node.k > rules.most_k:
        return False
    bar_later_bases(node, rules)
    for place in range(node.n_free):
        widest = max(widest, node.free[place].width)
        tangled |= node.free[place].tangled
    if tangled:
        clear_aliased_rows(node)
    room = min(room, node.n_free) if rules.by_terms else min(room * widest, node.m)
    if rules.by_terms and not rules.n_links:
        room = min(room, rules.most_k - node.k)
    node.lo = max(node.lo, size)
    node.hi = min(node.hi, size + node.doubt + room)
    while node.lo <= node.hi and not may_win(leaders, node, node.hi):
        node.hi -= 1
    while node.lo <= node.hi and not may_win(leaders, node, node.lo):
        node.lo += 1
    return node.lo <= node.hi


cdef inline void list_fixed_terms(Explorer* explorer, const Node* node) noexcept nogil:
    cdef Int term
    for term in range(explorer.leaders.rules.n_terms):
        explorer.terms[term] = node.state[term] == FIXED_IN


cdef int offer_with(
    Search search, Explorer* explorer, const Node* node, Int first, Int second
) except -1 nogil:
    """Offer the fixed terms with those of two columns; -1 is no column."""
    list_fixed_terms(explorer, node)
    if first >= 0:
        explorer.terms[explorer.listed[first]] = True
    if second >= 0:
        explorer.terms[explorer.listed[second]] = True
    lock_leaders(explorer.leaders)
    try:
        offer(search, explorer.leaders, explorer.terms)
    finally:
        unlock_leaders(explorer.leaders)
    return 0


cdef int try_small_additions(Search search, Explorer* explorer, Node* node) except -1 nogil:
    """Offer the promising models that add at most two columns, and so settle their sizes."""
    cdef Rules* rules = &explorer.leaders.rules
    cdef const double* need = explorer.leaders.need
    cdef Bound* bound = &explorer.bound
    cdef Int size = fixed_size(node, rules), reach = min(2, node.hi - size), place, j, first = 0
    cdef FreeTerm* free
    if not node.offered and node.lo <= size + node.doubt and bound.rss <= need[node.lo]:
        offer_with(search, explorer, node, -1, -1)
    node.offered = True
    for place in range(node.n_free):
        free = node.free + place
        if free.width != 1 or least_size(free, rules) != 1:
            reach = min(reach, least_size(free, rules) - 1)
    if node.lo > size + reach:
        return 0
    for place in range(node.n_free):  # `scale` gives norm 1 to each column that is a term
        free = node.free + place
        for j in range(first, first + free.width):
            explorer.listed[j] = free.term
            bound.scale[j] = 1 / sqrt(bound.square[j]) if free.width == 1 else 0.0
            bound.b[j] = bound.with_y[j] * bound.scale[j]
        first += free.width
    cdef double margin = 64 * DBL_EPSILON * bound.rss * node.rows
    if reach >= 1 and node.lo <= size + node.doubt + 1:
        for j in range(node.m):
            if bound.rss - bound.b[j] ** 2 - margin <= need[max(node.lo, size + 1)]:
                if bound.scale[j]:
                    offer_with(search, explorer, node, j, -1)
    if reach == 2 and not try_pairs(search, explorer, node, &need[size + 2], margin):
        reach = 1
    node.lo = size + reach + 1
    return 0


cdef inline bint pair_may_win(
    const Bound* bound, Int i, Int j, double wanted, double margin
) noexcept nogil:
    """Whether column j may take `wanted` off the RSS after column i. Near copies always may."""
    cdef double cosine = at(bound.gram, i, j)[0] * bound.scale[i] * bound.scale[j]
    cdef double hurdle = max(wanted, 0) * (1 - cosine * cosine)  # the last may round below 0
    return (bound.b[j] - cosine * bound.b[i]) ** 2 + margin >= hurdle


cdef int try_pairs(
    Search search, Explorer* explorer, const Node* node, const double* need, double margin
) except -1 nogil:
    """Offer the promising pairs; false if they are too many to finish."""
    cdef Bound* bound = &explorer.bound
    cdef double rss, wanted
    cdef Int i, j, found, most_scored = explorer.leaders.n_scored + MOST_SCORED_PAIRS
    gram_of_upper(bound.gram, node.factor, node.rows, node.m)
    for i in range(node.m):
        if explorer.leaders.n_scored > most_scored:
            return False
        rss = bound.rss - bound.b[i] ** 2
        wanted = rss - need[0]
        found = 0
        for j in range(i + 1, node.m):
            found += pair_may_win(bound, i, j, wanted, margin)
        for j in range(i + 1, node.m if found and bound.scale[i] else 0):
            if bound.scale[j] and pair_may_win(bound, i, j, rss - need[0], margin):
                offer_with(search, explorer, node, i, j)
    return True


cdef double unit_of_size(const double* need, const Node* node, double rss) noexcept nogil:
    """How much RSS a unit of size must buy, on average over the live sizes."""
    cdef Int start = max(node.lo - 1, 0)
    cdef double unit = (need[start] - need[node.hi]) / max(node.hi - start, 1)
    return unit if 0 < unit < INFINITY else 1e-3 * min(need[node.hi], rss)


cdef Int apply_bound(Explorer* explorer, Node* node) noexcept nogil:
    """Narrow the sizes by the bound, and return how many terms it decides.

    The certificate is dear, so it is sought only when the bound is of use. If it fails, E grows.
    """
    cdef Bound* bound = &explorer.bound
    cdef const double* need = explorer.leaders.need
    cdef double excess = 0.02, assured = INFINITY
    cdef Int lo, hi, size, n_verdicts
    while excess < 20 and bound_sizes(bound, node, &explorer.leaders.rules, 1 + excess):
        lo, hi = node.lo, node.hi
        while lo <= hi and bound.least[hi] > need[hi]:
            hi -= 1
        while lo <= hi and bound.least[lo] > need[lo]:
            lo += 1
        n_verdicts = find_verdicts(explorer, node, lo, hi) if lo <= hi else 0
        if not (n_verdicts or lo > node.lo or hi < node.hi or node == explorer.stack):
            break
        if dominates(bound.diagonal, bound.gram, bound.inverse, node.m):
            node.lo, node.hi = lo, hi
            for size in range(lo, hi + 1):
                assured = min(assured, bound.least[size] / fabs(need[size]))
            node.assured = max(node.assured, assured)
            return n_verdicts
        excess *= 3
    return 0


cdef Int find_verdicts(Explorer* explorer, const Node* node, Int lo, Int hi) noexcept nogil:
    """List the terms that no live size can afford to lack, or (as ~term) to have."""
    cdef Bound* bound = &explorer.bound
    cdef double slack, too_weak = 0, too_strong = 0
    cdef Int start = fixed_size(node, &explorer.leaders.rules)
    cdef Int place, size, weight, known = -1, count = 0
    for place in reversed(range(node.n_free)):
        weight = least_size(node.free + place, &explorer.leaders.rules)
        if weight != known:
            known, too_weak, too_strong = weight, INFINITY if weight else 0.0, 0
            for size in range(lo, hi + 1):
                slack = explorer.leaders.need[size] - bound.least[size]
                if slack >= 0 and size >= start + weight:
                    too_weak = min(too_weak, weight * bound.rate_in[size] - slack)
                if slack >= 0:
                    too_strong = max(too_strong, weight * bound.rate_out[size] + slack)
        if bound.gain[place] > too_strong and not node.free[place].tangled:
            explorer.listed[count] = node.free[place].term
            count += 1
        elif bound.gain[place] < too_weak:
            explorer.listed[count] = ~node.free[place].term
            count += 1
    return count
