"""What the engine raises."""


class BadValue(ValueError):
    """A number that cannot be used. The input layer, which knows the labels, rewords it.

    `slot` counts the design's slots; y follows them, and the weights follow y. `value` is
    NaN for a missing entry; else it is infinite, or a negative or fractional weight.
    """

    def __init__(self, row: int, slot: int, value: float) -> None:
        super().__init__(row, slot, value)
        self.row, self.slot, self.value = row, slot, value


class BadRemoval(ValueError):
    """Rows that cannot be taken out of a factor. The stream, which knows the labels, rewords it.

    Either they are not among its rows (`impossible`), or too few digits would be left. `slot`
    is where that showed: y follows the design's slots, and -1 is the count or the weights.
    """

    def __init__(self, slot: int, impossible: bool) -> None:
        super().__init__(slot, impossible)
        self.slot, self.impossible = slot, impossible
