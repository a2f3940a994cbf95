"""Drives the modules made from `bars.l1` and `joined.l1`."""

import threading
import tracemalloc

import bars
import joined
import numpy as np
import pandas as pd
import polars as pl

TIMES = np.array(["2024-03-01T14:30:00", "2024-03-01T14:30:01.500", "2024-03-01T14:31:00"], "M8[ms]")
COLUMNS = {
    "at": TIMES,
    "Ticker": ["AB", "Zürich"[:5], "AB"],
    "side": ["Buy", "Sell", "None"],
    "price": [3.5, None, 2.0],
    "size": [10, 4, 1],
    "tags_0": [0, 0, 0],
    "tags[1]": [0, 0, 1],
}


def raises(kind, words, action):
    try:
        action()
    except kind as error:
        assert words in str(error), error
        return error
    raise AssertionError(f"nothing said {words}")


def run(**changes):
    return bars.Main().run(trade=COLUMNS | changes)


def same(a, b):
    return a.dtype == b.dtype and pd.DataFrame({"x": a.tolist()}).astype(str).equals(pd.DataFrame({"x": b.tolist()}).astype(str))


out = run()
bar = out["bar"]
assert bar["volume"].tolist() == [10, -4, 16] and bar["range"]["low"].tolist() == [3.5, 3.5, 2.0]
assert bar["last"]["present"].tolist() == [True, False, True] and bar["side"].tolist() == [1, -1, bars.Side.None_]
assert (bar["at"] == TIMES).all() and bar["age"][1] == np.timedelta64(1500, "ms")

# Frames go in and come out.
aware = pd.DataFrame(COLUMNS).assign(at=lambda frame: frame["at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
for table in (aware, aware.astype({"side": "category", "size": "Int64"}), pl.DataFrame(COLUMNS)):
    assert same(bars.Main().run(trade=table)["bar"], bar)
assert same(run(at=TIMES.astype(np.int64), side=[1, -1, 5], size=np.array([10.0, 4, 1]))["bar"], bar)
for frame in (out.to_pandas("bar"), out.to_polars("bar")):
    assert list(frame["symbol"]) == COLUMNS["Ticker"] and list(frame["side"]) == COLUMNS["side"]
    assert list(frame["range.low"]) == [3.5, 3.5, 2.0] and str(frame["at"][0]) == "2024-03-01 14:30:00+00:00"
assert out.to_pandas("bar")["last"].isna().tolist() == out.to_polars("bar")["last"].is_null().to_list() == [False, True, False]

# Nothing is lost in silence.
raises(ValueError, "`size` has", lambda: run(size=[1, 2**31, 3]))
raises(ValueError, "in row 2", lambda: run(size=np.array([1, 2, 3.5])))
raises(ValueError, "cannot hold", lambda: run(tags_0=np.array([0, -1, 0], np.int8)))
raises(ValueError, "cannot hold", lambda: run(price=np.array([0, 2**53 + 1, 0])))
raises(ValueError, "longer than 6 bytes", lambda: run(Ticker=["a", "Zürich", "b"]))
raises(ValueError, "is no member of Side", lambda: run(side=["Buy", "Hold", "Buy"]))
raises(ValueError, "is not optional", lambda: run(size=[1, None, 3]))
raises(ValueError, "nanoseconds", lambda: run(at=np.array(["1500-01-01"] * 3, "M8[D]")))
raises(ValueError, "a column of 3 values", lambda: run(size=[1]))
raises(KeyError, "no column `at`", lambda: bars.Main().run(trade={}))
raises(ValueError, "`limit` has", lambda: bars.Main(limit=0.5))

# Params, faults and `finally`.
core = bars.Main(limit=12, band={"low": 3, "high": 4})
fault = raises(bars.Fault, 'fault[assert]: over the "limit", at step 2\n  note: in within_limit', lambda: core.run(trade=COLUMNS))
assert (fault.kind, fault.line, fault.step, fault.outputs["bar"]["range"]["low"].tolist()) == ("assert", 18, 2, [3.5, 3.5])
raises(ValueError, "after a fault", lambda: core.save("never"))
core = bars.Main(venue="")
assert len(core.run(trade=COLUMNS)["bar"]) == 0 and core.state["books"]["volumes"].tolist() == [16, -4, 0, 0]
core.save("bars.state")
assert core.finish()["bar"]["symbol"].tolist() == [b"end"]

resumed = bars.Main(limit=50)
resumed.load("bars.state")
assert resumed.run(trade=COLUMNS)["bar"]["volume"].tolist() == [26, -8, 32] and resumed.state["params"]["limit"] == 50
raises(ValueError, "only the saved state has main.books.volumes[4]: i64", lambda: joined.Main().load("bars.state"))

# Records in the right layout are not copied, and instances run side by side.
many = np.zeros(200_000, bars.TRADE_DTYPE)
many["side"] = bars.Side.Buy
quiet = bars.Main(venue="")
tracemalloc.start()
quiet.run(trade=many)
assert tracemalloc.get_traced_memory()[1] < (len(many) + 1) * bars.BAR_DTYPE.itemsize + many.nbytes // 2
tracemalloc.stop()
counts = []
threads = [threading.Thread(target=lambda: counts.append(len(bars.Main().run(trade=many)["bar"]))) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
assert counts == [len(many)] * 2

# A merge gives the same records whole and in pieces.
quotes, trades = {"at": [1, 12, 31], "bid": [1.5, 2.5, 3.5]}, np.array([0, 12, 30, 45])
whole = joined.Main().run(quote=quotes, trade=trades)["fill"]
assert whole["bid"]["value"].tolist() == [0, 2.5, 2.5, 3.5] and whole["ticks"].tolist() == [0, 1, 3, 4]
core = joined.Main()
pieces = [core.feed(trade=trades[:3]), core.feed(quote=quotes), core.feed(trade=trades[3:]), core.finish()]
assert [row for piece in pieces for row in piece["fill"].tolist()] == whole.tolist()
