"""Dask collections give the answer of the same rows in memory."""

import os

import numpy as np
import pytest
from streams import assert_same_model, shops

import icsel
from icsel._streams import _dask

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with cluster.get_client() as client:
        yield client


@pytest.fixture(scope="module")
def arrays():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 6))
    X[:, 5] = X[:, 0] - X[:, 1]
    return X, 2 * X[:, 0] + rng.standard_normal(500), rng.uniform(0.5, 2, 500)


@pytest.fixture
def parquet(tmp_path):
    """A folder whose files have different categories, and the table that it holds."""
    table = shops(600)
    for part in range(6):
        rows = table[100 * part : 100 * (part + 1)]
        rows.astype({"region": "category"}).to_parquet(tmp_path / f"{part}.parquet")
    return tmp_path, table


@pytest.mark.parametrize("chunks", [-1, (7, 6), (120, 4), ((0, 499, 1, 0), (1, 5))])
def test_arrays_in_any_chunks(arrays, chunks):
    X, y, weights = arrays
    model = icsel.select(da.from_array(X, chunks), da.from_array(y, 33), weights=weights)
    assert_same_model(model, icsel.select(X, y, weights=weights))


def test_arrays_of_unknown_length(arrays):
    X, y, _ = arrays
    lazy_X, lazy_y = da.from_array(X, (100, 3)), da.from_array(y, 100)
    model = icsel.select(lazy_X[lazy_y > 0], lazy_y[lazy_y > 0])
    assert_same_model(model, icsel.select(X[y > 0], y[y > 0]))


def test_other_entry_points(arrays):
    X, y, _ = arrays
    lazy = da.from_array(X, (100, 6))
    stats = icsel.SufficientStats().add(X[:50], y[:50]).add(lazy[50:], y[50:])
    assert_same_model(stats.select(), icsel.select(X, y))
    for search in (icsel.top_models, icsel.best_per_size):
        assert search(lazy[:, :5], y).ic == pytest.approx(search(X[:, :5], y).ic)


def test_frames():
    table = shops(300)
    lazy = dd.from_pandas(table, npartitions=20)
    lazy, table = lazy[lazy["price"] > 0.8], table[table["price"] > 0.8]  # some partitions empty
    options = {"weight_kind": "frequency", "feature_groups": {"price": "a", "noise": "a"}}
    expected = icsel.select(table, "sales", weights="w", **options)
    assert_same_model(icsel.select(lazy, "sales", weights="w", **options), expected)
    X = lazy.drop(columns=["sales", "w"])
    assert_same_model(icsel.select(X, lazy["sales"], weights=lazy["w"], **options), expected)


def test_a_collection_joins_as_its_rows_would():
    table = shops(100)[["price", "noise", "w", "sales"]]
    groups = ["a", "a", "b"]
    stats = icsel.SufficientStats(feature_groups=groups).add(table[:30], "sales")
    stats.add(dd.from_pandas(table[30:60].iloc[:, ::-1], npartitions=2), "sales")
    y = pytest.importorskip("polars").Series(table["sales"][60:])
    stats.add(da.from_array(table.to_numpy()[60:, :3], 15), y)
    assert_same_model(stats.select(), icsel.select(table, "sales", feature_groups=groups))


def test_an_identifier_is_refused_before_it_is_factored(monkeypatch):
    table = shops(3000).assign(region=[f"shop {row}" for row in range(3000)])
    monkeypatch.setattr(_dask, "added", None)
    with pytest.raises(ValueError, match="3,000 levels in 3,000 rows"):
        icsel.select(dd.from_pandas(table, npartitions=3), "sales")


def test_levels_that_each_partition_has_once_are_no_identifier(client):
    table = shops(1503).assign(region=[f"shop {row}" for row in range(501)] * 3)
    model = icsel.select(dd.from_pandas(table, npartitions=3), "sales", method="forward")
    assert_same_model(model, icsel.select(table, "sales", method="forward"))


def test_bad_collections_change_nothing(arrays):
    X, y, _ = arrays
    table = shops(100)
    frame = dd.from_pandas(table, npartitions=4)
    gappy = np.where(np.arange(500) == 230, np.nan, y)
    stats = icsel.SufficientStats().add(X, y)
    for match, lazy, response in [
        ("block 2, y has a missing value in row 30", da.from_array(X, (100, 6)), gappy),
        ("500 rows, but y", da.from_array(X), y[1:]),
        ("2-D", da.from_array(y), y),
        ("share the partitions", frame, frame["sales"].repartition(npartitions=2)),
        ("share the partitions", frame, table["sales"]),
        ("'sale', which is not a column", frame, "sale"),
    ]:
        with pytest.raises(ValueError, match=match):
            stats.add(lazy, response)
    assert stats.n == 500


def test_parquet_on_a_cluster(client, parquet):
    folder, table = parquet
    frame = dd.read_parquet(folder)
    assert not frame["region"].cat.known
    assert_same_model(icsel.select(frame, "sales"), icsel.select(table, "sales"))
    # Dask may fuse files differently for X and for y, which read different columns.
    X = ["price", "region", "size", "noise"]
    assert_same_model(
        icsel.select(frame[X], frame["sales"]), icsel.select(table[X], table["sales"])
    )


def test_a_worker_dies_part_way(client, arrays, tmp_path):
    X, y, _ = arrays
    marker = tmp_path / "died"

    def fragile(block, block_id=None):
        if block_id[0] == 17 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    lazy = da.from_array(X, (20, 6)).map_blocks(fragile, meta=X[:0])
    assert_same_model(icsel.select(lazy, y), icsel.select(X, y))
    assert marker.exists()
