# The best models so far, and what a model of each size needs to join them. The tree only decides
# what may be skipped: each model that it offers is scored and ranked here, by the Model.

cdef double NO_CHANCE = -1  # as a need, which no RSS meets

cdef struct Leaders:
    Rules rules
    Int capacity, count
    Int* order  # the places in use, best first; by terms, a model's place is its size
    Score* scores  # for each place; k is -1 in an empty one
    uint8_t* models  # for each place, a flag for each term
    Int* buckets  # a hash table of the models: the first place in each bucket, or -1
    Int* next_in_bucket  # for each place
    # The best score that has held or tied with the last place (by terms, each place); k is -1 if
    # none. A newcomer must at least tie with it, so a chain of ties cannot drift from the optimum.
    Score* bars
    Int* twin  # for each term, the next that is a copy of it, or -1
    # For each size, the most RSS that could still win, widened to allow for ties. It only falls,
    # so threads may read it without the lock.
    double* need
    double exact_rss  # any RSS up to this may count as an exact fit
    bint copies_tie  # false if a later copy of a column may fit exactly where the first does not
    double own_slack  # the share of a slack that our arithmetic, not the data, may account for
    Matrix pristine  # the design as it was loaded
    bint was_triangular
    Int n_moves, n_scored
    PyThread_type_lock lock  # over all this and the Search; NULL if there is one thread


cdef inline void lock_leaders(Leaders* leaders) noexcept nogil:
    if leaders.lock:
        PyThread_acquire_lock(leaders.lock, WAIT_LOCK)


cdef inline void unlock_leaders(Leaders* leaders) noexcept nogil:
    if leaders.lock:
        PyThread_release_lock(leaders.lock)


cdef inline uint8_t* model_at(const Leaders* leaders, Int place) noexcept nogil:
    return leaders.models + place * leaders.rules.n_terms


cdef inline Score* bar_of(const Leaders* leaders, Int size) noexcept nogil:
    return leaders.bars + (size if leaders.rules.by_terms else 0)


cdef Int* link_to(const Leaders* leaders, const uint8_t* terms) noexcept nogil:
    """The entry of the hash table that holds a model's place, or the -1 where it would."""
    cdef uint32_t code = 0
    cdef Int term
    for term in range(leaders.rules.n_terms):
        code = (code + terms[term]) * 2654435761U
        code ^= code >> 15
    cdef Int* link = leaders.buckets + code % leaders.capacity
    while link[0] >= 0 and memcmp(model_at(leaders, link[0]), terms, leaders.rules.n_terms):
        link = leaders.next_in_bucket + link[0]
    return link


cdef void seat(Leaders* leaders, Int place, Score score, const uint8_t* terms) noexcept nogil:
    """Put a model in a place, evicting any that held it."""
    if leaders.scores[place].k >= 0:
        link_to(leaders, model_at(leaders, place))[0] = leaders.next_in_bucket[place]
    link_to(leaders, terms)[0] = place
    leaders.next_in_bucket[place] = -1
    leaders.scores[place] = score
    memcpy(model_at(leaders, place), terms, leaders.rules.n_terms)


cdef inline Int largest_size(const Rules* rules) noexcept nogil:
    return rules.most_terms if rules.by_terms else rules.most_k


cdef int refresh_model(Search search, Leaders* leaders) except -1 nogil:
    """Go back to the design as it was loaded, so that rounding does not build up."""
    cdef Int i
    for i in range(0 if search.model.swept else search.model.design.depth):
        copy(
            at(search.model.design.r, i, 0), at(leaders.pristine, i, 0),
            padded(search.model.design.p + 1),
        )
    search.model.design.triangular = leaders.was_triangular
    leaders.n_moves = 0
    return search.restart()


cdef int move_model(Search search, Leaders* leaders, const uint8_t* terms) except -1 nogil:
    cdef Int term
    if leaders.n_moves > 8 * search.plan.n_terms:
        refresh_model(search, leaders)
    for term in range(search.plan.n_terms):
        leaders.n_moves += terms[term] != search.model.has[term]
    return search.model.become(terms)


cdef int offer(Search search, Leaders* leaders, uint8_t* terms) except -1 nogil:
    """Let a model join the leaders, if it is allowed and good enough."""
    cdef Int i, term, twin
    cdef Score score
    for i in range(search.plan.n_links):
        if terms[search.plan.child[i]] and not terms[search.plan.parent[i]]:
            return 0
    if link_to(leaders, terms)[0] >= 0:
        return 0
    move_model(search, leaders, terms)
    score = search.model.score()
    leaders.n_scored += 1
    if not search.allows(score) or has_idle_term(search):
        return 0
    if not enrol(search, leaders, score, terms):
        return 0
    # The tree holds only the first of a column's copies.
    for term in range(search.plan.n_terms):
        twin = leaders.twin[term]
        if twin >= 0 and terms[term]:
            terms[term], terms[twin] = False, True
            offer(search, leaders, terms)
            terms[term], terms[twin] = True, False
    return offer_later_bases(search, leaders, terms)


