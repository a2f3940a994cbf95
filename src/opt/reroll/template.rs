//! A piece of code without what may differ between its copies: the values from outside, and the names of its own locals.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interface::FaultSiteId;
use crate::l0::analysis::Cfg;
use crate::l0::{Address, Block, Function, Home, Op, Origins, RegionId, RegionKind, Type, Value};
use crate::opt::edit::defining_blocks;
use crate::opt::manager::Context;
use crate::source::Position;

/// What is used outside a copy. A copy goes by its first block.
pub struct Users {
    /// The copies that define a value which other code needs.
    has_results: FxHashSet<Block>,
    /// The only copy that reaches a region, if there is one.
    owners: FxHashMap<RegionId, Option<Block>>,
}

impl Users {
    pub fn new(function: &Function, cfg: &Cfg, rows: &[Vec<Block>]) -> Users {
        let mut copies: IndexVec<Block, Option<Block>> = index_vec![None; function.blocks.len()];
        for ends in rows.iter().flat_map(|row| row.windows(2)) {
            between(cfg, [ends[0], ends[1]]).iter().for_each(|&block| copies[block] = Some(ends[0]));
        }
        let homes = defining_blocks(function);
        let mut users = Users { has_results: FxHashSet::default(), owners: FxHashMap::default() };
        for (block, data) in function.blocks.iter_enumerated() {
            let insts = || data.insts.iter().map(|&inst| &function[inst]);
            let used = insts().flat_map(|inst| inst.args.iter().copied()).chain(data.terminator.values());
            let definers = used.filter_map(|value| copies[homes[value]?]);
            users.has_results.extend(definers.filter(|&definer| Some(definer) != copies[block]));
            for Address { region, .. } in insts().filter_map(|inst| inst.op.cell_or_address()) {
                users.owners.entry(region).or_insert(copies[block]).take_if(|owner| Some(*owner) != copies[block]);
            }
        }
        users
    }
}

fn between(cfg: &Cfg, [first, next]: [Block; 2]) -> &[Block] {
    cfg.order.get(cfg.rank(first)..cfg.rank(next)).unwrap_or_default()
}

#[derive(PartialEq)]
enum Token {
    Parameter(Type),
    /// Without its region, and with the number of its operands and what a fault in it would report.
    Instruction(Op, Type, usize, Option<(Position, FaultSiteId)>),
    Region(RegionId),
    /// A local that no other code reaches, by its number among those.
    Local {
        number: usize,
        size: u32,
        home: Home,
    },
    /// To the block with that number.
    Edge(usize),
    Terminator,
    /// The value that is defined with that number.
    Own(usize),
    Input(Type),
    /// An input that has to be a constant or a checked index.
    Fixed(Value),
}

pub struct Template {
    /// Only the first is entered from outside.
    pub blocks: Vec<Block>,
    /// The only way out.
    pub next: Block,
    /// For each operand in the order of [`map_operands`], its value if that may be an argument.
    pub inputs: Vec<Option<Value>>,
    tokens: Vec<Token>,
}

impl Template {
    /// Of the code from one block up to another, if that has one way in, one way out, and no result.
    pub fn new(
        function: &mut Function,
        cfg: &Cfg,
        [first, next]: [Block; 2],
        users: &Users,
        origins: &Origins,
        context: &Context,
    ) -> Option<Template> {
        let blocks = between(cfg, [first, next]);
        let number = |block: Block| cfg.rank(block).checked_sub(cfg.rank(first)).filter(|&it| it <= blocks.len());
        let is_inside = |&block: &Block| block != next && number(block).is_some();
        let is_closed =
            blocks.get(1..)?.iter().chain([&next]).all(|&block| cfg.predecessors[block].iter().all(is_inside));
        if !is_closed || users.has_results.contains(&first) {
            return None;
        }

        let (mut tokens, mut locals, mut own) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for data in blocks.iter().map(|&block| &function[block]) {
            for &value in data.params.iter().chain(&data.insts) {
                own.insert(value, own.len());
            }
            tokens.extend(data.params.iter().map(|&param| Token::Parameter(function[param].ty)));
            for inst in data.insts.iter().map(|&inst| &function[inst]) {
                let report = inst.can_fault().then(|| origins.fault(inst.origin));
                tokens.push(Token::Instruction(without_region(inst.op), inst.ty, inst.args.len(), report));
                let fixed = if inst.op == Op::Imm { inst.args.first().copied() } else { inst.place() };
                tokens.extend(fixed.filter(|value| !own.contains_key(value)).map(Token::Fixed));
                let Some(Address { region: id, .. }) = inst.op.cell_or_address() else { continue };
                let (region, count) = (&context.regions[id], locals.len());
                tokens.push(if region.kind == RegionKind::Local && users.owners[&id] == Some(first) {
                    let number = *locals.entry(id).or_insert(count);
                    Token::Local { number, size: region.size, home: region.home.clone() }
                } else {
                    Token::Region(id)
                });
            }
            for edge in Some(data.terminator.edges()).filter(|edges| !edges.is_empty())? {
                tokens.push(Token::Edge(number(edge.target)?));
            }
            tokens.push(Token::Terminator);
        }

        let mut operands = Vec::new();
        map_operands(function, blocks, |value| *operands.push_mut(value));
        let token = |value| own.get(value).map_or(Token::Input(function[*value].ty), |&number| Token::Own(number));
        tokens.extend(operands.iter().map(token));
        let inputs = operands.into_iter().map(|value| (!own.contains_key(&value)).then_some(value)).collect();
        Some(Template { blocks: blocks.to_vec(), next, inputs, tokens })
    }

    pub fn is_repeated_by(&self, later: &Template) -> bool {
        self.next == later.blocks[0] && self.tokens == later.tokens
    }
}

pub fn map_operands(function: &mut Function, blocks: &[Block], mut map: impl FnMut(Value) -> Value) {
    for &block in blocks {
        for &inst in &function.blocks[block].insts {
            function.values[inst].args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
        function[block].terminator.map_values(&mut map);
    }
}

fn without_region(op: Op) -> Op {
    let bare = |address: Address| RegionId::new(0).at(address.offset);
    match op {
        Op::Load(address) => Op::Load(bare(address)),
        Op::Store(address) => Op::Store(bare(address)),
        Op::Fill(address, count) => Op::Fill(bare(address), count),
        Op::Bind(address) => Op::Bind(bare(address)),
        op => op,
    }
}
