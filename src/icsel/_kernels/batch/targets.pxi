# Many targets on one X.


@cython.final
cdef class Targets(Batch):
    """X is factored once. Panels of targets extend its factor, and each target's is cut out.

    Where that would lose accuracy, the panel is reduced together with X by the stable route.
    A target that is not `shared`, having gaps or weights of its own, is reduced by itself.
    """

    cdef Rows rows  # [X, one target]
    cdef Rows targets
    cdef Rows panel_rows  # [X, a panel of targets]
    cdef Reducer panel_reducer
    cdef Projector projector  # or None
    cdef const uint8_t[::1] shared
    cdef Int panel, panel_width, current, weight_stride
    cdef bint panel_is_reduced

    def __init__(self, Plan plan not None, panels, targets, weights, bint frequency,
                 bint drop_missing, shared, Int panel_width):
        cdef Int n_rows = len(targets[0])
        blank = np.broadcast_to(0.0, n_rows)
        self.targets = Rows(targets, blank, None, False, False)
        self.setup(plan, self.targets.n_slots)
        if len(shared) != self.n_items or not (
            weights is None or weights.shape == (n_rows, self.n_items)
        ):
            raise ValueError("`shared` and the weights must have a column for each target")
        self.rows = Rows(panels, blank, weights, frequency, drop_missing)
        self.weight_stride = 0 if weights is None else weights.strides[1]
        self.expect_spans(self.rows, n_rows, n_rows)
        self.shared = shared.view(np.uint8)
        self.panel, self.panel_width = -1, panel_width
        if n_rows >= plan.n_slots and shared.any():
            blanks = np.broadcast_to(0.0, (n_rows, panel_width - 1))
            self.panel_rows = Rows([*panels, blanks], blank, weights, frequency, drop_missing)
            self.panel_reducer = new_reducer(self.panel_rows, n_rows, False)
            if self.n_items > panel_width and self.reducer.by_levels is None:
                self.factor_design(span_of(0, n_rows, NULL))

    cdef int factor_design(self, Span span) except -1:
        cdef Projector projector = new_projector(self.plan.n_slots, self.panel_width)
        cdef bint safe
        with nogil:
            safe = span.count <= PIECE_ROWS and projector.factor_design(self.reducer, span)
        self.projector = projector if safe else None
        return 0

    cdef int solve_item(self, Int item, Record* record) except -1 nogil:
        self.place(self.rows, 0, item)
        if self.shared[item] and self.panel_reducer is not None:
            if self.panel != item // self.panel_width:
                self.reduce_panel(item // self.panel_width)
            if self.panel_is_reduced:
                self.cut(self.reducer.factor, self.panel_reducer.factor, item % self.panel_width)
                return self.solve_factor(self.search, self.reducer.factor, record)
        self.rows.find_runs()
        if self.rows.weighted:
            displace(&self.rows.weights, (item - self.current) * self.weight_stride)
        self.current = item
        return self.solve_span(span_of(0, self.rows.n_rows, NULL), record)

    cdef void place(self, Rows rows, Int position, Int target) noexcept nogil:
        """Put a target, or the blank column that follows them all, at a position after X."""
        cdef Column* column = &rows.columns[self.rows.n_columns - 1 + position]
        column[0] = self.targets.columns[target]
        column.slot = self.plan.n_slots + position

    cdef int reduce_panel(self, Int panel) except -1 nogil:
        cdef Span span = span_of(0, self.rows.n_rows, NULL)
        cdef Int position, target
        for position in range(self.panel_width):
            target = panel * self.panel_width + position
            if target >= self.n_items or not self.shared[target]:
                target = self.n_items
            self.place(self.panel_rows, position, target)
        self.panel_rows.find_runs()
        self.panel, self.panel_is_reduced = panel, False
        if self.projector is None or not self.projector.extend(self.panel_reducer, span):
            self.panel_reducer.reduce(span)
        self.panel_is_reduced = True
        return 0

    cdef void cut(self, Factor out, Factor whole, Int position) noexcept nogil:
        """A target's residual on X is all of its column that lies below X's rows."""
        cdef Int i, y = out.width - 1, column = y + position
        clear(out.r, out.width)
        for i in range(y):
            copy(at(out.r, i, i), at(whole.r, i, i), y - i)
            at(out.r, i, y)[0] = at(whole.r, i, column)[0]
        at(out.r, y, y)[0] = column_norm(corner(whole.r, y, 0), position + 1, column)
        copy(out.offsets, whole.offsets, y)
        copy(out.rounding, whole.rounding, y)
        out.offsets[y], out.rounding[y] = whole.offsets[column], whole.rounding[column]
        out.n, out.log_weights = whole.n, whole.log_weights
