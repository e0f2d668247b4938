# Branch and bound, depth first, with "in" before "out".

cdef enum:
    CLOSED = -1  # the node holds no model that could join the leaders
    REDUCED = -2  # the bound has fixed terms, so the node is to be examined again
    NODES_PER_POLISH = 512


cdef int global_search(Search search) except -1 nogil:
    """Choose the best model, on this thread alone."""
    cdef double deadline = monotonic() + search.time_limit
    cdef Int work = 0
    if not search.tree:
        search.tree = new_tree(search, 1, False)
    cdef Tree* tree = search.tree
    cdef Explorer* explorer = &tree.explorer
    plant(search, tree)
    while explorer.depth:
        pulse(&work, advance(search, tree, explorer))
        if monotonic() >= deadline:
            break
    return choose_leader(search, &explorer, 1, tree.leaders.order[0])


cdef Int advance(Search search, Tree* tree, Explorer* explorer) except -1 nogil:
    """Take one step of seeding, or search one node. Return the multiplications, roughly."""
    cdef Node* node = explorer.stack + explorer.depth - 1
    cdef Int term, work = node.rows * (node.m + 32) * (node.m + 32)
    if tree.seeding.stage != SEEDED:
        seed_once(search, &tree.leaders, &tree.seeding)
        return 8 * node.rows * node.m
    explorer.n_nodes += 1
    if explorer.n_nodes % NODES_PER_POLISH == 0 and not tree.leaders.rules.by_terms:
        polish_from(search, explorer, node)
    term = examine(search, explorer, node)
    if term == CLOSED:
        explorer.depth -= 1
    elif term != REDUCED:
        include_term(explorer, push_copy(search, explorer, node), term)
        fix_out(node, &tree.leaders.rules, term)
    return work


cdef Int examine(Search search, Explorer* explorer, Node* node) except -3 nogil:
    """Rule out what can be ruled out, and return the term to branch on."""
    cdef Leaders* leaders = explorer.leaders
    cdef Bound* bound = &explorer.bound
    if not narrow_sizes(leaders, node):
        return CLOSED
    measure_columns(bound, node)
    try_small_additions(search, explorer, node)
    if node.n_free == 0 or not narrow_sizes(leaders, node):
        return CLOSED
    if bound.rss <= leaders.exact_rss:  # all its models tie, and the earliest terms win
        return free_ancestor(node, &leaders.rules, node.free[0].term)
    if not whiten(bound, node, &leaders.rules):
        return branching_term(bound, node, &leaders.rules, False)
    ascend(bound, node, &leaders.rules, unit_of_size(leaders.need, node, bound.rss))
    cdef Int n_verdicts = apply_bound(explorer, node)
    if node.lo > node.hi:
        return CLOSED
    if n_verdicts:
        apply_verdicts(explorer, node, n_verdicts)
        return REDUCED
    return branching_term(bound, node, &leaders.rules, True)


cdef inline void include_term(Explorer* explorer, Node* node, Int term) noexcept nogil:
    if fix_in(node, &explorer.leaders.rules, term):
        shed_aliased(node, &explorer.leaders.rules, explorer.bound.inverse.data)


cdef void apply_verdicts(Explorer* explorer, Node* node, Int count) noexcept nogil:
    """The list runs backwards. Late columns are cheap to delete, early ones to project out."""
    cdef Int i
    for i in range(count):
        if explorer.listed[i] < 0:
            fix_out(node, &explorer.leaders.rules, ~explorer.listed[i])
    for i in reversed(range(count)):
        if explorer.listed[i] >= 0:
            include_term(explorer, node, explorer.listed[i])


cdef Int branching_term(
    const Bound* bound, const Node* node, const Rules* rules, bint bounded
) noexcept nogil:
    """The term that matters most. Those that the bound cannot see go first."""
    cdef FreeTerm* free
    cdef FreeTerm* best = node.free
    cdef double* merit = bound.merit
    cdef Int place, j, first = 0
    cdef bint unseen, best_unseen = False
    fill_zero(merit, rules.n_terms)
    for place in range(node.n_free):
        free = node.free + place
        for j in range(first, first + free.width):
            if bounded and is_seen(bound, free, first):
                merit[free.term] += bound.u[j] ** 2 * bound.inflation[j]
            else:
                merit[free.term] += bound.with_y[j] ** 2 / bound.square[j]
        if bounded and free.width == 1 and bound.knot_of[first]:  # a large knot's bound is loose
            merit[free.term] *= max(0.5 * bound.knot_of[first].rank, 1)
        first += free.width
        if free.width > 1:  # it slows every node until it is settled, and is dear to include
            merit[free.term] *= 1e3 * free.width * free.width * free.width
    for j in range(rules.n_links):  # the bound overrates a child until its parents are paid for
        merit[rules.parent[j]] += 1e3 * merit[rules.child[j]]
    first = 0
    for place in range(node.n_free):
        free = node.free + place
        unseen = not is_seen(bound, free, first) if bounded else free.tangled
        if unseen > best_unseen or (unseen == best_unseen and merit[free.term] > merit[best.term]):
            best, best_unseen = free, unseen
        first += free.width
    return free_ancestor(node, rules, best.term)


cdef Int free_ancestor(const Node* node, const Rules* rules, Int term) noexcept nogil:
    """A parent is settled before its child: the bound knows nothing of hierarchy."""
    cdef Int i
    for i in range(rules.n_links):
        if rules.child[i] == term and node.state[rules.parent[i]] == FREE:
            term = rules.parent[i]
    return term


cdef Node* push_copy(Search search, Explorer* explorer, const Node* node) except NULL nogil:
    cdef Node* child = explorer.stack + explorer.depth
    cdef Int needed = doubles_in_node(node.m, node.rows, search.plan.n_terms)
    if child.capacity < needed:
        lock_leaders(explorer.leaders)
        try:
            reserve(child, needed, search.arena)
        finally:
            unlock_leaders(explorer.leaders)
    copy_node(child, node, search.plan.n_terms)
    explorer.depth += 1
    return child


cdef int polish_from(Search search, Explorer* explorer, const Node* node) except -1 nogil:
    list_fixed_terms(explorer, node)
    lock_leaders(explorer.leaders)
    try:
        if node.k + node.doubt <= search.cap and node.n_in <= search.plan.max_size:
            polish(search, explorer.leaders, explorer.terms)
    finally:
        unlock_leaders(explorer.leaders)
    return 0
