"""Time icsel beside its peers, and print each ratio beside its target.

Each public module here is a section, with a function `run()` that yields `Line`s. asv imports
these modules too, so they import their peers inside functions.
"""
