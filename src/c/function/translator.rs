//! The state of one function's translation, and the names of its variables.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::frame::{Frame, LocalId, Storage};
use super::prepare;
use super::schedule::{Placement, Reads, Schedule};
use super::structure::Skeleton;
use super::types::Types;
use crate::c::context::{Context, Signature};
use crate::c::expression::CType;
use crate::c::members::Step;
use crate::interface::offset;
use crate::l0::analysis::Cfg;
use crate::l0::{Address, Function, Home, Op, Origin, RegionId, RegionKind, Regions, Role, Value};
use crate::scalar::BinaryOp;
use crate::source::Position;

/// A copy of a function that has been made ready for C, and what is known of it.
pub struct Prepared {
    pub function: Function,
    pub graph: Skeleton,
    pub types: Types,
    pub frame: Frame,
    pub is_lazy: IndexVec<Value, bool>,
    /// The sums, differences, products and conversions that `int32_t` holds without wrapping.
    pub is_exact: FxHashSet<Value>,
    pub may_be_summed: IndexVec<Value, bool>,
    pub governors: IndexVec<Value, Option<Value>>,
    /// A cell that holds each value at some time, and so can lend it a name.
    pub cells: IndexVec<Value, Option<Address>>,
}

impl Prepared {
    pub fn new(signature: &Signature, context: &Context) -> Prepared {
        let (mut function, regions) = (context.core.functions[signature.id].clone(), &context.core.regions);
        prepare::skip_empty_blocks(&mut function);
        let original = Skeleton::new(&function);
        let cfg = &original.cfg;
        prepare::fold_constants(&mut function, cfg);
        let mut types = Types::infer(&function, cfg, &signature.parameters, regions, &context.io);
        let is_exact = super::narrow::narrow(&function, &original, &mut types);
        // The input's cursor is kept in memory only for the debugger, which here finds a variable for it anyway.
        let cursors = types.pointers.keys().copied().filter(|&region| regions[region].home != Home::Io);
        prepare::drop_unread(&mut function, cursors);
        let frame = Frame::new(&function, regions, &types.pointers);
        let (may_be_summed, mut cells) = (prepare::may_be_summed(&function, regions), cells(&function, cfg, regions));

        let is_lazy = super::conditions::fold_branches(&mut function, cfg);
        types.extend(&function, regions, &context.io);
        cells.resize(function.values.len(), None);
        let graph = Skeleton::new(&function);
        let governors = prepare::governors(&function, &graph.dominators);
        Prepared { function, graph, types, frame, is_lazy, is_exact, may_be_summed, governors, cells }
    }
}

fn cells(function: &Function, cfg: &Cfg, regions: &Regions) -> IndexVec<Value, Option<Address>> {
    let mut cells = index_vec![None; function.values.len()];
    for inst in function.insts_in(&cfg.order) {
        let (value, cell) = match (function[inst].op, &function[inst].args[..]) {
            (Op::Load(cell), _) => (inst, cell),
            (Op::Bind(cell) | Op::Store(cell), &[value, ..]) => (value, cell),
            _ => continue,
        };
        if regions[cell.region].kind != RegionKind::Queue {
            cells[value].get_or_insert(cell);
        }
    }
    cells
}

pub struct Translator<'t, 'a, 'f> {
    pub context: &'t mut Context<'a, 'f>,
    pub signature: &'t Signature,
    pub prepared: &'t Prepared,
    pub function: &'t Function,
    pub regions: &'a Regions,
    /// `None` while the code is written for the first time, only to learn what it reads.
    pub schedule: Option<&'t Schedule>,
    /// Those of [`Prepared::cells`], once values share variables.
    pub cells: IndexVec<Value, Option<Address>>,
    /// Since they were last taken.
    pub reads: Reads,
    names: IndexVec<Value, Option<String>>,
    temporaries: u32,
    /// The locals that the code has named, and whether it reads each.
    pub locals: BTreeMap<LocalId, (String, bool)>,
    /// The names of pointers to the bytes of regions in the state.
    pub views: BTreeMap<RegionId, String>,
    /// The labels of the `OnFault`s whose writes stand at the function's end, and the variable that takes a site there.
    pub exits: BTreeMap<Value, String>,
    pub site: Option<String>,
}

impl<'t, 'a, 'f> Translator<'t, 'a, 'f> {
    pub fn new(context: &'t mut Context<'a, 'f>, signature: &'t Signature, prepared: &'t Prepared) -> Self {
        context.file.names.begin_function();
        Translator {
            regions: &context.core.regions,
            context,
            signature,
            prepared,
            function: &prepared.function,
            schedule: None,
            cells: IndexVec::new(),
            reads: Reads::default(),
            names: index_vec![None; prepared.function.values.len()],
            temporaries: 0,
            locals: BTreeMap::new(),
            views: BTreeMap::new(),
            exits: BTreeMap::new(),
            site: None,
        }
    }

