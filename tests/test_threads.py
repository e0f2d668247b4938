import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import icsel
from icsel._threads import _blas_libraries, count_parts, serial_blas, thread_count


def blas_threads():
    return {library.num_threads for library in _blas_libraries()}


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS cannot be given two threads")
        yield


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
def test_the_last_user_restores_blas():
    with serial_blas:
        with serial_blas:
            assert thread_count(None) == 2
        assert blas_threads() == {1}
    assert blas_threads() == {2}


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
