# Setting up a global search: its memory, once, and then the root of each problem.

cdef enum:
    MOST_GLOBAL_SLOTS = 2000

cdef struct Tree:
    Leaders leaders
    Seeding seeding
    Explorer explorer  # the first, which starts at the root


cdef int refuse_global(Int n_slots) except -1 with gil:
    raise ValueError(
        f"the global search takes at most {MOST_GLOBAL_SLOTS:,} columns, counting each level of "
        f"a categorical, and the design has {n_slots:,}; use method='forward' or 'stepwise'"
    )


cdef Tree* new_tree(Search search, Int count, bint by_terms) except NULL nogil:
    """Prepare to find the best `count` models, or the best with each number of terms."""
    cdef Int n_terms = search.plan.n_terms, width = search.plan.n_slots + 1
    if search.plan.n_slots > MOST_GLOBAL_SLOTS:
        refuse_global(search.plan.n_slots)
    cdef Tree* tree = <Tree*>memset(search.arena.take(1, sizeof(Tree)), 0, sizeof(Tree))
    cdef Leaders* leaders = &tree.leaders
    leaders.rules.n_terms = n_terms
    leaders.rules.most_terms = search.plan.max_size
    leaders.rules.by_terms = by_terms
    leaders.rules.n_links = search.plan.n_links
    leaders.rules.child = search.plan.child
    leaders.rules.parent = search.plan.parent
    leaders.rules.is_parent = search.plan.is_parent
    leaders.rules.circuits = <Circuit*>search.arena.take(n_terms, sizeof(Circuit))
    leaders.rules.members = search.arena.integers(MEMBERS_PER_TERM * n_terms)
    leaders.capacity = count = n_terms + 1 if by_terms else count
    leaders.order = search.arena.integers(count)
    leaders.scores = <Score*>search.arena.take(count, sizeof(Score))
    leaders.bars = <Score*>search.arena.take(count, sizeof(Score))
    leaders.models = <uint8_t*>search.arena.take(count, n_terms)
    leaders.buckets = search.arena.integers(count)
    leaders.next_in_bucket = search.arena.integers(count)
    leaders.twin = search.arena.integers(n_terms)
    leaders.need = search.arena.doubles(max(width, n_terms) + 1)
    search.arena.matrix(&leaders.pristine, width, width)
    tree.seeding.terms = search.arena.flags(n_terms)
    setup_explorer(search, &tree.explorer, leaders)
    return tree


cdef int setup_explorer(Search search, Explorer* explorer, Leaders* leaders) except -1 nogil:
    cdef Int n_terms = search.plan.n_terms, width = search.plan.n_slots + 1
    explorer.leaders = leaders
    explorer.depth = explorer.n_nodes = 0
    explorer.stack = <Node*>search.arena.take(n_terms + 1, sizeof(Node))
    memset(explorer.stack, 0, (n_terms + 1) * sizeof(Node))
    explorer.terms = search.arena.flags(n_terms)
    explorer.listed = search.arena.integers(max(width, n_terms))
    return setup_bound(&explorer.bound, width, n_terms, search.arena)


cdef int reserve(Node* node, Int doubles, Arena arena) except -1 nogil:
    """Memory at least doubles, so what the arena cannot take back stays less than that in use."""
    if node.capacity < doubles:
        doubles = max(doubles, 2 * node.capacity)
        node.factor.data = <double*>arena.take(doubles, sizeof(double))
        node.capacity = doubles
    return 0


cdef int plant(Search search, Tree* tree) except -1 nogil:
    """Start on the problem that the search has just loaded."""
    cdef Leaders* leaders = &tree.leaders
    cdef Node* root = tree.explorer.stack
    cdef Int term
    if leaders.rules.by_terms and not search.saturated:  # only sizes compete: none needs a cap
        search.has_cap, search.cap = False, search.most
    reset_leaders(search, leaders)
    factor_root(search, root, tree.explorer.bound.inverse.data)
    for term in range(search.plan.n_terms):
        if search.plan.kept[term]:
            fix_in(root, &leaders.rules, term)
    root.k, root.doubt = search.empty.k, 0
    root.lo, root.hi = fixed_size(root, &leaders.rules), largest_size(&leaders.rules)
    shed_aliased(root, &leaders.rules, tree.explorer.bound.inverse.data)
    if not search.model.swept and leaders.copies_tie:
        set_twins_aside(search, &tree.explorer, root)
        if not is_flat(root):
            find_circuits(search, &tree.explorer, root)
    tree.explorer.depth, tree.explorer.n_nodes = 1, 0
    tree.seeding.stage = IMPROVING
    memcpy(tree.seeding.terms, search.plan.kept, search.plan.n_terms)
    while tree.seeding.stage == IMPROVING:  # under any time limit, do as well as `forward`
        seed_once(search, leaders, &tree.seeding)
    return 0


