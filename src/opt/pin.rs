//! Gives every variable its slot in memory, so that a debugger can read and change it.

use index_vec::{IndexVec, index_vec};

use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Address, Block, Function, Op, Origin, Value};

pub const PASS: Pass = Pass { name: "pin", requires: &[Fact::Cfg], preserves: CONTROL_FLOW, run };

type Slots = IndexVec<Value, Option<Address>>;

/// The marker of a handler's parameter becomes a store, and each later use of its value a load.
fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    function.promoted.clear();
    let mut slots: Slots = index_vec![None; function.values.len()];
    for &block in &facts.cfg().order {
        let insts = std::mem::take(&mut function[block].insts);
        function[block].insts.reserve(insts.len() + 2);
        for inst in insts {
            for position in 0..function[inst].args.len() {
                let (arg, origin) = (function[inst].args[position], function[inst].origin);
                function[inst].args[position] = reload(function, block, &slots, arg, origin);
            }
            if let (Op::Bind(slot), &[value]) = (function[inst].op, &function[inst].args[..]) {
                function[inst].op = Op::Store(slot);
                if matches!(function[value].op, Op::QueuePop(_)) {
                    slots[value] = Some(slot);
                }
            }
            function[block].insts.push(inst);
        }
        let (mut terminator, origin) = (function[block].terminator.clone(), function[block].origin);
        terminator.map_values(|value| reload(function, block, &slots, value, origin));
        function[block].terminator = terminator;
    }
    true
}

fn reload(function: &mut Function, block: Block, slots: &Slots, value: Value, origin: Origin) -> Value {
    slots[value].map_or(value, |slot| function.append(block, Op::Load(slot), function[value].ty, &[], origin))
}
