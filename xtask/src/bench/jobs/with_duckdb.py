"""The filter benchmarks' jobs in DuckDB. `with_duckdb.py JOB` writes to standard output; without a job it only starts."""

import sys

import duckdb

TOTAL = "SELECT sum(price * qty) OVER (ROWS UNBOUNDED PRECEDING)::BIGINT AS total"


def timed(path: str) -> str:
    return f"read_csv('{path}', types = {{'at': 'TIMESTAMP'}})"


QUERIES = {
    "ledger": f"{TOTAL} FROM 'ledger.csv'",
    "json": f"{TOTAL} FROM 'ledger.jsonl'",
    "bars": f"""
        SELECT date_trunc('minute', "at") AS minute, symbol, arg_min(price, "at") AS open, max(price) AS high,
            min(price) AS low, arg_max(price, "at") AS close, sum(size) AS volume
        FROM {timed("trades.csv")} GROUP BY ALL""",
    "as_of": f"""
        SELECT t."at", t.symbol, price, bid FROM {timed("fills.csv")} t
        ASOF LEFT JOIN {timed("quotes.csv")} q ON t.symbol = q.symbol AND t."at" >= q."at"
        """,
}

if __name__ == "__main__":
    duckdb.execute("SET enable_progress_bar = false")
    for job in sys.argv[1:]:
        form = "json" if job == "json" else "csv"
        duckdb.execute(f"COPY ({QUERIES[job]}) TO '/dev/stdout' (FORMAT {form})")
