# Exact dependencies among terms of one column each: a sum and its parts, a full set of 0/1 columns.
#
# A *circuit* is a dependent set with no smaller one inside. All its members but any one span the
# same space, so models that differ only in that one tie, and the one without the last member wins.
# The tree holds that model alone, and `offer` reaches the others from it by swaps.

cdef enum:
    MEMBERS_PER_TERM = 4  # the room for all circuits; one that is not listed only costs time

cdef double LEAST_PART = 1e-4  # of a member in its circuit, relative to the last


cdef void find_circuits(Search search, Explorer* explorer, Node* root) noexcept nogil:
    """List the circuit that each aliased column makes with those before it."""
    cdef Rules* rules = &explorer.leaders.rules
    cdef Int columns[MOST_MEMBERS]
    cdef Circuit circuit = Circuit(0, rules.members)
    cdef Int i, j, room = MEMBERS_PER_TERM * rules.n_terms
    clear_aliased_rows(root)
    list_lone_columns(search, explorer, root)
    measure_columns(&explorer.bound, root)
    for j in range(root.m):
        if explorer.listed[j] < 0 or at(root.factor, j, j)[0]:
            continue
        circuit.count = find_members(explorer, root, j, columns)
        if not 1 < circuit.count <= room:
            continue
        for i in range(circuit.count):
            circuit.members[i] = explorer.listed[columns[i]]
        if is_exact(search, &explorer.bound, root, circuit, columns):
            rules.circuits[rules.n_circuits] = circuit
            rules.n_circuits += 1
            circuit.members += circuit.count
            room -= circuit.count


cdef void express_column(double* coef, Matrix factor, Int column) noexcept nogil:
    """Regress a column on those before it that have a pivot."""
    cdef double total
    cdef Int i, j
    for i in reversed(range(column)):
        total = at(factor, i, column)[0]
        for j in range(i + 1, column):
            total -= at(factor, i, j)[0] * coef[j]
        coef[i] = total / at(factor, i, i)[0] if at(factor, i, i)[0] else 0.0


cdef Int find_members(
    Explorer* explorer, const Node* root, Int last, Int* columns
) noexcept nogil:
    """List the columns that make up `last`, and then it. 0 if they cannot be a circuit."""
    cdef const double* square = explorer.bound.square
    cdef double* coef = explorer.bound.b
    cdef Int j, count = 0
    express_column(coef, root.factor, last)
    coef[last] = -1
    for j in range(last + 1):
        if coef[j] ** 2 * square[j] > LEAST_PART ** 2 * square[last]:
            if explorer.listed[j] < 0 or count == MOST_MEMBERS:
                return 0
            columns[count] = j
            count += 1
    return count


cdef bint is_exact(
    Search search, Bound* bound, const Node* root, Circuit circuit, const Int* columns
) noexcept nogil:
    """Refit on the members alone. Is the residual so small that the swaps are ties?"""
    cdef Matrix small = bound.gram
    cdef double* row = bound.inverse.data
    cdef double* coef = bound.b
    cdef double blur = 0
    cdef Int i, j, last = circuit.count - 1
    fill_zero(small.data, circuit.count * small.stride)
    for i in range(columns[last] + 1):
        fill_zero(row, padded(circuit.count))
        for j in range(circuit.count):
            row[j] = at(root.factor, i, columns[j])[0]
        rotate_in(small, row, circuit.count)
    express_column(coef, small, last)
    coef[last] = -1
    for j in range(circuit.count):
        if j < last and not at(small, j, j)[0] ** 2 > LEAST_PART ** 2 * bound.square[columns[j]]:
            return False
        i = search.model.design.first[circuit.members[j]]
        blur += fabs(coef[j]) * search.model.design.blur[i]
    return fabs(at(small, last, last)[0]) <= 2 * blur


cdef void bar_later_bases(Node* node, const Rules* rules) noexcept nogil:
    """No model may span a circuit with the help of its last member."""
    cdef Circuit circuit
    cdef Int i, j, spare, last
    for i in range(rules.n_circuits):
        circuit = rules.circuits[i]
        last, spare = circuit.members[circuit.count - 1], circuit.count - 2
        for j in range(circuit.count):
            spare -= node.state[circuit.members[j]] == FIXED_IN
        if spare <= 0 and (spare < 0 or node.state[last] == FREE):
            fix_out(node, rules, last)
        elif spare == 0 and node.state[last] == FIXED_IN:
            for j in range(circuit.count):
                if node.state[circuit.members[j]] == FREE:
                    fix_out(node, rules, circuit.members[j])


cdef int offer_later_bases(Search search, Leaders* leaders, uint8_t* terms) except -1 nogil:
    """Offer the models that tie with this one by having the last member of a circuit."""
    cdef Circuit circuit
    cdef Int i, j, present, term, last
    for i in range(leaders.rules.n_circuits):
        circuit = leaders.rules.circuits[i]
        last, present = circuit.members[circuit.count - 1], 0
        for j in range(circuit.count):
            present += terms[circuit.members[j]]
        if terms[last] or present < circuit.count - 1:
            continue
        for j in reversed(range(present)):
            term = circuit.members[j]
            terms[term], terms[last] = False, True
            offer(search, leaders, terms)
            terms[term], terms[last] = True, False
    return 0
