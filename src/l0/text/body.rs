//! Reads the blocks of one function. `r7` is value 7 of its arena, so a unit keeps its numbering.

use rustc_hash::FxHashMap;

use super::context::{Context, address, intern};
use super::cursor::{Cursor, Names, Result, excerpt, take_until};
use super::spelling::{self, BRANCHES, is_word_byte};
use crate::l0::{Address, Args, Block, Edge, FaultExit, FaultWrite, Function, Inst, Op, Origin, OriginData, Origins};
use crate::l0::{Callee, Terminator, Type, Value};
use crate::scalar::{Bits, Comparison, Fault};

/// Numbers may have gaps, but not so many that a short text asks for much memory.
const NUMBERS_PER_LINE: usize = 256;

struct Reader<'r, 'a> {
    function: Function,
    context: &'r Context<'a>,
    origins: &'r mut Origins,
    labels: Names<'a, Block>,
    /// Whether each numbered value has had its definition.
    defined: Vec<bool>,
    /// Operands that a mnemonic gives a type, to check once all are defined.
    marked: Vec<(Value, Type, Cursor<'a>)>,
}

pub fn read<'a>(
    function: Function,
    heading: Cursor<'a>,
    mut lines: &[Cursor<'a>],
    context: &Context<'a>,
    origins: &mut Origins,
) -> Result<Function> {
    let mut reader =
        Reader { function, context, origins, labels: Names::new("block"), defined: Vec::new(), marked: Vec::new() };
    let preamble = take_until(&mut lines, is_label);
    reader.preamble(heading, preamble, lines)?;
    if lines.is_empty() {
        return heading.error("the function has no blocks");
    }
    reader.function.blocks.clear();
    let mut blocks = Vec::new();
    while let Some(&(mut label)) = lines.split_off_first() {
        let name = label.name()?;
        reader.labels.declare(name.spelled, &label)?;
        let block = reader.function.add_block(intern(&name.meant), Origin::CORE);
        blocks.push((block, label, take_until(&mut lines, is_label)));
    }
    blocks.into_iter().try_for_each(|(block, label, lines)| reader.block(block, label, lines))?;
    reader.finish()
}

fn code<'a>(line: Cursor<'a>) -> &'a str {
    line.rest().split("//").next().unwrap_or_default().trim_end()
}

fn is_label(line: Cursor) -> bool {
    code(line).ends_with(':')
}

fn value_number(word: &str) -> Option<u32> {
    word.strip_prefix('r')?.parse().ok()
}

/// One more than the highest number that the lines give to a value.
fn numbers_in(lines: &[Cursor]) -> usize {
    let words = lines.iter().flat_map(|&line| code(line).split(|c| !u8::try_from(c).is_ok_and(is_word_byte)));
    words.filter_map(value_number).max().map_or(0, |highest| highest as usize + 1)
}

fn constant(line: &mut Cursor, expected: Type) -> Result<(Type, Bits)> {
    line.expect("#")?;
    let text = line.take_while(|byte| is_word_byte(byte) || b"+-".contains(&byte));
    let ty = match text {
        _ if line.eat(":") => line.ty()?,
        "true" | "false" => Type::BOOL,
        _ => expected,
    };
    match spelling::read_literal(ty.scalar, text) {
        Some(bits) => Ok((ty, bits)),
        None => line.error(format!("`#{}` is not a value of type {ty}", excerpt(text))),
    }
}

