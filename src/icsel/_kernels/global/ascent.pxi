# Choosing the bound's q and E. Nothing here can make the bound wrong, only weak.
#
# The best choice solves a semidefinite program. A column's LINE duals are -q_j, then its row of a
# low-rank multiplier for the constraint E >= C. Given the other terms' duals, a term's saddle
# point has a closed form; the ascent moves a line of columns at a time part of the way there.

cdef enum:
    COLD_SWEEPS = 20
    WARM_SWEEPS = 6

# Strong columns would settle at a share near zero, and then rule out no small size.
cdef double LEAST_SHARE = 0.03


cdef void ascend(Bound* bound, Node* node, const Rules* rules, double unit) noexcept nogil:
    """Set `q`, `pushed` and `share`, where each unit of size must take `unit` off the RSS."""
    cdef double inside, wanted = max(node.lo - fixed_size(node, rules), 1), root = sqrt(unit)
    cdef Int j, sweep
    shake_duals(bound, node)
    set_damping(bound, node.m)
    fill_zero(bound.signal, node.m)
    fill_zero(bound.spread, node.m)
    for sweep in reversed(range(WARM_SWEEPS if node.warm else COLD_SWEEPS)):
        inside = 0
        for j from 0 <= j < node.m by LINE:
            inside += update_line(bound, node, rules, j, 1 / root)
        if sweep:  # aim at the least live size, whose bound is the last to fall
            node.price *= sqrt(sqrt(sqrt(min(max(inside / wanted, 0.5), 2))))
            node.price = min(max(node.price, 1e-6), 1)
    node.warm = True
    scale(bound.q, -root, node.duals.data, node.m)
    fill_zero(bound.pushed, padded(node.m))
    combine(bound.pushed, 1, as_column(bound.q), bound.gram, node.m, node.m)


cdef void shake_duals(const Bound* bound, Node* node) noexcept nogil:
    """Add seeded noise to the multiplier, whose rank would otherwise collapse."""
    cdef double sizes[LINE]
    cdef double* draws
    cdef vec total
    cdef Int first, j, r
    for first from 0 <= first < node.m by LINE:
        for j from 0 <= j < LINE by LANES:
            total = splat(0)
            for r in range(LINE):
                total += load(at(node.duals, r, first + j)) * load(at(node.duals, r, first + j))
            store(&sizes[j], total)
        for j in range(LINE):
            if bound.scale[first + j] and 0 < sizes[j] < 1e12:
                sizes[j] = 0.06 * sqrt(sizes[j])
            else:
                sizes[j] = 0.03 if bound.scale[first + j] else 0.0
                for r in range(LINE):
                    at(node.duals, r, first + j)[0] = 0
        node.seed = node.seed * 1664525U + 1013904223U
        draws = &probe_draws[(node.seed >> 8) % (PROBE_ROWS * PROBES - LINE * LINE)]
        for r in range(1, LINE):
            for j from 0 <= j < LINE by LANES:
                total = load(&sizes[j]) * load(draws + r * LINE + j)
                store(at(node.duals, r, first + j), load(at(node.duals, r, first + j)) + total)


cdef void set_damping(Bound* bound, Int m) noexcept nogil:
    """Columns that move together overshoot, the more so the more they are correlated."""
    cdef vec total
    cdef Int i, j
    for j from 0 <= j < padded(m) by LANES:
        total = splat(1e-9)
        for i in range(j & -LINE, (j & -LINE) + LINE):
            total += load(at(bound.gram, i, j)) * load(at(bound.gram, i, j))
        store(bound.damping + j, splat(1.5) / total)
    for j in range(padded(m)):
        bound.damping[j] = min(bound.damping[j], 0.8)


