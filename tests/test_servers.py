"""Safe inside a server: among threads and processes, under Ctrl-C, and for call after call."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import icsel

KINDS = ["select", "global", "problems", "targets", "groups", "windows", "with BLAS"]


def answer(kind, n=4000, **options):
    """Make one kind of call, large enough by default to be shared among threads."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 120 if kind == "with BLAS" else 8))
    y = X[:, 0] + rng.standard_normal(n)
    if kind in ("select", "global"):
        options["method"] = "global" if kind == "global" else "auto"
        return icsel.select(X, y, **options).coef
    if kind == "problems":
        stack, Y = X.reshape(-1, 40, 8).repeat(20, axis=0), y.reshape(-1, 40).repeat(20, axis=0)
        return icsel.select_many(stack, Y, **options).coef
    if kind == "targets":
        return icsel.select_many(X, y[:, None] + rng.standard_normal((n, 100)), **options).coef
    if kind == "windows":
        return icsel.select_rolling(X, y, 70, **options).coef
    return icsel.select_by(
        X, y, np.arange(n) % (8 if kind == "with BLAS" else n // 40), **options
    ).coef


def all_answers(**options):
    return [answer(kind, **options) for kind in KINDS]


@pytest.fixture(scope="module")
def serial():
    return all_answers(n_threads=1)


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def threads_at_work():
    """Return the threads that a batch ran on, and BLAS's thread counts as they saw them."""
    threads, counts = set(), set()

    def penalty(n):
        threads.add(threading.current_thread().name)
        if threading.current_thread().name.startswith("icsel"):
            counts.update(blas_threads())
        return 2

    X = np.random.default_rng(0).standard_normal((20_000, 121))
    by = np.repeat(np.arange(20), np.arange(981, 1020, 2))
    icsel.select_by(X[:, 1:], X[:, 0], by, criterion=icsel.GIC(penalty))
    return {name for name in threads if name.startswith("icsel")}, counts


def test_calls_from_many_threads_give_the_serial_answers_and_restore_blas(serial):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(6) as pool:
        before, running = blas_threads(), threading.active_count()
        np.testing.assert_equal(list(pool.map(answer, KINDS * 3)), serial * 3)
        assert blas_threads() == before
    assert threading.active_count() == running


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods()[:2])
def test_calls_work_in_children(serial, start):
    answer("windows", n_threads=2)  # the parent has used threads
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        np.testing.assert_equal(pool.submit(all_answers, n_threads=2).result(120), serial)


def test_joblib_workers_start_no_threads_beyond_their_share(serial):
    joblib = pytest.importorskip("joblib")
    with joblib.parallel_config("loky", n_jobs=2, inner_max_num_threads=1, idle_worker_timeout=2):
        answers, (workers, _) = joblib.Parallel()(
            joblib.delayed(call)() for call in (all_answers, threads_at_work)
        )
    np.testing.assert_equal(answers, serial)
    assert not workers


def test_a_batch_takes_the_threads_of_blas_instead_of_adding_to_them():
    with threadpool_limits(2, "blas"):
        if set(blas_threads()) != {2}:
            pytest.skip("this BLAS has no thread count to set")
        workers, counts = threads_at_work()
    assert 1 <= len(workers) <= 2
    assert counts == {1}


@pytest.mark.skipif(os.name != "posix", reason="needs a signal to one thread")
@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_stops_items_that_would_run_for_hours(n_threads):
    X = np.random.default_rng(0).standard_normal((4, 330, 301))
    interrupt = threading.Timer(
        0.3, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)
    )
    before, handler = blas_threads(), signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            icsel.select_many(
                X[..., 1:], X[..., 0], criterion="aic", method="global", n_threads=n_threads
            )
    finally:
        interrupt.cancel()
        signal.signal(signal.SIGINT, handler)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("icsel")]
    assert blas_threads() == before


def failing_windows():
    icsel.select_rolling(np.full((80, 2), np.nan), np.ones(80), 70, on_error="record")


@pytest.mark.parametrize("kind", [*KINDS[:-1], "failing"])
def test_calls_leak_no_memory(kind):
    def held_after(count):
        for _ in range(count):
            failing_windows() if kind == "failing" else answer(kind, 80, n_threads=1)
        gc.collect()
        # The interpreter keeps up to 4,096 of the names that were looked up on types.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return tracemalloc.get_traced_memory()[0]  # the engine's arenas are traced too

    held_after(5)
    tracemalloc.start()
    try:
        before = held_after(20)
        assert held_after(200) - before < 200 * 16
    finally:
        tracemalloc.stop()
