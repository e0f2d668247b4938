"""``python -m icsel.papers`` reproduces the results of Coq (2008) and Suzuki (2010)."""