cdef bint has_idle_term(Search search) noexcept nogil:
    """Whether the model has a term that could leave with no loss of rank."""
    cdef Int term
    cdef bint shares = not search.model.swept and search.model.tableau.n_dormant
    search.lock_terms()
    for term in range(search.plan.n_terms):
        if search.model.has[term] and not search.locked[term]:
            if search.model.design.first[term] == search.model.design.first[term + 1]:
                return True
            if shares and search.model.trial(term).k == search.model.k:
                return True
    return False


cdef inline int compare_leaders(
    Search search, const Leaders* leaders, Score a, Score b
) noexcept nogil:
    """As Criterion.compare; but by terms, only the RSS counts."""
    if leaders.rules.by_terms:
        a.k = b.k
    return search.criterion.compare(a, b)


cdef inline bint beats(
    Search search, const Leaders* leaders, Score score, const uint8_t* terms, Int place
) noexcept nogil:
    """Among ties, the model that keeps the earlier terms wins."""
    cdef int order = compare_leaders(search, leaders, score, leaders.scores[place])
    return (order or memcmp(model_at(leaders, place), terms, search.plan.n_terms)) < 0


cdef bint enrol(Search search, Leaders* leaders, Score score, const uint8_t* terms) noexcept nogil:
    """Give a model a place, if it earns one."""
    cdef Score* bar = bar_of(leaders, score.size)
    cdef Int place = score.size
    if bar.k >= 0 and compare_leaders(search, leaders, score, bar[0]) > 0:
        return False
    if not leaders.rules.by_terms:
        place = make_room(search, leaders, score, terms)
    elif bar.k >= 0 and not beats(search, leaders, score, terms, place):
        place = -1
    if place >= 0:
        seat(leaders, place, score, terms)
    if leaders.rules.by_terms or place < 0:
        raise_bar(search, leaders, bar, score)
    elif leaders.count == leaders.capacity:
        raise_bar(search, leaders, bar, leaders.scores[last_place(leaders)])
    return place >= 0


cdef Int make_room(
    Search search, Leaders* leaders, Score score, const uint8_t* terms
) noexcept nogil:
    """Put a model in the order, and return its place: a free one, the last leader's, or -1."""
    cdef Int place, low = 0, high = leaders.count, middle
    while low < high:
        middle = (low + high) // 2
        if beats(search, leaders, score, terms, leaders.order[middle]):
            high = middle
        else:
            low = middle + 1
    if low == leaders.capacity:
        return -1
    place = leaders.count if leaders.count < leaders.capacity else last_place(leaders)
    leaders.count = min(leaders.count + 1, leaders.capacity)
    memmove(leaders.order + low + 1, leaders.order + low, (leaders.count - 1 - low) * sizeof(Int))
    leaders.order[low] = place
    return place


cdef void raise_bar(Search search, Leaders* leaders, Score* bar, Score score) noexcept nogil:
    cdef Score challenger = score, holder = bar[0]
    challenger.slack = holder.slack = 0
    if bar.k >= 0 and compare_leaders(search, leaders, challenger, holder) >= 0:
        return
    bar[0] = score
    if leaders.rules.by_terms:
        lower_need(leaders, score.size, score.rss + 3 * score.slack)
    else:
        lower_needs(search, leaders, score)


cdef inline Int last_place(const Leaders* leaders) noexcept nogil:
    return leaders.order[leaders.count - 1]


cdef inline void lower_need(Leaders* leaders, Int size, double rss) noexcept nogil:
    if rss != NO_CHANCE:
        rss = max(rss * (1 + 16 * TIE), leaders.exact_rss)
    leaders.need[size] = min(leaders.need[size], rss)


cdef void lower_needs(Search search, Leaders* leaders, Score bar) noexcept nogil:
    """Find the RSS at which each k ties with the bar. A smaller k is never allowed less."""
    cdef const double* penalty = search.criterion.penalty
    cdef double least = search.model.design.noise[search.model.design.p] ** 2
    cdef double rss, saving, most = NO_CHANCE
    cdef Int k
    for k in reversed(range(leaders.rules.most_k + 1)):
        saving = (penalty[bar.k] - penalty[k]) * search.criterion.penalty_unit
        rss = bar.rss + 3 * bar.slack * (1 if k == bar.k else leaders.own_slack)
        if isnan(saving):  # both penalties are infinite, so the smaller model wins
            rss = INFINITY if k < bar.k else rss if k == bar.k else 0
        elif search.plan.log_form:
            rss *= exp(saving / search.criterion.n)
        else:
            rss += saving / search.criterion.unit
        if rss > least or (k <= bar.k and rss * (1 + TIE) >= least):
            most = max(most, rss)
        lower_need(leaders, k, most)


cdef bint may_break_tie(Leaders* leaders, const Node* node, Int size) noexcept nogil:
    """By terms, only an exact model with earlier terms beats an exact one. May the node hold it?

    Without this, every superset of an exact model would have to be scored.
    """
    cdef Int term, room = size - node.n_in
    cdef bint has, earlier = False
    lock_leaders(leaders)
    if leaders.scores[size].k < 0 or not leaders.scores[size].exact:
        earlier = True
    else:
        for term in range(leaders.rules.n_terms):
            has = node.state[term] == FIXED_IN or (node.state[term] == FREE and room > 0)
            room -= node.state[term] == FREE
            if has != model_at(leaders, size)[term]:
                earlier = has
                break
    unlock_leaders(leaders)
    return earlier