    pub fn ty(&self, value: Value) -> CType {
        self.prepared.types.of[value]
    }

    pub fn placement(&self, value: Value) -> Placement {
        self.schedule.map_or(Placement::Variable, |schedule| schedule.placements[value])
    }

    pub fn owner(&self, value: Value) -> Value {
        self.schedule.map_or(value, |schedule| schedule.owner(value))
    }

    pub fn position(&self, origin: Origin) -> Position {
        self.context.core.origins[origin].position
    }

    /// Whether a value is written out wherever it is used, however often that is.
    pub fn is_transparent(&self, value: Value) -> bool {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(_) | Op::Index(_) | Op::Within(_) => true,
            _ if self.prepared.is_lazy[value] => true,
            Op::Load(address) => match self.regions[address.region].kind {
                RegionKind::Input => {
                    inst.place().is_some_and(|pointer| !matches!(self.function[pointer].op, Op::Binary(_)))
                }
                RegionKind::Params => inst.args.is_empty() && self.function.role != Role::Init,
                _ => false,
            },
            _ => false,
        }
    }

    pub fn is_written_in_place(&self, value: Value) -> bool {
        self.is_transparent(value) || self.placement(value) == Placement::Inline
    }

    /// The name of a value's variable.
    pub fn name(&mut self, value: Value) -> String {
        let Some(value) = self.schedule.map(|schedule| schedule.owner(value)) else { return String::new() };
        if self.names[value].is_none() {
            self.names[value] = Some(match (self.ty(value), self.wanted_name(value)) {
                (CType::Io, _) if self.function[value].op == Op::Param => "io".to_owned(),
                (_, Some(wanted)) => self.context.file.names.local(&wanted),
                (_, None) => self.temporary(),
            });
        }
        self.names[value].clone().unwrap_or_default()
    }

    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        self.context.file.names.local(&format!("t{}", self.temporaries))
    }

    fn wanted_name(&self, value: Value) -> Option<String> {
        if let CType::Cursor(stream) = self.ty(value) {
            return Some(self.context.interface.streams[stream].declaration.name.clone());
        }
        let of_result = || match self.function[value].op {
            _ if !self.function[value].can_fault() => None,
            Op::Binary(BinaryOp::Add) => Some("sum".to_owned()),
            Op::Binary(BinaryOp::Sub) => Some("difference".to_owned()),
            _ => Some("product".to_owned()),
        };
        self.cells[value].and_then(|cell| self.cell_name(cell)).or_else(of_result)
    }

    fn cell_name(&self, cell: Address) -> Option<String> {
        let region = &self.regions[cell.region];
        let (steps, _) = match region.home {
            _ if region.kind == RegionKind::Local => return Some(source_name(&region.name).to_owned()),
            Home::State(base) if base + cell.offset == offset::PHASE => return Some("phase".to_owned()),
            Home::State(base) => self.context.state.path::<()>(base + cell.offset, &[])?,
            Home::Stream(stream) => self.context.records[&stream].path(cell.offset, &[])?,
            Home::Frame(_) | Home::Data(_) | Home::Io => return None,
        };
        steps.into_iter().rev().find_map(|step| if let Step::Member(name) = step { Some(name) } else { None })
    }

    /// The name of a variable of the frame, which is about to be read or written.
    pub fn local_name(&mut self, id: LocalId, is_read: bool) -> String {
        let (local, context) = (&self.prepared.frame.locals[id], &mut *self.context);
        let wanted = match local.storage {
            Storage::Variable(CType::Cursor(stream)) => &context.interface.streams[stream].declaration.name,
            _ => source_name(&local.name),
        };
        let (name, was_read) = self.locals.entry(id).or_insert_with(|| (context.file.names.local(wanted), false));
        *was_read |= is_read;
        name.clone()
    }

    /// The name of a pointer to the bytes of a region of the state.
    pub fn view_name(&mut self, region: RegionId) -> String {
        let wanted = if self.regions[region].home == Home::State(0) { "bytes" } else { &self.regions[region].name };
        self.views.entry(region).or_insert_with(|| self.context.file.names.local(wanted)).clone()
    }
}

/// Without the number that a pass gives its regions.
fn source_name(region: &str) -> &str {
    region.split('.').next().unwrap_or(region)
}
