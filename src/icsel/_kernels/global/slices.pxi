# The global search as Python drives it: in short slices, between which it may be shared among
# threads, watched, or left unfinished.

@cython.final
cdef class GlobalSearch:
    cdef Factor factor  # a flat one is the design's working copy
    cdef Search search
    cdef Tree* tree
    cdef Explorer** explorers
    cdef Int n_explorers
    cdef PyThread_type_lock lock
    cdef bint halted  # one explorer has stopped, so all do

    def __dealloc__(self):
        if self.lock:
            PyThread_free_lock(self.lock)

    def __init__(self, source, Plan plan not None, Int count, bint by_terms):
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        if plan.n_slots > MOST_GLOBAL_SLOTS:
            refuse_global(plan.n_slots)
        self.factor = factor_of(source, plan)
        self.search = new_search(plan, self.factor.depth, 1)
        self.tree = new_tree(self.search, count, by_terms)
        self.explorers = <Explorer**>self.search.arena.take(1, sizeof(Explorer*))
        self.explorers[0] = &self.tree.explorer
        self.n_explorers = 1
        with nogil:
            self.search.load(self.factor)
            plant(self.search, self.tree)

    cdef int add_explorers(self, Int count) except -1:
        cdef Explorer** explorers = <Explorer**>self.search.arena.take(count, sizeof(Explorer*))
        cdef Int i
        memcpy(explorers, self.explorers, self.n_explorers * sizeof(Explorer*))
        for i in range(self.n_explorers, count):
            explorers[i] = <Explorer*>self.search.arena.take(1, sizeof(Explorer))
            setup_explorer(self.search, explorers[i], &self.tree.leaders)
        self.explorers, self.n_explorers = explorers, count
        if not self.lock:
            self.lock = self.tree.leaders.lock = PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError("icsel could not allocate a lock")
        return 0

    def share(self, Int n_threads):
        cdef Explorer* giver
        cdef Int i, j, n_open = sum([self.explorers[i].depth for i in range(self.n_explorers)])
        if min(n_threads, n_open) > self.n_explorers:
            self.add_explorers(min(n_threads, n_open))
        for i in range(self.n_explorers):
            giver = self.explorers[0]
            for j in range(self.n_explorers):
                if self.explorers[j].depth > giver.depth:
                    giver = self.explorers[j]
            if self.explorers[i].depth == 0 and giver.depth > 1:
                hand_over(giver, self.explorers[i])
        self.halted = False
        return [i for i in range(self.n_explorers) if self.explorers[i].depth]

    def explore(self, Int index, double seconds):
        if not 0 <= index < self.n_explorers:
            raise IndexError(f"there is no explorer {index}")
        cdef Explorer* explorer = self.explorers[index]
        cdef double deadline = monotonic() + seconds
        try:
            with nogil:
                while explorer.depth and not self.halted:
                    advance(self.search, self.tree, explorer)
                    if monotonic() >= deadline:
                        break
        finally:
            self.halted = True

    @property
    def n_nodes(self):
        return sum([self.explorers[i].n_nodes for i in range(self.n_explorers)])

    @property
    def gap(self):
        cdef list places = self.places()
        if not self.tree.leaders.rules.by_terms:
            places = [places.pop()]
        return max([gap_of(self.search, self.explorers, self.n_explorers, i) for i in places])

    @property
    def may_lack_rows(self):
        cdef Leaders* leaders = &self.tree.leaders
        cdef Node* node
        cdef Int i, level, size
        for i in range(self.n_explorers):
            for level in range(self.explorers[i].depth):
                node = self.explorers[i].stack + level
                for size in range(node.lo, node.hi + 1):
                    if bar_of(leaders, size).k < 0:
                        return True
        return False

    cdef list places(self):
        cdef Leaders* leaders = &self.tree.leaders
        if leaders.rules.by_terms:
            return [i for i in range(leaders.capacity) if leaders.scores[i].k >= 0]
        return [leaders.order[i] for i in range(leaders.count)]

    def records(self):
        cdef list places = self.places()
        cdef cnp.ndarray records = new_array(self.search.plan.dtype, len(places))
        for row, place in enumerate(places):
            choose_leader(self.search, self.explorers, self.n_explorers, place)
            report(self.search, <Record*>cnp.PyArray_GETPTR1(records, row))
            PyErr_CheckSignals()
        return records


cdef void hand_over(Explorer* giver, Explorer* taker) noexcept nogil:
    """Move the oldest open node, which as a rule has the most work, with its memory."""
    cdef Node spare = taker.stack[0]
    taker.stack[0] = giver.stack[0]
    taker.depth = 1
    giver.depth -= 1
    memmove(giver.stack, giver.stack + 1, giver.depth * sizeof(Node))
    giver.stack[giver.depth] = spare
