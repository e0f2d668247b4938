"""Time icsel beside its peers, on one thread each, and print each ratio beside its target."""

import argparse
import importlib
import os
import pkgutil
import platform

from benchmarks import compare
from benchmarks.compare._report import HEADER


def main():
    modules = pkgutil.iter_modules(compare.__path__)
    sections = [module.name for module in modules if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("section", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    chosen = parser.parse_args().section or sections
    if unknown := set(chosen) - set(sections):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(sections)}")

    # Libraries read these as they load, so NumPy must not be imported before this point.
    for variable in ["OPENBLAS_NUM", "MKL_NUM", "OMP_NUM", "VECLIB_MAXIMUM", "POLARS_MAX"]:
        os.environ[f"{variable}_THREADS"] = "1"
    print(describe_setup())

    short = 0
    for name in chosen:
        section = importlib.import_module(f"{compare.__name__}.{name}")
        print(f"\n{name}: {section.__doc__.splitlines()[0]}\n{HEADER}")
        for line in section.run():
            print(line, flush=True)
            short += not line.met
    print(f"\nTargets missed: {short}")
    return bool(short)


def describe_setup():
    from threadpoolctl import threadpool_info

    from icsel._engine import core

    libraries = {
        f"{library['internal_api']} {library['version']} ({library.get('architecture')})"
        for library in threadpool_info()
    }
    python = f"Python {platform.python_version()} on {platform.machine()}"
    return "; ".join([python, core.__spec__.name, *sorted(libraries)])


if __name__ == "__main__":
    raise SystemExit(main())
