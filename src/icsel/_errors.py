"""What the engine raises."""


class BadValue(ValueError):
    """A number that cannot be used. The input layer, which knows the labels, rewords it.

    `slot` counts the design's slots; y follows them, and the weights follow y. `value` is
    NaN for a missing entry; else it is infinite, or a negative or fractional weight.
    """

    def __init__(self, row: int, slot: int, value: float) -> None:
        super().__init__(row, slot, value)
        self.row, self.slot, self.value = row, slot, value
