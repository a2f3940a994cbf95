//! Loop rerolling, the reverse of unrolling. The emitter writes a handler out for each message that is sent to it. Where
//! size comes first, copies that stand in a row become one, in a loop over their arguments.

mod copies;
mod template;

use rustc_hash::FxHashMap;
use template::{Template, Users};

use super::edit::{self, Builder};
use super::manager::Context;
use crate::l0::analysis::Cfg;
use crate::l0::{self, Bias, Block, Edge, Function, Origins, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Comparison};

/// What a loop adds, and each value of an argument that it has to choose, in instructions as emitted. Later passes remove about
/// half of those.
const LOOP_SIZE: usize = 12;
const ARGUMENT_SIZE: usize = 3;

pub fn run(core: &mut l0::Core, context: &mut Context) {
    let handlers = copies::handlers(&core.origins);
    for function in &mut core.functions {
        let rows = copies::cut_out(function, &core.origins, &handlers);
        if !rows.is_empty() {
            reroll(function, &rows, &core.origins, context);
        }
    }
}

/// A row has the first block of each copy, and then the block that follows the last.
fn reroll(function: &mut Function, rows: &[Vec<Block>], origins: &Origins, context: &Context) {
    let cfg = Cfg::new(function);
    let users = Users::new(function, &cfg, rows);
    for row in rows {
        let template = |ends: &[Block]| Template::new(function, &cfg, [ends[0], ends[1]], &users, origins, context);
        let templates: Vec<Template> = row.windows(2).filter_map(template).collect();
        for alike in templates.chunk_by(Template::is_repeated_by).filter(|alike| alike.len() > 1) {
            let arguments = arguments(alike);
            if context.options.eager || pays(function, alike, &arguments) {
                build_loop(function, alike, &arguments);
            }
        }
    }
    edit::drop_unreachable(function);
}

/// Each list of the values that the copies have at one operand, where those differ, with the numbers of its operands.
type Arguments = Vec<(Vec<Value>, Vec<usize>)>;

fn arguments(copies: &[Template]) -> Arguments {
    let (mut arguments, mut numbers) = (Arguments::new(), FxHashMap::default());
    for operand in 0..copies[0].inputs.len() {
        let values: Vec<Value> = copies.iter().filter_map(|copy| copy.inputs[operand]).collect();
        if values.iter().any(|&value| value != values[0]) {
            let number = *numbers.entry(values).or_insert_with_key(|values| {
                arguments.push((values.clone(), Vec::new()));
                arguments.len() - 1
            });
            arguments[number].1.push(operand);
        }
    }
    arguments
}

fn pays(function: &Function, copies: &[Template], arguments: &Arguments) -> bool {
    let saved = (copies.len() - 1) * edit::size(function, copies[0].blocks.iter().copied());
    let chosen = arguments.iter().filter(|(values, _)| stride(function, values).is_none()).count();
    saved > LOOP_SIZE + ARGUMENT_SIZE * chosen * copies.len()
}

/// The difference between neighbours, if these are integers that rise evenly.
fn stride(function: &Function, values: &[Value]) -> Option<i128> {
    let difference = |pair: &[Value]| Some(function.as_integer(pair[1])? - function.as_integer(pair[0])?);
    let stride = difference(values).filter(|&stride| stride > 0 && function[values[0]].ty != Type::BOOL)?;
    values.windows(2).all(|pair| difference(pair) == Some(stride)).then_some(stride)
}

/// The first copy becomes the body, and the first block of the second ends an iteration.
fn build_loop(function: &mut Function, copies: &[Template], arguments: &Arguments) {
    let (first, count) = (&copies[0], copies.len() as u32);
    let entry = first.blocks[0];
    let b = &mut Builder::new(function);
    b.origin = b.function[entry].insts.first().map_or(b.function[entry].origin, |&inst| b.function[inst].origin);
    let zero = b.constant(Type::U64, 0);
    let (body, (header, counter)) = (b.add_block("handle"), b.add_join("messages", &[zero]));

    b.block = body;
    let mut replacements = vec![None; first.inputs.len()];
    for (values, operands) in arguments {
        let value = argument(b, values, counter[0]);
        operands.iter().for_each(|&operand| replacements[operand] = Some(value));
    }
    let mut replacements = replacements.into_iter();
    template::map_operands(b.function, &first.blocks, |own| replacements.next().flatten().unwrap_or(own));

    // Whatever leads to the first copy now finds the start of the loop there.
    let insts = std::mem::take(&mut b.function[entry].insts);
    b.function[body].insts.extend(insts);
    (b.function[body].terminator, b.function[body].origin) =
        (b.function[entry].terminator.take(), b.function[entry].origin);
    b.block = entry;
    b.jump(header, &[zero]);
    b.block = header;
    let condition = b.compare_with(Comparison::Lt, counter[0], count);
    let edges = [body, copies[copies.len() - 1].next].map(Edge::to);
    b.terminate(Terminator::Branch { condition, edges, bias: Bias::Unknown });
    b.block = first.next;
    b.function[first.next].insts.clear();
    let next = b.binary_with(BinaryOp::AddWrap, counter[0], 1);
    b.jump(header, &[next]);
}

/// The one of `values` that `counter` names. A choice among them is no longer than filling an array would be, and keeps
/// what is known of their ranges.
fn argument(b: &mut Builder, values: &[Value], counter: Value) -> Value {
    if let Some(stride) = stride(b.function, values) {
        let number = b.convert(counter, b.ty(values[0]).scalar);
        let distance = b.binary_with(BinaryOp::MulWrap, number, stride);
        return b.binary(BinaryOp::AddWrap, distance, values[0]);
    }
    let (&last, others) = values.split_last().expect("there are copies");
    others.iter().enumerate().rfold(last, |later, (number, &value)| {
        let is_chosen = b.compare_with(Comparison::Eq, counter, number as u32);
        b.select(is_chosen, value, later)
    })
}
