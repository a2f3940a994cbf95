//! The files on which executables are timed as filters.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;

pub const ROWS: usize = 10_000_000;

/// Prices in cents and small quantities, of which one in twenty is a refund.
fn entries(rows: usize) -> impl Iterator<Item = [i64; 2]> {
    let mut random = Rng::with_seed(1);
    (0..rows).map(move |_| [random.i64(50..10_000), random.i64(1..8) * if random.u8(..20) == 0 { -1 } else { 1 }])
}

pub fn write_ledger(file: impl Write, rows: usize) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    writeln!(file, "price,qty")?;
    entries(rows).try_for_each(|[price, qty]| writeln!(file, "{price},{qty}"))?;
    file.flush()
}

pub fn write_files(folder: &Path) -> io::Result<()> {
    let create = |name| File::create(folder.join(name));
    write_ledger(create("ledger.csv")?, ROWS)?;
    let (mut raw, mut json) = (BufWriter::new(create("ledger.raw")?), BufWriter::new(create("ledger.jsonl")?));
    for [price, qty] in entries(ROWS) {
        raw.write_all([price.to_le_bytes(), qty.to_le_bytes()].as_flattened())?;
        writeln!(json, r#"{{"price":{price},"qty":{qty}}}"#)?;
    }
    raw.flush().and(json.flush())?;
    write_prices(create("prices.csv")?)?;
    write_ticks(create("trades.csv")?, "price", ROWS, 1)?;
    write_ticks(create("fills.csv")?, "price", ROWS / 2, 2)?;
    write_ticks(create("quotes.csv")?, "bid", ROWS / 2, 3)
}

/// Prices for 500 symbols, a few milliseconds apart.
fn write_ticks(file: File, price_header: &str, rows: usize, seed: u64) -> io::Result<()> {
    let (mut file, mut random, mut at) = (BufWriter::new(file), Rng::with_seed(0), 0);
    let symbols: Vec<String> = (0..500).map(|index| (0..2 + index % 4).map(|_| random.uppercase()).collect()).collect();
    random.seed(seed);
    writeln!(file, "at,symbol,{price_header},size")?;
    for _ in 0..rows {
        at += random.u64(1..8);
        let (hour, minute, second, millisecond) = (at / 3_600_000, at / 60_000 % 60, at / 1000 % 60, at % 1000);
        let (symbol, price, size) = (&symbols[random.usize(..500)], 20.0 + 180.0 * random.f64(), random.u32(1..1000));
        writeln!(file, "2024-03-01T{hour:02}:{minute:02}:{second:02}.{millisecond:03}Z,{symbol},{price:.2},{size}")?;
    }
    file.flush()
}

fn write_prices(file: File) -> io::Result<()> {
    let (mut file, mut random) = (BufWriter::new(file), Rng::with_seed(1));
    writeln!(file, "date,open,high,low,close,volume")?;
    for row in 0..ROWS {
        let (year, month, day) = (1990 + row / 336 % 40, 1 + row / 28 % 12, 1 + row % 28);
        let (low, range) = (20.0 + 180.0 * random.f64(), 5.0 * random.f64());
        let (open, high, close) = (low + range * random.f64(), low + range, low + range * random.f64());
        writeln!(file, "{year}-{month:02}-{day:02},{open:.2},{high:.2},{low:.2},{close:.2},{:.1}", 1e6 * random.f64())?;
    }
    file.flush()
}
