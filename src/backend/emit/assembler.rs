//! A function's bytes, with jumps and padding that get their sizes once everything is in place.

use index_vec::{IndexVec, define_index_type, index_vec};
use regalloc2::{Allocation, PReg, SpillSlot};

use crate::backend::mir::{Isa, OperandIndex};
use crate::code::{self, Call, Field, Relocation, Support, Symbol, Unwind};
use crate::target::Cpu;

define_index_type! { pub struct Label = u32; }

pub const CACHE_LINE: u32 = 64;

/// A target's bytes. Memory is a base register and an offset of any size, so a target with short offsets reserves a
/// register in which to build long ones. Only `instruction` and `add_immediate` may change flags.
pub trait Encode: Isa {
    /// Whether a tight loop is worth padding, so that it spans fewer cache lines.
    const ALIGNS_LOOPS: bool;

    fn instruction(asm: &mut Assembler<Self>, instruction: &Self::Instruction, operands: Operands);

    /// The bytes of the shortest code for a jump that has `distance` other bytes to cross, backwards if it is negative.
    /// The size never falls as the distance grows, and some size reaches everywhere.
    fn jump_size(jump: Jump<Self>, distance: i64) -> u32;

    /// Appends a jump of that size, whose target is `distance` from its first byte.
    fn put_jump(bytes: &mut Vec<u8>, jump: Jump<Self>, size: u32, distance: i64);

    /// Appends instructions that do nothing.
    fn pad(bytes: &mut Vec<u8>, size: u32);

    /// Copies a whole general register, or the [`widest`](Assembler::widest) bytes of a vector.
    fn copy(asm: &mut Assembler<Self>, to: PReg, from: PReg);

    fn load(asm: &mut Assembler<Self>, to: PReg, from: (PReg, i32), size: u32);

    fn store(asm: &mut Assembler<Self>, from: PReg, to: (PReg, i32), size: u32);

    /// Changes no register that may hold a value.
    fn store_u32(asm: &mut Assembler<Self>, number: u32, to: (PReg, i32));

    fn load_constant(asm: &mut Assembler<Self>, to: PReg, bits: u64);

    /// Gives a general register or its spill slot these bits. No flags are live.
    fn set(asm: &mut Assembler<Self>, to: Destination, bits: u64) {
        match to {
            Destination::Register(register) => Self::load_constant(asm, register, bits),
            Destination::Slot(offset) => {
                for half in [0, 4] {
                    Self::store_u32(asm, (bits >> (8 * half)) as u32, (Self::CONVENTION.stack_pointer, offset + half));
                }
            }
        }
    }

    /// Both registers may be the stack pointer.
    fn add_immediate(asm: &mut Assembler<Self>, to: PReg, from: PReg, addend: i32);

    /// Calls a function that has that many floats among its arguments.
    fn call(asm: &mut Assembler<Self>, callee: Symbol, floats: usize);

    fn tail_call(asm: &mut Assembler<Self>, callee: Symbol);

    fn ret(asm: &mut Assembler<Self>);

    /// Marks a place that may be called through a pointer, where the processor can insist on that.
    fn landing_pad(asm: &mut Assembler<Self>);

    /// The routines that come from no L0.
    fn support_routines() -> Vec<(Support, code::Function)>;
}

/// A register, or the spill slot at this offset from the stack pointer.
#[derive(Clone, Copy)]
pub enum Destination {
    Register(PReg),
    Slot(i32),
}

/// Where the operands of an instruction have been put.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub(super) places: &'a [Allocation],
    /// The register that points to the state.
    pub state: PReg,
    /// Offset 0 of the local regions, from the stack pointer.
    pub locals: i32,
}

impl Operands<'_> {
    pub fn register(self, operand: OperandIndex) -> PReg {
        PReg::from_index(self.places[usize::from(operand)].index())
    }

    /// For an operand that may be anywhere and is in memory, its offset from the stack pointer.
    pub fn slot(self, operand: OperandIndex) -> Option<i32> {
        self.places[usize::from(operand)].as_stack().map(Self::slot_offset)
    }

    pub(super) fn slot_offset(slot: SpillSlot) -> i32 {
        8 * slot.index() as i32
    }
}

