"""The filter benchmarks' jobs in Polars. `with_polars.py JOB` writes to standard output; without a job it only starts."""

import sys

import polars as pl

TOTAL = (pl.col("price") * pl.col("qty")).cum_sum()


def timed(path: str) -> pl.LazyFrame:
    """Polars reads times faster when it is given their format."""
    at = pl.col("at").str.to_datetime("%Y-%m-%dT%H:%M:%S%.3fZ", time_unit="ms", time_zone="UTC", cache=False)
    return pl.scan_csv(path).with_columns(at)


def ledger() -> pl.LazyFrame:
    return pl.scan_csv("ledger.csv").select(total=TOTAL)


def prices() -> pl.LazyFrame:
    return pl.scan_csv("prices.csv", schema_overrides={"date": pl.Date}).select(
        date=pl.col("date").dt.epoch("s"),
        range=pl.col("high") - pl.col("low"),
        change=pl.col("close") - pl.col("open"),
        turnover=pl.col("close") * pl.col("volume"),
    )


def trades() -> pl.LazyFrame:
    return timed("trades.csv").select("at", "symbol", value=pl.col("price") * pl.col("size"))


def bars() -> pl.LazyFrame:
    price = pl.col("price")
    groups = timed("trades.csv").group_by(pl.col("at").dt.truncate("1m").alias("minute"), "symbol")
    return groups.agg(
        open=price.first(), high=price.max(), low=price.min(), close=price.last(), volume=pl.col("size").sum()
    )


def as_of() -> pl.LazyFrame:
    left, right = (timed(path).set_sorted("at") for path in ("fills.csv", "quotes.csv"))
    return left.drop("size").join_asof(right.drop("size"), on="at", by="symbol", check_sortedness=False)


if __name__ == "__main__":
    for job in sys.argv[1:]:
        if job == "json":
            pl.scan_ndjson("ledger.jsonl").select(total=TOTAL).sink_ndjson(sys.stdout.buffer)
        else:
            frame = {"ledger": ledger, "prices": prices, "trades": trades, "bars": bars, "as_of": as_of}[job]()
            frame.sink_csv(sys.stdout.buffer)
