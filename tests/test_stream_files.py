"""Saved statistics come back as they were, and any other file gets a clear error."""

import datetime as dt
import hashlib
import json
import os
import pickle
import struct
import subprocess
import sys
import tracemalloc
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from streams import assert_same_model, shops

import icsel
from icsel import SufficientStats

VERSION_1 = Path(__file__).parent / "data" / "version1.icsel"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stats.icsel"


def reloaded(stats, path):
    stats.save(path)
    return SufficientStats.load(path)


def assert_unreadable(path, content, match):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=match):
        SufficientStats.load(path)


def packed(text, numbers):
    body = text + numbers.tobytes()
    sizes = struct.pack("<IIQ", 1, len(text), len(numbers))
    return b"\x89icsel\r\n" + sizes + hashlib.sha256(body).digest() + body


def unpacked(content):
    end = 56 + struct.unpack_from("<I", content, 12)[0]
    return json.loads(content[56:end]), np.frombuffer(content[end:], "<f8").copy()


def version_1_rows():
    """The file has rows 4 on: all were added, with weights "w", and the first four removed."""
    pd = pytest.importorskip("pandas")
    row = np.arange(40)
    sizes = ["small", "medium", "large", "vast"]
    table = pd.DataFrame(
        {
            "price": row * 7 % 11 / 4,
            "région": np.array(["west", "east", "north"])[row % 3],
            "size": pd.Categorical.from_codes(row // 2 % 3, sizes),
            "day": row,
            "day²": row**2,
            "w": 1 + row % 2,
        }
    )
    return table.assign(sales=3 * table["price"] + 5 * (row % 3 == 0) + row * 5 % 7 / 8)


def test_version_1_opens():
    model = SufficientStats.load(VERSION_1).select()
    assert model.terms == ("price", "région", "size", "trend")
    assert (model.selected, model.n) == (("price", "région"), 54)


def test_version_1_goes_on():
    table = version_1_rows()
    stats = SufficientStats.load(VERSION_1).remove(table[4:8], "sales", "w")
    stats.add(table[:2], "sales", "w")
    expected = icsel.select(
        table.drop(range(2, 8)),
        "sales",
        weights="w",
        weight_kind="frequency",
        feature_groups={"day": "trend", "day²": "trend"},
    )
    assert_same_model(stats.select(), expected)


def test_nothing_is_lost(path):
    table = shops(100)
    stats = SufficientStats(fit_intercept=False, missing="drop").add(table[:45], "sales", "w")
    twin = reloaded(stats.remove(table[:5], "sales", "w"), path)
    for each in (stats, twin):
        each.add(table[45:].assign(size="vast"), "sales", "w").remove(table[5:9], "sales", "w")
    assert twin.select().to_dict() == stats.select().to_dict()


@pytest.mark.parametrize("groups", [None, ["a", "a", 1], {0: "a", 1: "a"}])
def test_arrays_and_empty_statistics(path, groups):
    X = np.random.default_rng(0).standard_normal((30, 3))
    stats = reloaded(SufficientStats(feature_groups=groups), path)
    stats = reloaded(stats.add(X, X[:, 0]), path)
    assert_same_model(stats.select(), icsel.select(X, X[:, 0], feature_groups=groups))


def test_labels_keep_their_types(path):
    pd = pytest.importorskip("pandas")
    noon = pd.Timestamp("2024-03-01 12:00:00.000000001", tz=ZoneInfo("Europe/Paris"))
    labels = [
        *("<b>\n\ud800", "", 2**70, True, 2.5, float("inf"), b"\xff", ("a", (1, None)), ()),
        *(frozenset([3]), Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=7), dt.date(2024, 2, 29)),
        *(dt.time(1, 2), dt.timedelta(3, 4, 5), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)),
        *(dt.datetime(2021, 7, 1, tzinfo=noon.tzinfo), noon, pd.Timedelta(7), pd.Period("2024Q1")),
        *(pd.Interval(0.5, 1), pd.Interval(noon, noon, "both"), np.float32(0.1), np.str_("x")),
        np.datetime64("2001-01"),
    ]
    cov = np.eye(len(labels) + 1)
    stats = reloaded(SufficientStats.from_covariance(cov, cov[0], 99, labels), path)
    assert list(map(repr, stats.terms)) == list(map(repr, labels))