/// A transfer to a label of the same function.
#[derive(Clone, Copy)]
pub enum Jump<I: Isa> {
    Always,
    /// With the registers that the condition compares, if it does.
    If(I::Condition, [PReg; 2]),
    Call,
}

/// Offsets are provisional until [`finish`](Assembler::finish): a gap counts as one byte.
pub struct Assembler<I: Isa> {
    pub code: code::Function,
    pub cpu: Cpu,
    /// The bytes of the function's largest vector.
    pub widest: u32,
    gaps: Vec<Gap>,
    /// What fills each gap, unless it is padding before a loop that ends at its target.
    jumps: Vec<Option<Jump<I>>>,
    labels: IndexVec<Label, Mark>,
    /// The last offset at which code can be entered or unwound anew.
    boundary: u32,
}

/// A provisional offset.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u32,
    gaps_before: u32,
}

struct Gap {
    offset: u32,
    target: Label,
    size: u32,
}

/// Turns provisional offsets into final ones.
pub struct Offsets {
    gaps: Vec<Gap>,
    /// For each number of gaps, how many bytes those add.
    growth: Vec<u32>,
}

impl Offsets {
    pub fn of(&self, offset: u32) -> u32 {
        self.of_mark(Mark { offset, gaps_before: self.gaps.partition_point(|gap| gap.offset < offset) as u32 })
    }

    fn update<'a>(&self, ascending: impl Iterator<Item = &'a mut u32>) {
        let mut passed = 0;
        for offset in ascending {
            passed += self.gaps[passed..].iter().take_while(|gap| gap.offset < *offset).count();
            *offset = self.of_mark(Mark { offset: *offset, gaps_before: passed as u32 });
        }
    }

    fn of_mark(&self, Mark { offset, gaps_before }: Mark) -> u32 {
        offset - gaps_before + self.growth[gaps_before as usize]
    }

    fn of_gap(&self, index: usize) -> u32 {
        self.of_mark(Mark { offset: self.gaps[index].offset, gaps_before: index as u32 })
    }

    fn measure(&mut self) {
        for (index, gap) in self.gaps.iter().enumerate() {
            self.growth[index + 1] = self.growth[index] + gap.size;
        }
    }
}

impl<I: Encode> Assembler<I> {
    /// Labels below `labels` exist from the start.
    pub fn new(cpu: Cpu, widest: u32, labels: usize, instructions: usize) -> Self {
        let (bytes, rows) = (Vec::with_capacity(8 * instructions), Vec::with_capacity(instructions));
        let code = code::Function { bytes, rows, alignment: 16, ..Default::default() };
        Assembler {
            code,
            cpu,
            widest,
            gaps: Vec::new(),
            jumps: Vec::new(),
            labels: index_vec![Mark::default(); labels],
            boundary: 0,
        }
    }

