//! The printer. It also prints broken IR, in which an id that names nothing appears as `%7`.

use std::fmt::{self, Display, Formatter};

use index_vec::{IndexVec, index_vec};

use super::spelling::{self, BRANCHES, REGION_KINDS, list};
use crate::interface::Interface;
use crate::l0::{Address, Block, Checkpoint, Core, Edge, FaultExit, Function, FunctionId, Home, Inst, Op, Origin};
use crate::l0::{RegionId, RegionKind, Role, Terminator, Type, Unit, Value};

/// The plain form of every core.
pub fn plain(unit: &Unit) -> String {
    let print = |(core, outside): (&Core, &crate::interface::Core)| {
        let text = Printer::new(core, &unit.interface);
        if unit.cores.len() == 1 { text.to_string() } else { format!("core {}:\n{text}", outside.declaration.name) }
    };
    unit.cores.iter().zip(&unit.interface.cores).map(print).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    Plain,
    Full,
}

/// Prints a core through `Display`, or its functions piece by piece.
pub struct Printer<'a> {
    core: &'a Core,
    interface: &'a Interface,
    form: Notation,
    regions: Vec<String>,
    functions: Vec<String>,
}

/// Prints one function, or parts of it in the same numbering.
pub struct FunctionPrinter<'a> {
    printer: &'a Printer<'a>,
    id: FunctionId,
    function: &'a Function,
    labels: Vec<String>,
    numbers: IndexVec<Value, Option<u32>>,
}

fn name(names: &[String], index: usize) -> impl Display {
    fmt::from_fn(move |f| match names.get(index) {
        Some(name) => f.write_str(name),
        None => write!(f, "%{index}"),
    })
}

