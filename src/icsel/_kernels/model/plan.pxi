# What to search and how: the options, as the compiled code reads them.

METHODS = (
    "auto", "comparative", "reversed", "adapted_reversed", "descending", "forward", "stepwise",
    "nested", "global",
)

cdef enum Method:
    AUTO, COMPARATIVE, REVERSED, ADAPTED_REVERSED, DESCENDING, FORWARD, STEPWISE, NESTED, GLOBAL

# What a table of penalties depends on.
cdef struct Sizes:
    double n
    Int wide, n_candidates, n_kept, most


@cython.final
cdef class Plan:
    cdef readonly Int n_slots, n_terms
    cdef readonly object dtype
    cdef Method method
    cdef bint intercept, log_form, per_variance, auto_criterion, start_full, has_max_size
    cdef Int max_size
    cdef Int widest_term  # in slots
    cdef Int* category_of_slot
    cdef Int* slots  # term t has slots[term_start[t]:term_start[t + 1]]
    cdef Int* term_start
    cdef uint8_t* kept
    cdef uint8_t* starts
    cdef uint8_t* is_parent
    cdef Int n_links  # child[i] may be in a model only with parent[i]
    cdef Int* child
    cdef Int* parent
    cdef const double* directions
    cdef object penalties, directions_owner
    cdef dict tables
    cdef Arena arena

    def __init__(self, *, term_of_slot, category_of_slot, Int n_terms, method, bint intercept,
                 penalties, bint log_form, bint per_variance=False, bint auto_criterion=False,
                 keep=(), start=(), bint start_full=False, max_size=None, parents=None,
                 directions=None):
        self.arena = Arena.__new__(Arena)
        self.n_slots = len(term_of_slot)
        self.n_terms = n_terms
        self.dtype = record_dtype(self.n_slots, n_terms)
        self.method = METHODS.index(method)
        self.intercept = intercept
        self.penalties = penalties
        self.tables = {}
        self.log_form = log_form
        self.per_variance = per_variance
        self.auto_criterion = auto_criterion
        self.start_full = start_full
        self.has_max_size = max_size is not None
        self.max_size = min(max_size, n_terms) if self.has_max_size else n_terms
        self.group_slots(term_of_slot, category_of_slot)
        self.link(parents or ())
        self.kept = self.with_parents(keep)
        self.starts = self.with_parents(start)
        if sum(self.kept[:n_terms]) > self.max_size:
            raise ValueError(f"max_size={max_size} is less than the kept terms and their parents")
        if directions is not None:
            self.directions_owner = np.array(directions, float, order="C").reshape(
                self.n_slots, self.n_slots
            )
            self.directions = <double*>cnp.PyArray_DATA(self.directions_owner)

    cdef Int checked(self, Int term) except -1:
        if not 0 <= term < self.n_terms:
            raise ValueError(f"there is no term {term} among {self.n_terms}")
        return term

    cdef int group_slots(self, term_of_slot, category_of_slot) except -1:
        cdef Int* end = self.arena.integers(self.n_terms + 2)
        cdef Int slot, term
        self.slots = self.arena.integers(self.n_slots)
        self.category_of_slot = self.arena.integers(self.n_slots)
        memset(end, 0, (self.n_terms + 2) * sizeof(Int))
        for slot in range(self.n_slots):
            self.category_of_slot[slot] = category_of_slot[slot]
            end[self.checked(term_of_slot[slot]) + 2] += 1
        for term in range(self.n_terms):
            self.widest_term = max(self.widest_term, end[term + 2])
            end[term + 2] += end[term + 1]
        for slot in range(self.n_slots):
            term = term_of_slot[slot]
            self.slots[end[term + 1]] = slot
            end[term + 1] += 1
        self.term_start = end
        return 0

    cdef int link(self, parents) except -1:
        cdef Int i
        links = [(child, parent) for child, needed in enumerate(parents) for parent in needed]
        self.n_links = len(links)
        self.child = self.arena.integers(self.n_links)
        self.parent = self.arena.integers(self.n_links)
        self.is_parent = self.arena.flags(self.n_terms)
        for i, (child, parent) in enumerate(links):
            self.child[i] = self.checked(child)
            self.parent[i] = self.checked(parent)
            self.is_parent[self.parent[i]] = True
            if self.method in (COMPARATIVE, REVERSED, ADAPTED_REVERSED) or (
                self.method == NESTED and parent > child
            ):
                raise ValueError(
                    f"method={METHODS[self.method]!r} cannot keep an interaction with the terms "
                    "it contains; use 'descending', 'forward', 'stepwise' or 'global'"
                )
        return 0

    cdef uint8_t* with_parents(self, terms) except NULL:
        cdef uint8_t* flags = self.arena.flags(self.n_terms)
        cdef bint grown = True
        cdef Int i
        for term in terms:
            flags[self.checked(term)] = True
        while grown:
            grown = False
            for i in range(self.n_links):
                if flags[self.child[i]] and not flags[self.parent[i]]:
                    flags[self.parent[i]] = grown = True
        return flags

    cdef int fetch_penalties(self, double* out, Sizes sizes) except -1 with gil:
        key = (<bint>sizes.wide, sizes.n, sizes.n_candidates, sizes.n_kept, sizes.most)
        table = self.tables.get(key)
        if table is None:
            table = np.array(self.penalties(*key), float).reshape(sizes.most + 1)
            if len(self.tables) * (sizes.most + 32) > 100_000:
                self.tables.clear()
            self.tables[key] = table
        copy(out, <double*>cnp.PyArray_DATA(table), sizes.most + 1)
        return 0