    pub fn offset(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default())
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label] = Mark { offset: self.offset(), gaps_before: self.gaps.len() as u32 };
        self.boundary = self.offset();
    }

    /// The last bytes, as far back as they may be merged with the next.
    pub fn open_end(&mut self) -> &mut [u8] {
        let linked = self.code.relocations.last().map_or(0, |last| last.offset + last.field.size());
        let start = self.boundary.max(linked).min(self.offset());
        &mut self.code.bytes[start as usize..]
    }

    /// The last relocation, if control can only have come here straight from it.
    pub fn open_relocation(&self) -> Option<Relocation> {
        self.code.relocations.last().copied().filter(|last| last.offset >= self.boundary)
    }

    /// Notes that the bytes that come next are a field for the linker.
    pub fn refer(&mut self, field: Field, symbol: Symbol, addend: i64) {
        self.code.relocations.push(Relocation { offset: self.offset(), field, symbol, addend });
    }

    pub fn unwind(&mut self, step: Unwind) {
        self.code.unwind.push((self.offset(), step));
        self.boundary = self.offset();
    }

    /// Tells the unwinder that the stack pointer is now that far below the caller's.
    pub fn describe_stack_pointer(&mut self, depth: i32) {
        self.unwind(Unwind::FrameAddress(I::dwarf_number(I::CONVENTION.stack_pointer), depth));
    }

    pub fn copy(&mut self, to: PReg, from: PReg) {
        if to != from {
            I::copy(self, to, from);
        }
    }

    pub fn call(&mut self, callee: Symbol, floats: usize) {
        self.code.calls.push(Call { callee, is_tail: false });
        I::call(self, callee, floats);
    }

    pub fn tail_call(&mut self, callee: Symbol) {
        self.code.calls.push(Call { callee, is_tail: true });
        I::tail_call(self, callee);
    }

    fn gap(&mut self, jump: Option<Jump<I>>, target: Label, size: u32) {
        self.gaps.push(Gap { offset: self.offset(), target, size });
        self.jumps.push(jump);
        self.code.bytes.push(0);
        self.boundary = self.offset();
    }

    pub fn jump(&mut self, jump: Jump<I>, target: Label) {
        self.gap(Some(jump), target, I::jump_size(jump, i64::MAX));
    }

    /// Pads, if that lets the code from here to `end` span fewer cache lines.
    pub(super) fn align_loop(&mut self, end: Label) {
        self.code.alignment = CACHE_LINE;
        self.gap(None, end, CACHE_LINE - 1);
    }

    /// Branch relaxation. Every gap starts at its largest and only shrinks, so a jump that is short once stays in reach.
    fn shorten_jumps(&self, offsets: &mut Offsets) {
        const MAX_ROUNDS: usize = 3;
        for _ in 0..MAX_ROUNDS {
            offsets.measure();
            let mut has_shrunk = false;
            for (index, jump) in self.jumps.iter().enumerate() {
                let (Some(jump), gap) = (*jump, &offsets.gaps[index]) else { continue };
                let distance = i64::from(offsets.of_mark(self.labels[gap.target])) - i64::from(offsets.of_gap(index));
                let size = I::jump_size(jump, if distance > 0 { distance - i64::from(gap.size) } else { distance });
                if size < gap.size {
                    (offsets.gaps[index].size, has_shrunk) = (size, true);
                }
            }
            if !has_shrunk {
                break;
            }
        }
    }

    /// Pads only the loops that then span fewer cache lines.
    fn choose_padding(&self, offsets: &mut Offsets) {
        offsets.measure();
        let mut saved = 0;
        for index in 0..offsets.gaps.len() {
            let gap = &offsets.gaps[index];
            if self.jumps[index].is_none() {
                let length = offsets.of_mark(self.labels[gap.target]) - offsets.of_gap(index) - gap.size;
                let misalignment = (offsets.of_gap(index) - saved) % CACHE_LINE;
                let helps = (misalignment + length).div_ceil(CACHE_LINE) > length.div_ceil(CACHE_LINE);
                let padding = if helps { CACHE_LINE - misalignment } else { 0 };
                saved += gap.size - padding;
                offsets.gaps[index].size = padding;
            }
        }
        offsets.measure();
    }

    pub fn finish(mut self) -> (code::Function, Offsets) {
        let mut offsets = Offsets { growth: vec![0; self.gaps.len() + 1], gaps: std::mem::take(&mut self.gaps) };
        self.shorten_jumps(&mut offsets);
        self.choose_padding(&mut offsets);
        let mut code = self.code;
        let mut bytes = Vec::with_capacity(code.bytes.len() + offsets.growth[offsets.gaps.len()] as usize);
        let mut copied = 0;
        for (gap, jump) in offsets.gaps.iter().zip(self.jumps) {
            bytes.extend_from_slice(&code.bytes[copied..gap.offset as usize]);
            copied = gap.offset as usize + 1;
            let distance = i64::from(offsets.of_mark(self.labels[gap.target])) - bytes.len() as i64;
            match jump {
                Some(jump) => I::put_jump(&mut bytes, jump, gap.size, distance),
                None => I::pad(&mut bytes, gap.size),
            }
        }
        bytes.extend_from_slice(&code.bytes[copied..]);
        code.bytes = bytes;
        offsets.update(code.rows.iter_mut().map(|row| &mut row.offset));
        offsets.update(code.relocations.iter_mut().map(|relocation| &mut relocation.offset));
        offsets.update(code.unwind.iter_mut().map(|(offset, _)| offset));
        offsets.update([&mut code.prologue_end].into_iter());
        (code, offsets)
    }
}