impl<'a> Printer<'a> {
    /// A printer of the plain form.
    pub fn new(core: &'a Core, interface: &'a Interface) -> Printer<'a> {
        Printer::in_form(core, interface, Notation::Plain)
    }

    /// A printer of the form that units are in.
    pub fn full(core: &'a Core, interface: &'a Interface) -> Printer<'a> {
        Printer::in_form(core, interface, Notation::Full)
    }

    fn in_form(core: &'a Core, interface: &'a Interface, form: Notation) -> Printer<'a> {
        let regions = spelling::distinct(core.regions.iter().map(|region| &*region.name));
        let name = |role| core.origins.routine_of(role).map_or(spelling::role_name(role), |routine| &routine.name);
        let functions = spelling::distinct(core.functions.iter().map(|function| name(function.role)));
        Printer { core, interface, form, regions, functions }
    }

    pub fn function(&self, id: FunctionId) -> FunctionPrinter<'_> {
        let function = &self.core.functions[id];
        let labels = spelling::distinct(function.blocks.iter().map(|block| block.label));
        let mut numbers = index_vec![None; function.values.len()];
        let defined = function.blocks.iter().flat_map(|block| block.params.iter().chain(&block.insts));
        let results = defined.filter(|&&value| function.values.get(value).is_some_and(|inst| inst.ty != Type::NONE));
        for (&value, position) in results.zip(0..) {
            numbers[value] = Some(position);
        }
        FunctionPrinter { printer: self, id, function, labels, numbers }
    }

    pub fn function_name(&self, id: FunctionId) -> impl Display {
        name(&self.functions, id.index())
    }

    pub fn region(&self, id: RegionId) -> impl Display {
        name(&self.regions, id.index())
    }

    pub fn address(&self, address: Address) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{}[{}]", self.region(address.region), address.offset))
    }

    fn write_regions(&self, f: &mut Formatter) -> fmt::Result {
        let regions = &self.core.regions;
        let mut shown: IndexVec<RegionId, bool> =
            regions.iter().map(|region| self.form == Notation::Full || region.kind != RegionKind::Local).collect();
        for function in &self.core.functions {
            let accessed = function.insts().filter_map(|value| function.values.get(value)?.op.address());
            for address in accessed.filter(|address| address.region < regions.len()) {
                shown[address.region] = true;
            }
        }
        writeln!(f, "=== Regions ===")?;
        for (id, region) in regions.iter_enumerated().filter(|&(id, _)| shown[id]) {
            let (mode, kind) = (spelling::access_mode(region.kind), REGION_KINDS.word(region.kind));
            write!(f, "  region {} : {} bytes, {mode}, {kind}", self.region(id), region.size)?;
            self.write_home(f, &region.home)?;
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_home(&self, f: &mut Formatter, home: &Home) -> fmt::Result {
        match (home, self.form) {
            (Home::Stream(stream), Notation::Plain) => {
                let slots = self.interface.streams.get(*stream).map(|stream| self.interface.slots(stream));
                write!(f, "({})", list(slots.iter().flatten().map(|slot| slot.scalar)))
            }
            (Home::Data(_), Notation::Plain) => Ok(()),
            (_, Notation::Plain) if self.core.checkpoint == Checkpoint::Emitted => Ok(()),
            (Home::State(offset), _) => write!(f, ", at state {offset}"),
            (Home::Frame(offset), _) => write!(f, ", at frame {offset}"),
            (Home::Stream(stream), _) => write!(f, ", at stream {}", stream.index()),
            (Home::Io, _) => write!(f, ", at io"),
            (Home::Data(bytes), _) => {
                write!(f, ", at data ")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_regions(f)?;
        if self.form == Notation::Full {
            super::origins::write(f, &self.core.origins, |address| self.address(address))?;
        }
        self.core.functions.indices().try_for_each(|id| self.function(id).fmt(f))
    }
}

impl FunctionPrinter<'_> {
    pub fn label(&self, block: Block) -> impl Display {
        name(&self.labels, block.index())
    }

    /// The instructions of a block that the printed form shows.
    pub fn shown(&self, block: Block) -> impl Iterator<Item = Value> {
        let is_marker =
            |value: Value| self.function.values.get(value).is_some_and(|i| matches!(i.op, Op::Bind(_) | Op::Nop));
        self.function[block].insts.iter().copied().filter(move |&value| self.is_full() || !is_marker(value))
    }

    /// A block's label with its parameters and the colon.
    pub fn header(&self, block: Block) -> String {
        let param = |&param: &Value| match self.type_of(param) {
            Type::U64 => self.value(param).to_string(),
            ty => format!("{}: {ty}", self.value(param)),
        };
        match &self.function[block].params[..] {
            [] => format!("{}:", self.label(block)),
            params => format!("{}({}):", self.label(block), list(params.iter().map(param))),
        }
    }

    pub fn inst(&self, value: Value) -> String {
        fmt::from_fn(|f| self.write_inst(f, value)).to_string()
    }

    pub fn terminator(&self, block: Block) -> String {
        fmt::from_fn(|f| self.write_terminator(f, block)).to_string()
    }

    /// A value as an operand.
    pub fn value(&self, value: Value) -> impl Display {
        self.operand(value, Type::U64)
    }

    fn is_full(&self) -> bool {
        self.printer.form == Notation::Full
    }

    fn type_of(&self, value: Value) -> Type {
        self.function.values.get(value).map_or(Type::U64, |inst| inst.ty)
    }

    /// A constant shows its type unless that is the `expected` one.
    fn operand(&self, value: Value, expected: Type) -> impl Display {
        fmt::from_fn(move |f| match (self.function.values.get(value), self.numbers.get(value)) {
            (Some(&Inst { op: Op::Const(bits), ty, .. }), _) => {
                write!(f, "#{}", spelling::literal(ty.scalar, bits))?;
                if ty == expected || ty == Type::BOOL { Ok(()) } else { write!(f, ":{ty}") }
            }
            (Some(Inst { op: Op::Undefined, ty, .. }), _) => write!(f, "undefined:{ty}"),
            _ if self.is_full() => write!(f, "r{}", value.index()),
            (_, Some(Some(number))) => write!(f, "r{number}"),
            _ => write!(f, "%{}", value.index()),
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn write_inst(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let Some(inst) = self.function.values.get(value) else { return self.value(value).fmt(f) };
        if inst.ty != Type::NONE {
            write!(f, "{} = ", self.value(value))?;
        } else if self.is_full() {
            write!(f, "({}) ", self.value(value))?;
        }
        let marked = match inst.args.first() {
            Some(&first) if spelling::marks_operand(inst.op) => self.type_of(first),
            _ if inst.ty == Type::NONE => Type::U64,
            _ => inst.ty,
        };
        write_mnemonic(f, inst.op, marked)?;
        self.write_operands(f, inst, marked)?;
        self.write_origin(f, inst.origin)
    }

    fn write_operands(&self, f: &mut Formatter, inst: &Inst, marked: Type) -> fmt::Result {
        let Printer { interface, .. } = self.printer;
        let mut operands = &inst.args[..];
        let mut separator = ", ";
        match inst.op {
            Op::Load(address) | Op::Store(address) if let Some(place) = inst.place() => {
                operands = &operands[..operands.len() - 1];
                write!(f, " {}[{} + {}]", self.printer.region(address.region), address.offset, self.value(place))?;
            }
            Op::Load(address) | Op::Store(address) | Op::Bind(address) => {
                write!(f, " {}", self.printer.address(address))?;
            }
            Op::Fill(address, count) => write!(f, " {} * {count}", self.printer.address(address))?,
            Op::HasRecord(region) | Op::QueuePush(region) | Op::QueuePop(region) | Op::Emit(region) => {
                write!(f, " {}", self.printer.region(region))?;
            }
            Op::CallExtern(id) => match interface.externs.get(id) {
                Some(callee) => write!(f, " {}", callee.declaration.name)?,
                None => write!(f, " %{}", id.index())?,
            },
            Op::Call(callee) => write!(f, " {}", self.printer.function_name(callee.id))?,
            Op::Extract(lane) => write!(f, " {lane}")?,
            Op::Shuffle(id) => match self.function.patterns.get(id) {
                Some(lanes) => write!(f, " [{}]", list(lanes))?,
                None => write!(f, " %{}", id.index())?,
            },
            Op::OnFault(id) => match self.function.fault_exits.get(id) {
                Some(exit) => self.write_fault_exit(f, exit)?,
                None => write!(f, " %{}", id.index())?,
            },
            _ => separator = " ",
        }
        for &operand in operands {
            write!(f, "{separator}{}", self.operand(operand, marked))?;
            separator = ", ";
        }
        if let Op::Index(length) | Op::Within(length) = inst.op { write!(f, " < {length}") } else { Ok(()) }
    }

    fn write_fault_exit(&self, f: &mut Formatter, exit: &FaultExit) -> fmt::Result {
        let writes = exit.writes.iter().map(|write| match write.addend {
            0 => self.printer.address(write.address).to_string(),
            addend => format!("{} {addend:+}", self.printer.address(write.address)),
        });
        write!(f, " [{}]", list(writes))?;
        if exit.reports {
            write!(f, " reports")?;
        }
        exit.then.map_or(Ok(()), |then| write!(f, " then {}", self.printer.function_name(then)))
    }

    fn edge(&self, edge: &Edge) -> impl Display {
        fmt::from_fn(move |f| match &edge.args[..] {
            [] => self.label(edge.target).fmt(f),
            args => write!(f, "{}({})", self.label(edge.target), self.values(args)),
        })
    }

    fn write_terminator(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        match &self.function[block].terminator {
            Terminator::Jump(edge) => write!(f, "jump -> {}", self.edge(edge))?,
            Terminator::Branch { condition, edges: [first, second], bias } => {
                let (word, condition) = (BRANCHES.word(*bias), self.value(*condition));
                write!(f, "{word} {condition} -> {}, {}", self.edge(first), self.edge(second))?;
            }
            Terminator::Return(args) if args.is_empty() => write!(f, "terminate")?,
            Terminator::Return(args) => write!(f, "return {}", self.values(args))?,
            Terminator::TailCall(callee, args) => {
                write!(f, "tail_call {}", self.printer.function_name(*callee))?;
                args.iter().try_for_each(|&arg| write!(f, ", {}", self.value(arg)))?;
            }
        }
        self.write_origin(f, self.function[block].origin)
    }

    fn write_origin(&self, f: &mut Formatter, origin: Origin) -> fmt::Result {
        if self.is_full() && origin != Origin::CORE { write!(f, " @{}", origin.index()) } else { Ok(()) }
    }

    fn write_preamble(&self, f: &mut Formatter) -> fmt::Result {
        let function = self.function;
        let name = self.printer.function_name(self.id);
        match (function.role, self.printer.core.checkpoint) {
            (Role::Graph, _) => writeln!(f, "=== Blocks ===")?,
            (Role::Helper(_), _) => writeln!(f, "=== Blocks: helper {name}, {} ===", function.cpu.name())?,
            (Role::Routine(scope), _) if self.is_full() => {
                writeln!(f, "=== Blocks: routine {name} in {} ===", scope.index())?;
            }
            (Role::Routine(_), Checkpoint::Canonical) => {
                writeln!(f, "=== Blocks: routine {name}, {} ===", function.cpu.name())?;
            }
            (Role::Routine(_), _) => writeln!(f, "=== Blocks: routine {name} ===")?,
            (_, Checkpoint::Canonical) => writeln!(f, "=== Blocks: {name}, {} ===", function.cpu.name())?,
            _ => writeln!(f, "=== Blocks: {name} ===")?,
        }
        let mut write_cells = |word, cells: &[Address]| match cells {
            [] => Ok(()),
            _ => writeln!(f, "  {word} {}", list(cells.iter().map(|&cell| self.printer.address(cell)))),
        };
        write_cells("carried", &function.carried)?;
        if !self.is_full() {
            return Ok(());
        }
        write_cells("promoted", &function.promoted)?;
        writeln!(f, "  values {}", function.values.len())?;
        for (value, inst) in function.values.iter_enumerated() {
            if let Op::Const(_) = inst.op {
                writeln!(f, "  const r{} = {}", value.index(), self.value(value))?;
            }
        }
        Ok(())
    }
}

fn write_mnemonic(f: &mut Formatter, op: Op, marked: Type) -> fmt::Result {
    f.write_str(spelling::mnemonic(op))?;
    match op {
        Op::Compare(comparison) => write!(f, ".{}", comparison.name())?,
        Op::Guard(fault) => write!(f, ".{}", fault.name())?,
        _ => {}
    }
    match op.address() {
        Some(_) if marked == Type::of(marked.scalar.unsigned()) => write!(f, ".{}", marked.scalar.bits()),
        None if marked == spelling::usual_type(op) => Ok(()),
        _ => write!(f, ".{marked}"),
    }
}

impl Display for FunctionPrinter<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_preamble(f)?;
        for block in self.function.blocks.indices() {
            writeln!(f, "{}", self.header(block))?;
            for value in self.shown(block) {
                writeln!(f, "  {}", fmt::from_fn(|f| self.write_inst(f, value)))?;
            }
            writeln!(f, "  {}", fmt::from_fn(|f| self.write_terminator(f, block)))?;
        }
        Ok(())
    }
}
