//! Lets a pass copy blocks without repairing SSA itself: values that leave them go through locals, and `mem2reg`
//! then joins the copies.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::edit::defining_blocks;
use crate::l0::{Address, Block, Function, Home, Op, Origin, RegionKind, Type, Value};
use crate::opt::manager::Context;

/// `groups` numbers sets of blocks. Afterwards nothing outside a group uses a value that the group defines.
pub fn demote_escaping(function: &mut Function, groups: &IndexVec<Block, Option<usize>>, context: &mut Context) {
    let homes = defining_blocks(function);
    let mut demoter = Demoter { context, cells: FxHashMap::default() };
    for block in function.blocks.indices() {
        let escapes = |value: Value| {
            let group = homes.get(value).copied().flatten().and_then(|home| groups[home]);
            group.is_some() && group != groups[block]
        };
        for inst in std::mem::take(&mut function[block].insts) {
            for position in 0..function[inst].args.len() {
                let arg = function[inst].args[position];
                if escapes(arg) {
                    function[inst].args[position] = demoter.reload(function, block, arg, function[inst].origin);
                }
            }
            function[block].insts.push(inst);
        }
        let (mut terminator, origin) = (function[block].terminator.clone(), function[block].origin);
        terminator
            .map_values(|value| if escapes(value) { demoter.reload(function, block, value, origin) } else { value });
        function[block].terminator = terminator;
    }
    for block in function.blocks.indices().filter(|&block| groups[block].is_some()) {
        let defined: Vec<Value> = function[block].params.iter().chain(&function[block].insts).copied().collect();
        for value in defined {
            if let Some(&cell) = demoter.cells.get(&value) {
                function.append(block, Op::Store(cell), Type::NONE, &[value], function[block].origin);
            }
        }
    }
}

struct Demoter<'a, 'c> {
    context: &'a mut Context<'c>,
    cells: FxHashMap<Value, Address>,
}

impl Demoter<'_, '_> {
    fn reload(&mut self, function: &mut Function, block: Block, value: Value, origin: Origin) -> Value {
        let ty = function[value].ty;
        // It is promoted before it needs any bytes of the frame.
        let add_cell = || self.context.add_region("escaping", ty.size(), RegionKind::Local, Home::Frame(0)).at(0);
        let cell = *self.cells.entry(value).or_insert_with(add_cell);
        let loaded = function.append(block, Op::Load(cell), ty, &[], origin);
        match function[value].op {
            Op::Index(length) | Op::Within(length) => function.append(block, Op::Within(length), ty, &[loaded], origin),
            _ => loaded,
        }
    }
}
