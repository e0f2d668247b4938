# From the leaders of a global search, finished or not, to its answers and their gaps.

cdef int choose_leader(Search search, Explorer** explorers, Int count, Int place) except -1 nogil:
    """Make a leader the answer, on a fresh Model: its digits owe nothing to the way there."""
    cdef Leaders* leaders = explorers[0].leaders
    cdef Int i
    refresh_model(search, leaders)
    memcpy(search.chosen, model_at(leaders, place), search.plan.n_terms)
    search.cut_short = search.has_cap and leaders.scores[place].k == search.cap < search.most
    search.met_cap = False
    if search.has_cap and not leaders.rules.by_terms:
        search.model.become(search.chosen)
        search.best_move(ADDS)  # notes what the cap shuts out
    search.gap = gap_of(search, explorers, count, place)
    search.n_evaluated = leaders.n_scored
    for i in range(count):
        search.n_evaluated += explorers[i].n_nodes
    return 0


cdef double gap_of(Search search, Explorer** explorers, Int count, Int place) noexcept nogil:
    """How far below a leader an open node's model can be; by terms, one of the leader's size."""
    cdef Leaders* leaders = explorers[0].leaders
    cdef Score leader = leaders.scores[place], rival = leader
    cdef double value = search.criterion.value(leader), gap = 0
    cdef Node* node
    cdef Int i, level, size
    for i in range(count):
        for level in range(explorers[i].depth):
            node = explorers[i].stack + level
            for size in range(node.lo, node.hi + 1):
                if leaders.rules.by_terms and size != leader.size:
                    continue
                rival.k = leader.k if leaders.rules.by_terms else size
                rival.rss = least_open_rss(search, leaders, node, size)
                gap = max(gap, value - search.criterion.value(rival))
    return gap


cdef double least_open_rss(
    Search search, const Leaders* leaders, const Node* node, Int size
) noexcept nogil:
    """The least RSS that the criterion can see in a node's models of one size."""
    cdef double need = leaders.need[size], rss = least_rss(node)
    if need == NO_CHANCE:
        return INFINITY
    if need < INFINITY:
        rss = max(rss, node.assured * need)
    if rss > leaders.exact_rss:
        return rss
    return search.model.design.noise[search.model.design.p] ** 2
