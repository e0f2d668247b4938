# The searches that walk from model to model. Each starts at the empty one and sets `chosen`.

cdef int descending(Search search) except -1 nogil:
    search.fill()
    cdef Score current = search.model.score()
    cdef Move best = search.best_move(DROPS)
    search.n_evaluated += 1
    while best.term >= 0 and (
        search.criterion.prefers(best.score, current) or not search.allows(current)
    ):
        search.take(best)
        current = best.score
        best = search.best_move(DROPS)
    search.choose_model()
    return 0


cdef int improve(Search search, int moves) except -1 nogil:
    """Take the best move while the criterion falls."""
    cdef Score current = search.model.score()
    cdef Move best = search.best_move(moves)
    search.n_evaluated += 1
    while best.term >= 0 and search.criterion.prefers(best.score, current):
        search.take(best)
        current = best.score
        best = search.best_move(moves)
    search.choose_model()
    return 0


cdef int forward(Search search) except -1 nogil:
    return improve(search, ADDS)


cdef int stepwise(Search search) except -1 nogil:
    cdef Int term
    for term in range(search.plan.n_terms):
        if (search.plan.start_full or search.plan.starts[term]) and not search.model.has[term]:
            search.admit(term)
    if search.model.k > search.most:
        refuse_rows(search.criterion.n, search.model.k)
    while not search.allows(search.model.score()):
        search.take(search.best_move(DROPS))
    return improve(search, ADDS | DROPS)


cdef int nested(Search search) except -1 nogil:
    cdef Score score, best = search.empty
    cdef Int term
    search.choose_model()
    search.n_evaluated = 1
    for term in range(search.plan.n_terms):
        if search.model.has[term] or not search.admit(term):
            continue
        score = search.model.score()
        if not search.allows(score):
            break
        search.n_evaluated += 1
        if search.criterion.prefers(score, best):
            best = score
            search.choose_model()
    return 0


cdef int walk_whole_path(Search search, int moves, Score* best) except -1 nogil:
    """Go on to the end, and choose any model that beats `best`; true if one did.

    The steps of the chosen model's path are the only ones left.
    """
    cdef Int start = search.n_steps, end = -1
    cdef Score score = search.model.score(), first = score
    cdef Move move
    search.n_evaluated += 1
    while True:
        if search.allows(score) and search.criterion.prefers(score, best[0]):
            best[0] = score
            end = search.n_steps
            search.choose_model()
        if score.exact and moves == ADDS:
            break
        move = search.best_move(moves)
        if move.term < 0:
            break
        search.take(move)
        score = search.model.score()
    search.n_steps = start if end < 0 else end - start
    if end > start:
        search.start = first
        memmove(search.steps, search.steps + start, search.n_steps * sizeof(Step))
    return end >= 0


cdef int best_of_both_paths(Search search) except -1 nogil:
    """What "auto" does where the design has more than n/2 columns."""
    cdef Score best = search.empty
    search.choose_model()
    search.method = FORWARD
    walk_whole_path(search, ADDS, &best)
    if not search.saturated:
        search.restart()
        search.fill()
        if walk_whole_path(search, DROPS, &best):
            search.method = DESCENDING
        else:
            memset(search.barred, 0, search.plan.n_terms)
    return 0