impl<'a> Reader<'_, 'a> {
    /// Reads what stands before the first block, and fills the arena with the constants and with placeholders.
    fn preamble(&mut self, heading: Cursor, preamble: &[Cursor<'a>], body: &[Cursor]) -> Result<()> {
        let (mut count, mut constants) = (None, FxHashMap::default());
        for mut line in preamble.iter().copied() {
            if line.eat("values") {
                count = Some(line.number()?);
            } else if line.eat("const") {
                let number = line.word("a value", value_number)?;
                line.expect("=")?;
                constants.insert(number as usize, (constant(&mut line, Type::U64)?, line));
            } else if line.eat("carried") {
                self.function.carried = self.cells(&mut line)?;
            } else if line.eat("promoted") {
                self.function.promoted = self.cells(&mut line)?;
            } else {
                return line.expected("a block's label");
            }
            line.finish()?;
        }
        let count = count.unwrap_or_else(|| numbers_in(preamble).max(numbers_in(body)));
        if count > NUMBERS_PER_LINE * (preamble.len() + body.len()) {
            return heading.error(format!("the function is too short to number {count} values"));
        }
        for number in 0..count {
            let declared = constants.get(&number);
            self.defined.push(declared.is_some());
            match declared {
                None => _ = self.function.create(Op::Nop, Type::NONE, &[], Origin::CORE),
                Some(&((ty, bits), _)) if self.function.constant(ty, bits) == number => {}
                Some((_, line)) => return line.error("this constant already has a number"),
            }
        }
        Ok(())
    }

    fn cells(&self, line: &mut Cursor) -> Result<Vec<Address>> {
        let mut cells = vec![address(line, &self.context.regions)?];
        while line.eat(",") {
            cells.push(address(line, &self.context.regions)?);
        }
        Ok(cells)
    }

    fn finish(self) -> Result<Function> {
        for (value, marked, line) in self.marked {
            let ty = self.function.values.get(value).map_or(Type::NONE, |inst| inst.ty);
            if ty != marked && ty != Type::NONE {
                return line.error(format!("the operand is of type {ty}, but the operation is marked {marked}"));
            }
        }
        Ok(self.function)
    }

    fn block(&mut self, block: Block, mut label: Cursor<'a>, lines: &[Cursor<'a>]) -> Result<()> {
        if label.eat("(") {
            self.function[block].params = label.list(")", |line| {
                let param = self.definition(line)?;
                let ty = if line.eat(":") { line.ty()? } else { Type::U64 };
                self.function[param] = Inst { op: Op::Param, ty, args: Args::new(), origin: Origin::CORE };
                Ok(param)
            })?;
        }
        label.expect(":")?;
        label.finish()?;
        let Some((&(mut last), insts)) = lines.split_last() else { return label.error("the block has no terminator") };
        for mut line in insts.iter().copied() {
            let value = self.inst(&mut line)?;
            self.function[block].insts.push(value);
        }
        self.function[block].terminator = self.terminator(&mut last)?;
        self.function[block].origin = self.origin_and_end(&mut last)?;
        Ok(())
    }

    fn numbered(&self, line: &mut Cursor) -> Result<Value> {
        let number = line.word("a value", value_number)? as usize;
        if number < self.defined.len() { Ok(number.into()) } else { line.error(format!("there is no r{number}")) }
    }

    fn definition(&mut self, line: &mut Cursor) -> Result<Value> {
        let value = self.numbered(line)?;
        let is_repeated = std::mem::replace(&mut self.defined[value.index()], true);
        if is_repeated { line.error(format!("r{} is defined twice", value.index())) } else { Ok(value) }
    }

    fn operand(&mut self, line: &mut Cursor, expected: Type) -> Result<Value> {
        if line.sees("#") {
            constant(line, expected).map(|(ty, bits)| self.function.constant(ty, bits))
        } else if line.eat("undefined:") {
            Ok(self.function.create(Op::Undefined, line.ty()?, &[], Origin::CORE))
        } else if line.eat("%") {
            line.id()
        } else {
            self.numbered(line)
        }
    }

    /// The operands up to the end of the instruction. A comma may stand before the first.
    fn operands(&mut self, line: &mut Cursor, expected: Type) -> Result<Args> {
        let mut args = Args::new();
        while line.eat(",") || (args.is_empty() && !line.is_done() && !line.sees("@")) {
            args.push(self.operand(line, expected)?);
        }
        Ok(args)
    }

    /// Reads `@7`, an origin of the table, or `@3:12`, a new one at that position.
    fn origin_and_end(&mut self, line: &mut Cursor) -> Result<Origin> {
        let origin = if !line.eat("@") {
            Origin::CORE
        } else if code(*line).contains(':') {
            let site = self.origins.places.len() as u32;
            self.origins.places.push(OriginData { site, ..OriginData::plain(line.position()?) })
        } else {
            line.id()?
        };
        line.finish().map(|()| origin)
    }

    fn inst(&mut self, line: &mut Cursor<'a>) -> Result<Value> {
        let has_result = value_number({ *line }.take_while(is_word_byte)).is_some();
        let numbered = if has_result || line.eat("(") { Some(self.definition(line)?) } else { None };
        if numbered.is_some() {
            line.expect(if has_result { "=" } else { ")" })?;
        }
        let start = *line;
        let mut parts = line.word("an operation", Some)?.split('.');
        let mut place = None;
        let Some(mut op) = self.operation(line, &mut parts, &mut place)? else { return start.expected("an operation") };
        let marked = parts.next().map_or(Some(spelling::usual_type(op)), spelling::read_type);
        let (Some(marked), None) = (marked, parts.next()) else { return start.expected("an operation and a type") };
        let mut args = self.operands(line, marked)?;
        if let Some(&first) = args.first().filter(|_| spelling::marks_operand(op)) {
            self.marked.push((first, marked, start));
        }
        args.extend(place);
        if let Op::Index(length) | Op::Within(length) = &mut op {
            *length = line.expect("<").and_then(|()| line.number())?;
        }
        let ty = match op {
            _ if !has_result => Type::NONE,
            Op::Compare(_) => marked.with(Type::BOOL.scalar),
            Op::Unary(op) => marked.with(op.result(marked.scalar)),
            _ => marked,
        };
        let inst = Inst { op, ty, args, origin: self.origin_and_end(line)? };
        let value = numbered.unwrap_or_else(|| self.function.values.push(inst.clone()));
        self.function[value] = inst;
        Ok(value)
    }

    /// The operation that a mnemonic's `parts` begin, with what stands before its operands.
    fn operation(
        &mut self,
        line: &mut Cursor,
        parts: &mut dyn Iterator<Item = &str>,
        place: &mut Option<Value>,
    ) -> Result<Option<Op>> {
        let Context { regions, functions, externs } = self.context;
        let mut next_part = || parts.next().unwrap_or_default();
        Ok(Some(match next_part() {
            "cmp" => {
                let name = next_part();
                return Ok(Comparison::ALL.iter().find(|known| known.name() == name).map(|&known| Op::Compare(known)));
            }
            "guard" => {
                let name = next_part();
                return Ok(Fault::ALL.into_iter().find(|fault| fault.name() == name).map(Op::Guard));
            }
            "index" => Op::Index(0),
            "within" => Op::Within(0),
            "load" => Op::Load(self.access(line, place)?),
            "store" => Op::Store(self.access(line, place)?),
            "fill" => Op::Fill(address(line, regions)?, line.expect("*").and_then(|()| line.number())?),
            "bind" => Op::Bind(address(line, regions)?),
            "has_record" => Op::HasRecord(regions.read(line)?),
            "queue_push" => Op::QueuePush(regions.read(line)?),
            "queue_pop" => Op::QueuePop(regions.read(line)?),
            "emit" => Op::Emit(regions.read(line)?),
            "call_extern" => Op::CallExtern(externs.read(line)?),
            word @ ("call" | "invoke") => Op::Call(Callee { id: functions.read(line)?, can_fault: word == "invoke" }),
            "extract" => Op::Extract(line.number()?),
            "shuffle" => {
                let lanes = line.expect("[").and_then(|()| line.list("]", Cursor::number))?;
                Op::Shuffle(self.function.patterns.push(lanes.into()))
            }
            "on_fault" => {
                let exit = self.fault_exit(line)?;
                Op::OnFault(self.function.fault_exits.push(exit))
            }
            word => return Ok(spelling::simple_op(word)),
        }))
    }

    fn access(&mut self, line: &mut Cursor, place: &mut Option<Value>) -> Result<Address> {
        let region = self.context.regions.read(line)?;
        line.expect("[")?;
        let offset = line.number()?;
        if line.eat("+") {
            *place = Some(self.operand(line, Type::U64)?);
        }
        line.expect("]").map(|()| region.at(offset))
    }

    fn fault_exit(&self, line: &mut Cursor) -> Result<FaultExit> {
        line.expect("[")?;
        let writes = line.list("]", |line| {
            let address = address(line, &self.context.regions)?;
            let addend = match line.take_while(|byte| byte.is_ascii_digit() || b"+-".contains(&byte)) {
                "" => 0,
                text => text.parse().or_else(|_| line.error("the addend is not a number that fits"))?,
            };
            Ok(FaultWrite { address, addend })
        })?;
        let reports = line.eat("reports");
        let then = if line.eat("then") { Some(self.context.functions.read(line)?) } else { None };
        Ok(FaultExit { writes, reports, then })
    }

    fn edge(&mut self, line: &mut Cursor) -> Result<Edge> {
        let target = self.labels.read(line)?;
        let args = if line.eat("(") { line.list(")", |line| self.operand(line, Type::U64))? } else { Vec::new() };
        Ok(Edge { target, args: args.into() })
    }

    fn terminator(&mut self, line: &mut Cursor) -> Result<Terminator> {
        if line.eat("jump") {
            line.expect("->")?;
            Ok(Terminator::Jump(self.edge(line)?))
        } else if line.eat("terminate") {
            Ok(Terminator::Return(Args::new()))
        } else if line.eat("return") {
            Ok(Terminator::Return(self.operands(line, Type::U64)?))
        } else if line.eat("tail_call") {
            Ok(Terminator::TailCall(self.context.functions.read(line)?, self.operands(line, Type::U64)?))
        } else {
            let bias = line.one_of("a terminator at the end of the block", &BRANCHES)?;
            let condition = self.operand(line, Type::BOOL)?;
            let first = line.expect("->").and_then(|()| self.edge(line))?;
            let second = line.expect(",").and_then(|()| self.edge(line))?;
            Ok(Terminator::Branch { condition, edges: [first, second], bias })
        }
    }
}