cdef int reset_leaders(Search search, Leaders* leaders) except -1 nogil:
    cdef Int i, p = search.model.design.p
    leaders.rules.most_k = search.cap
    leaders.rules.doubtful = leaders.own_slack = 0
    for i in range(p):
        leaders.rules.doubtful += 8 * search.model.design.noise[i]
        leaders.own_slack = max(leaders.own_slack, 4 * DBL_EPSILON / search.model.design.blur[i])
    leaders.rules.n_circuits = leaders.count = leaders.n_scored = leaders.n_moves = 0
    for i in range(leaders.capacity):
        leaders.scores[i].k = leaders.bars[i].k = leaders.buckets[i] = -1
    for i in range(largest_size(&leaders.rules) + 1):
        leaders.need[i] = INFINITY
    for i in range(search.plan.n_terms):
        leaders.twin[i] = -1
    leaders.was_triangular = search.model.design.triangular
    leaders.exact_rss, leaders.copies_tie = 0, True
    if search.model.swept:
        return 0
    for i in range(search.model.design.depth):
        copy(at(leaders.pristine, i, 0), at(search.model.design.r, i, 0), padded(p + 1))
    search.fill()
    cdef Score full = search.model.score()
    cdef double threshold = search.model.tableau.threshold
    if not full.exact:
        threshold += stand_in_noise(search)
    if full.exact or full.rss <= threshold * threshold:
        leaders.exact_rss, leaders.copies_tie = (4 * threshold) ** 2, full.exact
    return refresh_model(search, leaders)


cdef double stand_in_noise(Search search) noexcept nogil:
    """What the full model's threshold may gain if its aliased columns stand in for finer ones."""
    cdef double largest_coef = 0, excess = 0
    cdef Int j
    for j in range(search.model.tableau.rank):
        largest_coef = max(largest_coef, fabs(search.model.tableau.coef[j]))
    for j in range(search.model.design.p):
        if search.model.tableau.position[j] < 0:  # its own noise, less that of its combination
            excess += max(2 * search.model.design.noise[j] - search.model.tableau.noise_of(j), 0)
    return largest_coef * excess


cdef int factor_root(Search search, Node* root, double* row) except -1 nogil:
    """Make the node in which every term is free."""
    cdef Int i, term, p = search.model.design.p, n_terms = search.plan.n_terms, work = 0
    cdef const Int* first = search.model.design.first
    reserve(root, doubles_in_node(p, p + 1, n_terms), search.arena)
    fill_zero(root.factor.data, doubles_in_node(p, p + 1, n_terms))
    root.m, root.rows, root.n_free = p, p + 1, n_terms
    root.n_in = root.k = root.doubt = 0
    root.offered = root.warm = False
    root.assured, root.price, root.seed = 0, 1, 1
    lay_out(root, n_terms)
    copy(root.noise, search.model.design.noise, p)
    for term in range(n_terms):
        root.free[term] = FreeTerm(term, first[term + 1] - first[term], True)
    for i in range(search.model.design.depth):
        copy(row, at(search.model.design.r, i, 0), padded(p + 1))
        rotate_in(root.factor, row, p + 1)
        pulse(&work, i * p)
    clear_aliased_rows(root)
    if search.saturated:  # close up the rows that the data are too few to fill
        root.rows = 0
        for i in range(p + 1):
            if at(root.factor, i, i)[0]:
                copy(row, at(root.factor, i, 0), root.factor.stride)
                fill_zero(at(root.factor, i, 0), root.factor.stride)
                copy(at(root.factor, root.rows, 0), row, root.factor.stride)
                root.rows += 1
    return 0


cdef void set_twins_aside(Search search, Explorer* explorer, Node* root) noexcept nogil:
    """Bar the later copies of a column, each of which would double the tree; see `offer`."""
    cdef Leaders* leaders = explorer.leaders
    cdef Bound* bound = &explorer.bound
    cdef Int* terms = explorer.listed
    cdef Int i, j
    list_lone_columns(search, explorer, root)
    measure_columns(bound, root)
    gram_of_upper(bound.gram, root.factor, root.rows, root.m)
    for i in range(root.m):
        for j in range(i + 1, root.m if terms[i] >= 0 else 0):
            if terms[j] >= 0 and are_twins(search, bound, root, i, j, terms):
                leaders.twin[terms[i]] = terms[j]
                break
    for i in reversed(range(search.plan.n_terms)):
        if leaders.twin[i] >= 0:
            fix_out(root, &leaders.rules, leaders.twin[i])


cdef void list_lone_columns(Search search, Explorer* explorer, const Node* node) noexcept nogil:
    """List each column's term, or -1 if that is wide or in a hierarchy."""
    cdef Int place, term, j, first = 0
    for place in range(node.n_free):
        term = node.free[place].term
        for j in range(first, first + node.free[place].width):
            explorer.listed[j] = term if is_lone_column(search, term) else -1
        first += node.free[place].width


cdef bint is_lone_column(Search search, Int term) noexcept nogil:
    cdef Int i
    for i in range(search.plan.n_links):
        if term in (search.plan.child[i], search.plan.parent[i]):
            return False
    return search.model.design.first[term + 1] == search.model.design.first[term] + 1


cdef inline bint are_twins(
    Search search, const Bound* bound, const Node* node, Int i, Int j, const Int* terms
) noexcept nogil:
    """Whether two columns are so alike that any model ties with its swap of one for the other."""
    cdef double slope = at(bound.gram, i, j)[0] / bound.square[i], rss = 0
    cdef const double* blur = search.model.design.blur
    cdef const Int* first = search.model.design.first
    cdef Int r
    if slope * at(bound.gram, i, j)[0] < (1 - 1e-6) * bound.square[j]:
        return False
    for r in range(node.rows):
        rss += (at(node.factor, r, j)[0] - slope * at(node.factor, r, i)[0]) ** 2
    return sqrt(rss) <= 2 * (blur[first[terms[j]]] + fabs(slope) * blur[first[terms[i]]])
