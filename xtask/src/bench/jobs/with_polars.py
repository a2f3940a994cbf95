"""The filter benchmarks' jobs in Polars: `with_polars.py JOB FILE` writes CSV to standard output."""

import sys

import polars as pl


def ledger(path: str) -> pl.LazyFrame:
    return pl.scan_csv(path).select(total=(pl.col("price") * pl.col("qty")).cum_sum())


def prices(path: str) -> pl.LazyFrame:
    return pl.scan_csv(path, schema_overrides={"date": pl.Date}).select(
        date=pl.col("date").dt.epoch("s"),
        range=pl.col("high") - pl.col("low"),
        change=pl.col("close") - pl.col("open"),
        turnover=pl.col("close") * pl.col("volume"),
    )


if __name__ == "__main__":
    job, file = sys.argv[1:]
    {"ledger": ledger, "prices": prices}[job](file).sink_csv(sys.stdout.buffer)
