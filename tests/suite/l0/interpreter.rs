//! The interpreter, at every stage of the chain.

use l1c::interface::{ExternId, FaultSiteId, Status, offset};
use l1c::l0::interpret::{FaultReport, Host, Io, Machine, Moment, read_scalar};
use l1c::l0::text::parse;
use l1c::l0::{Address, Op, Storage, Unit};
use l1c::opt;
use l1c::scalar::{Bits, Fault, Scalar};

use super::{PRODUCT, VECTORS, at_each_level, emit};

const TOTALS: &str = "input s(x: u32) output o(total: u32)
actor a { state { total: u32 seen: [u8; 2] } on Add(x: u32) {
    seen[1] += 1
    total += x
    emit(o(total)) } }
leaf l { reads s process { forward(a, Add(s.x)) } }
pipeline p { l -> a } core c { actors: [a] leaves: [l] pipelines: [p] steps: per s }";

fn machine<H: Host>(unit: &Unit, host: H) -> Machine<'_, H> {
    let mut machine = Machine::new(&unit.cores[0], &unit.interface, 0, host);
    machine.init().unwrap();
    machine
}

fn bytes(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// The unit as emitted, and after each pass.
fn every_stage(mut unit: Unit, options: opt::Options) -> Vec<(&'static str, Unit)> {
    let mut stages = vec![("emit", unit.clone())];
    let mut observe = |pass, core: &l1c::l0::Core| {
        stages.push((pass, Unit { interface: unit.interface.clone(), cores: vec![core.clone()] }));
    };
    opt::run(&mut unit.cores[0], &unit.interface, 0, options, &mut observe).unwrap();
    stages
}

#[test]
fn the_product_tracker_gives_its_totals_at_every_stage() {
    for (pass, unit) in every_stage(parse(PRODUCT).unwrap(), opt::Options::default()) {
        let mut machine = machine(&unit, ());
        assert_eq!(machine.run(&mut Io::default()), Ok(Status::Done), "{pass}");
        let words: Vec<_> = machine.state().chunks(8).map(|word| read_scalar(word, Scalar::U64)).collect();
        assert_eq!(words[4..8], [4, 12, 84, 8], "{pass}");
        assert_eq!(words[words.len() - 6..], [4, 0, 21, 42, 63, 84], "{pass}");
    }
}

#[test]
fn the_api_behaves_alike_at_every_stage() {
    let input = bytes(&[1, 2, u32::MAX, 4]);
    for (pass, unit) in every_stage(emit(TOTALS), opt::Options::default()) {
        let (mut machine, mut io) = (machine(&unit, ()), Io::new(&unit.interface.cores[0], &input));
        io.outputs[0].room = 1;
        assert_eq!((machine.run(&mut io), io.input.len()), (Ok(Status::Full), 12), "{pass}");
        io.outputs[0].room = 5;
        assert_eq!((machine.run(&mut io), io.input.len()), (Ok(Status::Fault), 8), "{pass}");
        assert_eq!(machine.finish(&mut io), Ok(Status::Fault), "{pass}");
        let fault = FaultReport { kind: Fault::Overflow, line: 4, column: 11, site: FaultSiteId::PLAIN, step: 2 };
        assert_eq!((machine.fault(), &io.outputs[0].records), (Some(fault), &bytes(&[1, 3])), "{pass}");

        machine.init().unwrap();
        assert_eq!([machine.finish(&mut io), machine.finish(&mut io)], [Ok(Status::Done), Ok(Status::Done)], "{pass}");
        assert_eq!(machine.run(&mut io), Ok(Status::Fault), "{pass}");
        assert_eq!(machine.fault().unwrap().kind, Fault::State, "{pass}");
    }
}

#[test]
fn a_recoverable_step_is_taken_back() {
    let (mut unit, input) = (emit(TOTALS), bytes(&[1, u32::MAX, 4]));
    opt::reserve_undo_log(&mut unit).unwrap();
    let stages = every_stage(unit, opt::Options { recoverable: true, ..opt::Options::default() });
    for (pass, unit) in [&stages[0], stages.last().unwrap()] {
        let (mut machine, mut io) = (machine(unit, ()), Io::new(&unit.interface.cores[0], &input));
        machine.recoverable = true;
        assert_eq!(machine.run(&mut io), Ok(Status::Fault), "{pass}");
        machine.recover().unwrap();
        io.input = &io.input[4..];
        assert_eq!((machine.run(&mut io), machine.fault()), (Ok(Status::Done), None), "{pass}");
        assert_eq!(io.outputs[0].records, bytes(&[1, 5]), "{pass}");
        assert_eq!(machine.state()[offset::END as usize..][..6], [5, 0, 0, 0, 0, 2], "{pass}");
    }
}

#[test]
fn vectors_pointers_and_exits() {
    let unit = parse(VECTORS).unwrap();
    let (mut machine, input) = (machine(&unit, ()), bytes(&[1, 2, 3, 4, 1, 0, 0, u32::MAX]));
    let mut io = Io::new(&unit.interface.cores[0], &input);
    assert_eq!(machine.run(&mut io), Ok(Status::Done));
    assert_eq!((&io.outputs[0].records, &machine.state()[40..44]), (&bytes(&[4, 8]), &bytes(&[6])[..]));
    assert_eq!((machine.run(&mut io), io.input.len()), (Ok(Status::Fault), 4));
    assert_eq!(machine.fault().map(|fault| (fault.kind, fault.step)), Some((Fault::Overflow, 3)));
}

#[test]
fn a_broken_bound_or_precondition_is_a_defect() {
    let run = |text: &str, records: &[u32], room| {
        let (unit, input) = (parse(text).unwrap(), bytes(records));
        let (mut machine, mut io) = (machine(&unit, ()), Io::new(&unit.interface.cores[0], &input));
        (io.outputs[0].room, machine.fuel) = (room, 100);
        machine.run(&mut io).unwrap_err().to_string()
    };
    let changed = |old, new| run(&VECTORS.replace(old, new), &[1, 2, 3, 4], 4);
    insta::assert_snapshot!(
        [
            run(VECTORS, &[1, 2, 3], 4),
            run(VECTORS, &[1, 2, 3, 4], 3),
            changed("mul_wrap r10, #4", "within r10 < 2"),
            changed("mul_wrap r10, #4", "quotient r10, #0"),
            changed("mul_wrap r10, #4", "mul_wrap r10, #3"),
            changed("tail_call block, r0", "jump -> spin\nspin:\njump -> spin"),
        ]
        .join("\n")
    );
}

#[test]
fn a_host_answers_calls_and_watches_variables() {
    struct Watcher(Address, Vec<Bits>);
    impl Host for Watcher {
        fn call(&mut self, _: ExternId, arguments: &[Bits]) -> Option<Bits> {
            Some(arguments[0] * 10)
        }

        fn observe(&mut self, moment: Moment) {
            if let Op::Emit(_) = moment.inst.op {
                self.1.push(read_scalar(moment.read(self.0).unwrap(), Scalar::U32));
            }
        }
    }
    let unit = emit(&format!("extern fn f(x: u32) -> u32 {}", TOTALS.replace("s.x", "f(s.x)")));
    let mut variables = unit.cores[0].origins.scopes.iter().flat_map(|scope| &scope.variables);
    let Storage::Memory(_, x) = variables.find(|variable| &*variable.name == "x").unwrap().storage else { panic!() };
    let (mut machine, input) = (machine(&unit, Watcher(x, Vec::new())), bytes(&[1, 2]));
    machine.run(&mut Io::new(&unit.interface.cores[0], &input)).unwrap();
    assert_eq!(machine.host.1, [10, 20]);
    assert_eq!(machine.most_operations, l1c::l0::verify::most_operations(&unit.cores[0]));
}

#[test]
fn initially_runs_once_with_the_params_and_stays_out_of_the_loops() {
    let source = "param scale: u32 = 1  input s(x: u32)  output o(y: u32)
        actor a {
            state { key: u32 }
            initially { for i in 0..1000 { key = key *% 3 +% scale } }
            on each s { emit(o(s.x ^ key)) }
        }";
    let (units, key) =
        (at_each_level(emit(source), false), (0..1000).fold(0u32, |key, _| key.wrapping_mul(3).wrapping_add(7)));
    let input: Vec<u32> = (0..100).collect();
    for unit in &units {
        let (outside, records) = (&unit.interface.cores[0], bytes(&input));
        let (mut machine, mut io) = (machine(unit, ()), Io::new(outside, &[]));
        assert_eq!(machine.run(&mut io), Ok(Status::Done));
        machine.state_mut()[outside.params as usize] = 7;
        for piece in [&records[..200], &records[200..204], &records[204..]] {
            io.input = piece;
            assert_eq!(machine.run(&mut io), Ok(Status::Done));
        }
        assert_eq!(io.outputs[0].records, bytes(&input.iter().map(|x| x ^ key).collect::<Vec<_>>()));
    }
    assert!(units[2].cores[0].functions.iter().any(|function| function.values.iter().any(|inst| inst.ty.is_vector())));
}
