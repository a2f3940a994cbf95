//! Several inputs and timers, against a plain model, however the calls are cut.

use l1c::interface::{Order, Status};
use l1c::l0::interpret::{Feed, Io, Machine, read_scalar};
use l1c::l0::{Role, Unit};
use l1c::scalar::{Fault, Scalar};

use super::{at_each_level, emit};

/// The streams as listed, with the period of each timer.
const PERIODS: [Option<i128>; 4] = [None, Some(30), None, Some(20)];
/// A record of `b` with this value faults.
const POISON: u64 = 13;

fn program(key: Scalar) -> Unit {
    emit(&format!(
        "input a(at: {key})  input slow(at: {key}) every 30  input b(value: u64, at: {key})  input fast(at: {key}) every 20
         output o(source: u64, at: i64, sum: u64, step: u64)
         actor log {{
             state {{ sum: u64 }}
             initially {{ sum += 100 }}
             fn note(source: u64, at: {key}) {{ emit(o(source, at as% i64, sum, step())) }}
             on each a {{ note(0, a.at) }}
             on each slow {{ note(1, slow.at) }}
             on each b {{ sum += b.value  assert(b.value != {POISON})  note(2, b.at) }}
             on each fast {{ note(3, fast.at) }}
         }}
         core main {{ steps: per a, slow, b, fast by at }}"
    ))
}

#[derive(Debug, PartialEq)]
enum Event {
    /// The fields of `o`.
    Step([u64; 4]),
    Fault(Fault, usize),
}

/// A key and a value.
type Record = (i128, u64);

/// What happens if the host skips each record that faults.
fn model(mut inputs: [&[Record]; 2]) -> Vec<Event> {
    let (mut events, mut latest, mut sum, mut steps) = (Vec::new(), None, 100, 0);
    while let Some((at, side)) = (0..2).filter_map(|side| Some((inputs[side].first()?.0, side))).min() {
        let &(_, value) = inputs[side].split_off_first().unwrap();
        let passed = latest.map_or(0..0, |latest| latest + 1..at + 1);
        let is_tick = |&(at, source): &(i128, usize)| PERIODS[source].is_some_and(|period| at % period == 0);
        let mut due: Vec<_> = passed.flat_map(|at| [(at, 1), (at, 3)]).filter(is_tick).collect();
        let fault = match side {
            _ if latest.is_some_and(|latest| at < latest) => Some(Fault::Order),
            1 if value == POISON => Some(Fault::Assert),
            _ => None,
        };
        due.extend(fault.is_none().then_some((at, 2 * side)));
        for (at, source) in due {
            sum += if source == 2 { value } else { 0 };
            events.push(Event::Step([source as u64, at as u64, sum, steps]));
            (latest, steps) = (Some(at), steps + 1);
        }
        events.extend(fault.map(|fault| Event::Fault(fault, 2 * side)));
    }
    events
}

/// Offers the records and the room in pieces of random sizes.
fn drive(unit: &Unit, key: Scalar, inputs: [&[Record]; 2], random: &mut fastrand::Rng) -> Vec<Event> {
    let (outside, sizes) = (&unit.interface.cores[0], [key.size() as usize, 16]);
    let a = inputs[0].iter().flat_map(|(at, _)| at.to_le_bytes().into_iter().take(sizes[0]));
    let b = inputs[1].iter().flat_map(|&(at, value)| [value, at as u64]).flat_map(u64::to_le_bytes);
    let bytes: [Vec<u8>; 2] = [a.collect(), b.collect()];
    let (mut left, mut events) = (bytes.each_ref().map(Vec::as_slice), Vec::new());
    let mut machine = Machine::new(&unit.cores[0], &unit.interface, 0, ());
    machine.recoverable = true;
    machine.init().unwrap();
    let clock = outside.order.as_ref().unwrap().offset as usize;
    while left.iter().any(|records| !records.is_empty()) {
        let (mut io, most) = (Io::new(outside, &[]), random.choice([2, 40, 400]).unwrap());
        let offered = [0, 1].map(|side| left[side].len().min(random.usize(..most) * sizes[side]));
        io.merged = (0..2)
            .map(|side| Feed { records: &left[side][..offered[side]], has_ended: offered[side] == left[side].len() })
            .collect();
        io.outputs[0].room = random.u32(..most as u32);
        let pauses = random.u8(..4) == 0;
        machine.state_mut()[clock + Order::PAUSES as usize] = pauses.into();
        let status = machine.run(&mut io).unwrap();

        let words: Vec<u64> = io.outputs[0].records.chunks(8).map(|word| read_scalar(word, Scalar::U64)).collect();
        let steps: &[[u64; 4]] = words.as_chunks().0;
        let is_tick = |step: &[u64; 4]| PERIODS[step[0] as usize].is_some();
        assert!(
            !pauses || steps.iter().position(is_tick).is_none_or(|at| at + 1 == steps.len() && status == Status::Full)
        );
        events.extend(steps.iter().copied().map(Event::Step));
        (0..2).for_each(|side| left[side] = &left[side][offered[side] - io.merged[side].records.len()..]);
        let is_awaited = |feed: &Feed| feed.records.is_empty() && !feed.has_ended;
        match status {
            Status::Done => assert!(io.merged.iter().any(is_awaited) || left.iter().all(|records| records.is_empty())),
            Status::Full => assert!(pauses || io.outputs[0].room == 0),
            Status::Fault => {
                let source = machine.state()[clock + Order::SOURCE as usize].into();
                events.push(Event::Fault(machine.fault().unwrap().kind, source));
                left[source / 2] = &left[source / 2][sizes[source / 2]..];
                machine.recover().unwrap();
            }
        }
    }
    events
}

