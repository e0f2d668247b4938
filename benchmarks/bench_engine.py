"""The engine's inner operations: the reduction, rank-one changes, and searches on a factor."""

import shutil

from .hot_path import OPERATIONS
from .instructions import count_instructions


class Time:
    params = (list(OPERATIONS),)
    param_names = ("operation",)
    number = 1  # an operation uses up its state, and asv sets up afresh only between samples
    warmup_time = 0
    repeat = 50

    def setup(self, name):
        self.operation = OPERATIONS[name]()

    def time_operation(self, name):
        self.operation()


class Count:
    params = Time.params
    param_names = Time.param_names
    unit = "instructions"
    timeout = 600

    def setup_cache(self):
        return count_instructions() if shutil.which("valgrind") else {}

    def setup(self, counts, name):
        if not counts:
            raise NotImplementedError("valgrind is not installed")  # asv's way to skip

    def track_instructions(self, counts, name):
        return counts[name]
