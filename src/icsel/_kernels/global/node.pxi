# A node of the global search: some terms fixed in, some out, and the triangular factor of the
# free columns and y with the fixed ones projected out. Only rotations touch that factor, and all
# else is derived from it afresh at each node, so rounding does not build up along a branch.

cdef enum:
    FREE, FIXED_IN, FIXED_OUT

cdef enum:
    MOST_MEMBERS = 64  # of a circuit or a knot

# Terms that are exactly dependent; see circuits.pxi.
cdef struct Circuit:
    Int count
    Int* members  # in order

# What all the nodes of one problem share.
cdef struct Rules:
    Int n_terms, most_terms, most_k
    bint by_terms  # a model's size is its number of terms, not k
    double doubtful  # a column whose residual is larger surely adds rank
    Int n_links
    const Int* child
    const Int* parent
    const uint8_t* is_parent
    Int n_circuits
    Circuit* circuits
    Int* members  # of them all

cdef struct FreeTerm:
    int term
    int width  # its columns, less those that add no rank to the fixed terms
    bint tangled  # the other free columns may span it, or all but span it

cdef struct Node:
    Int m  # free columns; y is column m
    Int rows  # m + 1, or fewer if the data have too few: the node is then *flat*
    Int n_free, n_in
    Int k, doubt  # the fixed terms have from k to k + doubt coefficients
    Int lo, hi  # the sizes that may still hold a better model
    bint offered  # whether the fixed terms have been tried as a model
    double assured  # no model here has an RSS below this share of what its size needs
    Matrix factor
    double* noise  # a column's residual up to this is surely zero to rounding
    FreeTerm* free  # in the order of their columns
    uint8_t* state  # of each term
    # Where the ascent stands, for a child to go on from.
    bint warm
    double price
    uint32_t seed
    Matrix duals
    Int capacity  # doubles at factor.data, which holds all the arrays


cdef inline Int doubles_in_node(Int m, Int rows, Int n_terms) noexcept nogil:
    return (padded(rows) + LINE + 1) * padded(m + 1) + 2 * n_terms


cdef void lay_out(Node* node, Int n_terms) noexcept nogil:
    """Divide the node's memory, for its numbers of rows and columns."""
    node.factor.stride = padded(node.m + 1)
    node.duals = corner(node.factor, padded(node.rows), 0)
    node.noise = at(node.duals, LINE, 0)
    node.free = <FreeTerm*>(node.noise + node.factor.stride)
    node.state = <uint8_t*>(node.free + n_terms)


cdef void copy_node(Node* target, const Node* node, Int n_terms) noexcept nogil:
    cdef double* memory = target.factor.data
    cdef Int i, capacity = target.capacity
    target[0] = node[0]
    target.factor.data, target.capacity = memory, capacity
    lay_out(target, n_terms)
    for i in range(padded(node.rows)):
        scale(at(target.factor, i, 0), 1, at(node.factor, i, 0), target.factor.stride)
    for i in range(LINE):
        scale(at(target.duals, i, 0), 1, at(node.duals, i, 0), target.factor.stride)
    copy(target.noise, node.noise, node.m)
    memcpy(target.free, node.free, node.n_free * sizeof(FreeTerm))
    memcpy(target.state, node.state, n_terms)


cdef inline bint is_flat(const Node* node) noexcept nogil:
    return node.rows <= node.m


cdef inline double least_rss(const Node* node) noexcept nogil:
    """The RSS with every free term in."""
    return 0 if is_flat(node) else at(node.factor, node.m, node.m)[0] ** 2


cdef inline Int fixed_size(const Node* node, const Rules* rules) noexcept nogil:
    return node.n_in if rules.by_terms else node.k


cdef inline Int least_rank(const FreeTerm* free, const Rules* rules) noexcept nogil:
    """The least that a term adds to k. Only a parent is ever in a model for no rank."""
    return (not rules.is_parent[free.term]) if free.tangled else free.width


cdef inline Int least_size(const FreeTerm* free, const Rules* rules) noexcept nogil:
    return 1 if rules.by_terms else least_rank(free, rules)


cdef inline void shift_left(double* target, const double* row, Int start, Int stop) noexcept nogil:
    """target[start:stop] = row[start + 1:stop + 1]"""
    cdef Int j
    for j in range(start, stop):
        target[j] = row[j + 1]


cdef inline void eliminate_with(
    double* pivots, double* row, Int j, Int start, Int stop
) noexcept nogil:
    """Rotate two rows, which are zero before `start`, so that row[j] is zero to rounding."""
    start = aligned(start)
    rotate(pivots + start, row + start, stop - start, rotation_onto(pivots[j], row[j]))


cdef void forget_column(Node* node, Int j, Int rows) noexcept nogil:
    """Finish the removal of column j, once the first `rows` rows hold the new factor."""
    cdef Int r
    if rows < node.rows:
        fill_zero(at(node.factor, rows, 0), node.factor.stride)
    node.rows = rows
    node.m -= 1
    shift_left(node.noise, node.noise, j, node.m)
    for r in range(LINE):
        shift_left(at(node.duals, r, 0), at(node.duals, r, 0), j, node.m)