/// Bursts and gaps from `start` on, with a few records that are late or poisoned.
fn records(random: &mut fastrand::Rng, start: i128, key: Scalar) -> Vec<Record> {
    let (mut at, count) = (start, random.usize(..300));
    let mut next = || {
        at += if random.u8(..25) == 0 { random.i128(0..70) } else { random.i128(0..2) };
        let late = if random.u8(..100) == 0 { 5 } else { 0 };
        ((at - late).clamp(key.least(), key.greatest()), random.u64(..100))
    };
    (0..count).map(|_| next()).collect()
}

#[test]
fn steps_come_in_the_order_of_their_keys_at_every_level() {
    let random = &mut fastrand::Rng::with_seed(1);
    for key in [Scalar::I64, Scalar::U64, Scalar::I16, Scalar::U8] {
        let units = at_each_level(program(key), true);
        for start in [key.least(), (key.least() + key.greatest()) / 2 - 100, key.greatest() - 200] {
            for _ in 0..3 {
                let inputs = [(); 2].map(|()| records(random, start, key));
                let inputs = inputs.each_ref().map(Vec::as_slice);
                for unit in &units {
                    assert_eq!(drive(unit, key, inputs, random), model(inputs), "{key} from {start}");
                }
            }
        }
    }
}

#[test]
fn each_input_has_a_batch_loop_in_vectors() {
    let source = "input a(at: i64, x: i64)  input b(at: i64, y: i64)  output o(z: i64)
        actor join { state { y: i64 }  on each b { y = b.y }  on each a { emit(o(a.x ^ y)) } }
        core main { steps: per a, b by at }";
    let [.., optimised] = at_each_level(emit(source), false);
    let functions = &optimised.cores[0].functions;
    assert_eq!(functions.iter().filter(|function| function.role == Role::Helper("batch")).count(), 2);
    assert!(functions.iter().any(|function| function.insts().any(|inst| function[inst].ty.is_vector())));
}

#[test]
fn each_stream_drains_just_what_its_own_step_has_sent() {
    let source = "input a(at: u8)  input b(at: u8)  output o(n: u8)
        actor first { on each a { for i: u8 in 0..100 { if i < a.at { forward(last, One(i)) } } } }
        actor second { on each b { for i: u8 in 0..20 { if i < b.at { forward(last, One(i + 10))  emit(o(9)) } } } }
        actor last { on One(n: u8) { emit(o(n)) } }
        core main { steps: per a, b by at }";
    for unit in at_each_level(emit(source), false) {
        let mut machine = Machine::new(&unit.cores[0], &unit.interface, 0, ());
        let mut io = Io::new(&unit.interface.cores[0], &[]);
        io.merged = [&[1, 3][..], &[2]].map(|records| Feed { records, has_ended: true }).into();
        machine.init().unwrap();
        assert_eq!(machine.run(&mut io), Ok(Status::Done));
        assert_eq!(io.outputs[0].records, [0, 9, 9, 10, 11, 0, 1, 2]);
    }
}
