//! Programs with the same streams and very different code, so that one host can run them all.

/// A program from `sample` to `result`, with a model of it. Each overflows on the least sample.
pub struct Shape {
    pub name: &'static str,
    items: &'static str,
    /// What the leaf does with `x`.
    process: &'static str,
    /// The body of the actor `a`.
    actor: &'static str,
    pub model: fn(&[i64]) -> Vec<i64>,
}

pub const SHAPES: [Shape; 4] = [
    Shape {
        name: "map",
        items: "",
        process: "emit(result(abs(x) as i64 * 3 + 1))",
        actor: "on End {}",
        model: |xs| xs.iter().map(|x| x.abs() * 3 + 1).collect(),
    },
    Shape {
        name: "filtered sum",
        items: "",
        process: "forward(a, Add(x))",
        actor: "state { sum: i64 }
            on Add(x: i32) { sum += x as i64  if abs(x) > 400 { emit(result(sum)) } }
            on End { emit(result(sum)) }",
        model: |xs| {
            let sums = (0..xs.len()).filter(|&i| xs[i].abs() > 400).map(|i| xs[..=i].iter().sum());
            sums.chain([xs.iter().sum()]).collect()
        },
    },
    Shape {
        name: "queues",
        items: "const BITS = 3",
        process: "for bit in 0..BITS { if x >> bit & 1 == 1 { forward(a, Count(bit)) } else { forward(a, Check(x)) } }",
        actor: "state { counts: [i64; BITS] }
            on Count(bit: i64) { counts[bit] += 1  emit(result(counts[bit])) }
            on Check(x: i32) { counts[0] += 10  counts[0] -= 10 + 0 * abs(x) as i64 }
            on End { for bit in 0..BITS { emit(result(counts[bit])) } }",
        model: |xs| {
            let (mut counts, mut results) = ([0; 3], Vec::new());
            for bit in xs.iter().flat_map(|x| (0..3).filter(move |bit| x >> bit & 1 == 1)) {
                counts[bit] += 1;
                results.push(counts[bit]);
            }
            results.into_iter().chain(counts).collect()
        },
    },
    Shape {
        name: "locals larger than the stack",
        items: "fn spread(x: i32) -> i64 {
            let table: [i64; 20_000] = [1; 20_000]
            let near: [i64; 1_500] = [2; 1_500]
            table[abs(x)] = x as i64
            near[abs(x)] = 5
            return table[abs(x)] + table[19_999 - abs(x)] + near[abs(x) / 2]
        }",
        process: "if x % 16 == 0 { emit(result(spread(x))) }",
        actor: "on End {}",
        model: |xs| xs.iter().filter(|&x| x % 16 == 0).map(|&x| x + 1 + if x == 0 { 5 } else { 2 }).collect(),
    },
];

pub const BUILDS: [&[&str]; 3] = [&["-O0"], &["-O2"], &["-O2", "--target-cpu", "native"]];

impl Shape {
    pub fn source(&self) -> String {
        let Shape { items, process, actor, .. } = self;
        format!(
            "input sample(value: i32)  output result(value: i64)
            {items}
            actor a {{ {actor} }}
            leaf feed {{ reads sample  process {{ let x = sample.value  {process} }} }}
            leaf close {{ process {{ forward(a, End) }} }}
            pipeline main {{ feed -> a }}
            pipeline end {{ close -> a }}
            core main {{ actors: [a]  leaves: [feed, close]  pipelines: [main]  finally: [end]  steps: per sample }}"
        )
    }
}

pub fn lines(numbers: &[i64]) -> String {
    numbers.iter().map(|number| format!("{number}\n")).collect()
}

/// As many as the hosts read.
pub fn samples() -> Vec<i64> {
    (0..300).map(|index| index * index * 7919 % 2001 - 1000).collect()
}
