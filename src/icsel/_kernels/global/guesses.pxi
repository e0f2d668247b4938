# Good models, found quickly: the better the leaders, the more the tree can skip.

cdef enum Stage:
    IMPROVING, GOING_UP, COMING_DOWN, POLISHING, SEEDED

cdef struct Seeding:
    Stage stage
    uint8_t* terms  # where it stands


cdef int seed_once(Search search, Leaders* leaders, Seeding* seeding) except -1 nogil:
    """Take one step along the whole forward path, and then along the whole descending one."""
    cdef Move move
    if seeding.stage == POLISHING:
        seeding.stage = SEEDED
        if not leaders.rules.by_terms:
            memcpy(seeding.terms, model_at(leaders, leaders.order[0]), search.plan.n_terms)
            polish(search, leaders, seeding.terms)
        return 0
    offer(search, leaders, seeding.terms)
    move_model(search, leaders, seeding.terms)
    move = search.best_move(DROPS if seeding.stage == COMING_DOWN else ADDS)
    if move.term >= 0:
        seeding.terms[move.term] ^= 1
        if seeding.stage == IMPROVING:
            if not search.criterion.prefers(move.score, search.model.score()):
                seeding.stage = GOING_UP
    elif seeding.stage != COMING_DOWN and not search.saturated:
        seeding.stage = COMING_DOWN
        search.fill()
        memcpy(seeding.terms, search.model.has, search.plan.n_terms)
    else:
        seeding.stage = POLISHING
    return 0


cdef int polish(Search search, Leaders* leaders, uint8_t* terms) except -1 nogil:
    """Add, drop and swap terms while the criterion falls, and offer the result."""
    cdef Score current
    cdef Move move
    cdef Int _
    for _ in range(MOST_POLISHING_MOVES):
        move_model(search, leaders, terms)
        current = search.model.score()
        move = search.best_move(ADDS | DROPS)
        if move.term >= 0 and search.criterion.prefers(move.score, current):
            terms[move.term] ^= 1
        elif not swap_terms(search, leaders, terms, current):
            break
    return offer(search, leaders, terms)


cdef enum:
    MOST_POLISHING_MOVES = 32
    MOST_SWAPPING_WORK = 20000000  # multiplications in one pass over the terms


cdef int swap_terms(Search search, Leaders* leaders, uint8_t* terms, Score current) except -1 nogil:
    """Make the first swap that lowers the criterion; false if there is none."""
    cdef Move move
    cdef Int term
    if current.k * search.model.design.p * search.model.design.depth > MOST_SWAPPING_WORK:
        return False
    for term in range(search.plan.n_terms):
        if not terms[term]:
            continue
        move_model(search, leaders, terms)
        search.lock_terms()
        if not search.locked[term]:
            search.model.move(term)
            move = search.best_move(ADDS)
            if move.term not in (-1, term) and search.criterion.prefers(move.score, current):
                terms[term], terms[move.term] = False, True
                return True
    return False