cdef void delete_column(Node* node, Int j) noexcept nogil:
    cdef Int i
    for i in range(node.rows):
        shift_left(at(node.factor, i, 0), at(node.factor, i, 0), max(j, i - 1), node.m)
    for i in range(j, node.rows - 1):
        eliminate_with(at(node.factor, i, 0), at(node.factor, i + 1, 0), i, i, node.m)
    forget_column(node, j, min(node.rows, node.m))


cdef void project_out_column(Node* node, Int j) noexcept nogil:
    """Gather column j in the first row, and delete both."""
    cdef Int i
    for i in reversed(range(min(j, node.rows - 1))):
        eliminate_with(at(node.factor, i, 0), at(node.factor, i + 1, 0), j, i, node.m + 1)
    for i in range(node.rows - 1):
        if i <= j:
            copy(at(node.factor, i, 0), at(node.factor, i + 1, 0), j)
        shift_left(at(node.factor, i, 0), at(node.factor, i + 1, 0), max(i, j), node.m)
    forget_column(node, j, node.rows - 1)


cdef void clear_aliased_rows(Node* node) noexcept nogil:
    """Pass each row whose pivot is rounding on to those below, lest noise seem to explain y."""
    cdef double* row
    cdef Int i
    for i in range(0 if is_flat(node) else node.m):
        row = at(node.factor, i, 0)
        if fabs(row[i]) <= node.noise[i]:
            fill_zero(row, i + 1)
            rotate_in(node.factor, row, node.m + 1)
            fill_zero(row, node.factor.stride)


cdef Int release(Node* node, Int term, uint8_t state, FreeTerm* free) noexcept nogil:
    """Move a term from the free list to `free`, and return its first column."""
    cdef Int place = 0, column = 0
    while node.free[place].term != term:
        column += node.free[place].width
        place += 1
    free[0] = node.free[place]
    node.n_free -= 1
    memmove(node.free + place, node.free + place + 1, (node.n_free - place) * sizeof(FreeTerm))
    node.state[term] = state
    return column


cdef void fix_out(Node* node, const Rules* rules, Int term) noexcept nogil:
    """Bar a term, and those that need it. A contradiction leaves the node no size."""
    cdef FreeTerm free
    cdef Int first, j
    if node.state[term] == FIXED_IN:
        node.hi = -1
    if node.state[term] != FREE:
        return
    first = release(node, term, FIXED_OUT, &free)
    for j in reversed(range(first, first + free.width)):
        delete_column(node, j)
    for j in range(rules.n_links):
        if rules.parent[j] == term:
            fix_out(node, rules, rules.child[j])


cdef bint fix_in(Node* node, const Rules* rules, Int term) noexcept nogil:
    """Put a term, and those it needs, in every model. True if others may now be aliased."""
    cdef FreeTerm free
    cdef Int first, j, _, rank = 0, sure = 0
    cdef double norm
    if node.state[term] == FIXED_OUT:
        node.hi = -1
    if node.state[term] != FREE:
        return False
    first = release(node, term, FIXED_IN, &free)
    for _ in range(free.width):
        norm = column_norm(node.factor, node.rows, first) if free.tangled else INFINITY
        if norm > node.noise[first]:
            project_out_column(node, first)
            rank += 1
            sure += norm > rules.doubtful
        else:
            delete_column(node, first)
    sure = max(sure, least_rank(&free, rules))
    node.k += sure
    node.doubt += 0 if rules.by_terms else max(rank - sure, 0)
    node.n_in += 1
    node.offered = False
    for j in range(rules.n_links):
        if rules.child[j] == term:
            free.tangled |= fix_in(node, rules, rules.parent[j])
    return free.tangled


cdef void shed_aliased(Node* node, const Rules* rules, double* scratch) noexcept nogil:
    """Delete the columns that add no rank to the fixed terms and the rest of their own term."""
    cdef Matrix basis = Matrix(scratch, padded(node.rows))
    cdef FreeTerm* free
    cdef double* residual
    cdef double norm
    cdef Int place, i, j, rows, first = 0
    for place in range(node.n_free):
        free = node.free + place
        j = 0
        while free.tangled and j < free.width:
            residual = at(basis, j, 0)
            rows = min(first + free.width, node.rows)
            fill_zero(residual, padded(rows))
            for i in range(rows):
                residual[i] = at(node.factor, i, first + j)[0]
            for i in range(j):
                axpy(residual, -dot(residual, at(basis, i, 0), rows), at(basis, i, 0), rows)
            norm = sqrt(dot(residual, residual, rows))
            if norm > node.noise[first + j]:
                scale(residual, 1 / norm, residual, rows)
                j += 1
            else:
                delete_column(node, first + j)
                free.width -= 1
        first += free.width
    for place in reversed(range(node.n_free)):
        if node.free[place].width == 0 and not rules.is_parent[node.free[place].term]:
            fix_out(node, rules, node.free[place].term)