def test_bins_as_levels(path):
    table = shops(80)
    table["band"] = pytest.importorskip("pandas").cut(table["price"], [-9, 0, 1, 9])
    stats = reloaded(SufficientStats().add(table[:50], "sales"), path).add(table[50:], "sales")
    assert_same_model(stats.select(keep="band"), icsel.select(table, "sales", keep="band"))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    SufficientStats().add([1], 2).save(path)
    old = path.read_bytes()
    with pytest.raises(TypeError, match="cannot be saved"):
        SufficientStats(feature_groups=[object()]).save(path)

    def full_disk(descriptor):
        raise OSError("no space")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        SufficientStats().save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])


def test_a_process_that_dies_while_saving_leaves_the_old_file(path):
    SufficientStats().add([1], 2).save(path)
    code = (
        "import icsel, os, sys; os.fsync = lambda _: os._exit(9); "
        "icsel.SufficientStats().save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert SufficientStats.load(path).n == 1


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_saving_keeps_the_mode_and_follows_a_link(path):
    SufficientStats().save(path)
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    SufficientStats().add([1], 2).save(link)
    assert (SufficientStats.load(path).n, path.stat().st_mode & 0o777) == (1, 0o600)


def test_every_truncation_and_flipped_bit(path):
    SufficientStats().add([1], 2).save(path)
    good = path.read_bytes()
    for position in range(len(good)):
        assert_unreadable(path, good[:position], "damaged|not a file")
        flipped = bytearray(good)
        flipped[position] ^= 1 << position % 8
        assert_unreadable(path, flipped, "damaged|not a file|version")
    assert_unreadable(path, good + b"\n", "damaged")


def test_foreign_and_newer_files(path):
    for content in (b"x,y\n1,2\n", b"PK\3\4" * 50, pickle.dumps(SufficientStats())):
        assert_unreadable(path, content, "not a file that SufficientStats.save wrote")
    good = VERSION_1.read_bytes()
    assert_unreadable(path, good[:8] + b"\2" + good[9:], "version 2.*upgrade")


def test_claimed_sizes_are_not_believed(path):
    good = VERSION_1.read_bytes()
    header, numbers = unpacked(good)
    header["columns"][1]["levels"] = list(range(20_000))
    contents = [
        good[:12] + b"\xff" * 4 + good[16:],
        good[:16] + struct.pack("<Q", 2**60) + good[24:],
        packed(json.dumps(header).encode(), numbers),
    ]
    tracemalloc.start()
    for content in contents:
        assert_unreadable(path, content, "damaged")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


def test_wrong_contents_under_a_right_checksum(path):
    header, numbers = unpacked(VERSION_1.read_bytes())
    first, *others = header["columns"]
    names = [["os.system", "ls"], ["numpy", "O", "00" * 8], [], 1.5, "size"]
    headers = [
        *([], {}, header | {"columns": None}, header | {"columns": others}),
        header | {"options": header["options"] | {"missing": "guess"}},
        *(header | {"columns": [first | {"name": name}, *others]} for name in names),
    ]
    for text in [b"{", b"\xff", b"[" * 10**5, *(json.dumps(each).encode() for each in headers)]:
        assert_unreadable(path, packed(text, numbers), "damaged")
    for position, value in [(0, -1), (0, 2.5), (3, 0), (-1, np.nan)]:
        wrong = numbers.copy()
        wrong[position] = value
        assert_unreadable(path, packed(json.dumps(header).encode(), wrong), "damaged")
