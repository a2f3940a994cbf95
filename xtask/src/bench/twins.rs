//! Large programs for timing compilers: many monitors that share an input, once in L1 and once in C.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const LINES_AN_ACTOR: usize = 20;

/// A statement that differs between monitors. `@` stands before each state field.
const VARIATIONS: [&str; 4] =
    ["@hash = @hash ^ (d >> 3)", "@peak = @peak - (@peak >> 4)", "@sum = @sum / 2", "@_count = @_count & 1023"];

/// Writes about that many lines of L1 to `path`, and the same job in C beside it.
pub fn write(path: &Path, lines: usize) -> io::Result<()> {
    let (mut l1, mut c) =
        (BufWriter::new(File::create(path)?), BufWriter::new(File::create(path.with_extension("c"))?));
    let (actors, mut random) = (0..lines / LINES_AN_ACTOR, fastrand::Rng::with_seed(1));
    writeln!(l1, "input row(x: i64, y: i64)\noutput alert(id: u32, value: i64)")?;
    writeln!(
        c,
        "typedef long i64; typedef struct {{ i64 x, y; }} Row; typedef struct {{ unsigned id; i64 value; }} Alert;"
    )?;
    writeln!(c, "typedef struct {{ i64 sum, peak, hash, _count; }} Actor;")?;
    for i in actors.clone() {
        let (gain, limit, mix) = (random.u32(2..99), random.u32(1000..99_999), random.u32(1..1 << 30) | 1);
        let variation = VARIATIONS[random.usize(..VARIATIONS.len())];
        let (in_l1, in_c) = (variation.replace('@', ""), variation.replace('@', "a->"));
        writeln!(
            l1,
            "actor a{i} {{
    state {{ sum: i64  peak: i64  hash: i64  _count: i64 }}
    on Sample(x: i64, y: i64) {{
        let d = x * {gain} - y
        sum += d
        hash = hash *% {mix} +% d
        if d > peak {{ peak = d }}
        if sum > {limit} {{
            emit(alert({i}, sum ^ hash))
            {in_l1}
        }} else {{
            _count += 1
        }}
    }}
}}
leaf feed{i} {{
    reads row
    process {{ forward(a{i}, Sample(row.x, row.y)) }}
}}
pipeline p{i} {{ feed{i} -> a{i} }}"
        )?;
        writeln!(
            c,
            "static Alert *a{i}(Actor *a, i64 x, i64 y, Alert *out) {{
    i64 d = x * {gain} - y;
    a->sum += d;
    a->hash = (unsigned long)a->hash * {mix} + d;
    if (d > a->peak) a->peak = d;
    if (a->sum > {limit}) {{
        *out++ = (Alert){{{i}, a->sum ^ a->hash}};
        {in_c};
    }} else {{
        a->_count += 1;
    }}
    return out;
}}"
        )?;
    }
    let [all, feeds, pipelines] =
        ["a", "feed", "p"].map(|stem| String::from_iter(actors.clone().map(|i| format!("{stem}{i}, "))));
    writeln!(l1, "core main {{ actors: [{all}]\n leaves: [{feeds}]\n pipelines: [{pipelines}]\n steps: per row }}")?;
    writeln!(c, "Alert *run(Actor *s, const Row *in, const Row *end, Alert *out) {{\nfor (; in < end; in++) {{")?;
    for i in actors {
        writeln!(c, "out = a{i}(s + {i}, in->x, in->y, out);")?;
    }
    writeln!(c, "}}\nreturn out; }}")?;
    l1.flush().and(c.flush())
}