cdef inline double update_line(
    Bound* bound, Node* node, const Rules* rules, Int first, double per_root
) noexcept nogil:
    """Move LINE columns' duals, and return how many of the columns are in, fractionally."""
    cdef vec tile[LINE]
    cdef vec row, total
    cdef double pull[LINE][LINE]  # of the other columns' duals
    cdef double signal[LINE]
    cdef double spread[LINE]
    cdef double inside[LINE]
    cdef double response[2][LINE]  # to the first row of `pull`, and to the others
    cdef double share[LINE]
    cdef double price = node.price, excess, reciprocal, odds, count = 0
    cdef Matrix duals = node.duals
    cdef Int i, j, r
    for j from 0 <= j < LINE by LANES:
        for r in range(LINE):
            tile[r] = -load(at(duals, r, first + j))
        for i in range(node.m):
            row = load(at(bound.gram, i, first + j))
            for r in range(LINE):
                tile[r] += splat(at(duals, r, i)[0]) * row
        tile[0] += load(bound.b + first + j) * splat(per_root)
        total = splat(1e-12)
        for r in range(LINE):
            store(&pull[r][j], tile[r])
            if r:
                total += tile[r] * tile[r]
        store(&signal[j], tile[0] * tile[0] + splat(1e-8))
        store(&spread[j], total)
    if node.n_free != node.m or bound.n_knots:
        copy(bound.signal + first, signal, LINE)
        copy(bound.spread + first, spread, LINE)
    if node.n_free != node.m:
        pool_within_terms(bound, node, rules, first, signal, spread)
    if bound.n_knots:
        pool_within_knots(bound, first, min(first + LINE, node.m), signal, spread)
    for j in range(LINE):
        excess = signal[j] - spread[j] - price
        reciprocal = 1 / sqrt(excess * excess + 4 * signal[j] * spread[j])
        inside[j] = 0.5 + 0.5 * excess * reciprocal
        odds = min(max(signal[j] * reciprocal - inside[j], 1e-7), 1e3)
        response[0][j] = inside[j] + spread[j] * reciprocal - 1
        response[1][j] = odds
        share[j] = max(
            max(odds / (1 + odds), LEAST_SHARE),
            signal[j] * response[0][j] * response[0][j] / price if inside[j] < 0.5 else 0,
        )
    for j from 0 <= j < LINE by LANES:
        store(bound.share + first + j, load(&share[j]))
        for r in range(LINE):
            row = load(at(duals, r, first + j))
            total = load(&pull[r][j]) * load(&response[r > 0][j]) - row
            store(at(duals, r, first + j), row + load(bound.damping + first + j) * total)
    for j in range(min(LINE, node.m - first) if bound.n_knots else 0):
        if bound.knot_of[first + j] and bound.scale[first + j]:
            inside[j] *= bound.knot_of[first + j].size / bound.knot_of[first + j].rank
    for j in range(LINE):
        count += inside[j]
    return count


cdef void pool_within_terms(
    Bound* bound, const Node* node, const Rules* rules, Int line, double* signal, double* spread
) noexcept nogil:
    """A term's columns enter together, so each takes the term's sums for each unit of size."""
    cdef Int place, j, first, stop = 0
    cdef double signals, spreads, per_size
    for place in range(node.n_free):
        first, stop = stop, stop + node.free[place].width
        if first >= line + LINE:
            break
        if stop > line and stop > first + 1 and not node.free[place].tangled:
            signals = spreads = 0
            for j in range(first, stop):
                signals += bound.signal[j]
                spreads += bound.spread[j]
            per_size = 1.0 / least_size(node.free + place, rules)
            for j in range(max(first, line), min(stop, line + LINE)):
                signal[j - line], spread[j - line] = signals * per_size, spreads * per_size


cdef void pool_within_knots(
    const Bound* bound, Int line, Int stop, double* signal, double* spread
) noexcept nogil:
    """As `pool_within_terms`."""
    cdef const Knot* knot
    cdef const Knot* summed = NULL
    cdef double signals = 0, spreads = 0
    cdef Int i, j
    for j in range(line, stop):
        knot = bound.knot_of[j]
        if not (knot and bound.scale[j]):
            continue
        if knot != summed:
            summed, signals, spreads = knot, 0, 0
            for i in range(knot.rank):
                signals += bound.signal[knot.columns[i]]
                spreads += bound.spread[knot.columns[i]]
        signal[j - line], spread[j - line] = signals / knot.size, spreads / knot.size
