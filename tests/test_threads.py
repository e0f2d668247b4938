import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import icsel
from icsel._threads import (
    _blas_libraries,
    _is_per_thread,
    _set_threads,
    count_parts,
    in_order,
    serial_blas,
    thread_count,
)


def blas_threads():
    return {library.num_threads for library in _blas_libraries()}


@pytest.fixture
def two_blas_threads():
    former = {library: library.num_threads for library in _blas_libraries()}
    _set_threads(dict.fromkeys(former, 2))
    if blas_threads() != {2} or any(map(_is_per_thread, former)):
        _set_threads(former)
        pytest.skip("needs a BLAS with a process-wide count of two threads")
    yield
    _set_threads(former)


@pytest.fixture(scope="module")
def tall():
    rng = np.random.default_rng(2)
    X = rng.standard_normal((800_000, 4))
    assert count_parts(*X.shape) > 2
    return X, X[:, 1] + rng.standard_normal(len(X))


def test_the_thread_count_changes_no_bit(tall):
    X, y = tall
    first, *others = (icsel.select(X, y, n_threads=n).to_dict() for n in (1, 2, 3, None))
    assert others == [first] * 3
    assert first["coef"][1] == pytest.approx(np.polyfit(X[:, 1], y, 1)[0], rel=1e-10)


def test_the_first_bad_row_is_named_across_parts(tall):
    X, y = tall[0], tall[1].copy()
    y[[399_999, 400_000, 700_000]] = np.nan
    with pytest.raises(ValueError, match="y has a missing value in row 399999"):
        icsel.select(X, y, n_threads=4)


def test_a_part_may_lose_all_its_rows(tall):
    X, y = tall[0], tall[1].copy()
    y[:500_000] = np.nan
    expected = icsel.select(X[500_000:], y[500_000:])
    assert icsel.select(X, y, missing="drop").rss == pytest.approx(expected.rss)


@pytest.mark.usefixtures("two_blas_threads")
def test_the_last_user_restores_blas_though_another_thread_limited_it():
    with ThreadPoolExecutor(1) as first:
        first.submit(serial_blas.__enter__).result()
        with serial_blas:
            first.submit(serial_blas.__exit__).result()
            assert (blas_threads(), thread_count(None)) == ({1}, 2)
        assert blas_threads() == {2}


def test_a_per_thread_limit_is_set_and_restored_by_each_thread(monkeypatch):
    class Mkl(threading.local):
        internal_api, num_threads = "mkl", 4

        def set_num_threads(self, count):
            self.num_threads = count

    mkl = Mkl()
    monkeypatch.setattr("icsel._threads._blas_libraries", lambda: [mkl])
    with serial_blas:
        assert (mkl.num_threads, thread_count(None)) == (1, 4)
        assert list(in_order(lambda _: mkl.num_threads, range(3), None)) == [1, 1, 1]
    assert mkl.num_threads == 4


@pytest.mark.usefixtures("two_blas_threads")
def test_calls_from_many_threads_give_the_serial_answers():
    rng = np.random.default_rng(3)
    X, Y = rng.standard_normal((700, 300)), rng.standard_normal((8, 700))

    def solve(i):
        return icsel.select(X[i:], Y[i, i:]).to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, range(8))) == list(map(solve, range(8)))
    assert blas_threads() == {2}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.usefixtures("two_blas_threads")
def test_a_forked_child_does_not_inherit_the_limit():
    barrier = threading.Barrier(2)

    def hold():
        with serial_blas:
            barrier.wait()
            barrier.wait()

    holder = threading.Thread(target=hold)
    holder.start()
    barrier.wait()
    if not (child := os.fork()):
        os._exit(blas_threads() != {2} or thread_count(None) != 2)
    barrier.wait()
    holder.join()
    assert os.waitpid(child, 0)[1] == 0
