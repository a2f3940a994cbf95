//! A function's bytes, with jumps and padding that get their sizes once everything is in place.

use index_vec::{IndexVec, define_index_type, index_vec};
use regalloc2::PReg;

use crate::code::{self, Call, Field, Relocation, Support, Symbol, Unwind};
use crate::x64::isa::{self, Condition, Instruction};

define_index_type! { pub struct Label = u32; }

pub const CACHE_LINE: u32 = 64;

/// Offsets are provisional until [`finish`](Assembler::finish): a gap counts as one byte.
pub struct Assembler {
    pub code: code::Function,
    avx: bool,
    gaps: Vec<Gap>,
    labels: IndexVec<Label, Mark>,
}

/// A provisional offset.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u32,
    gaps_before: u32,
}

struct Gap {
    offset: u32,
    kind: GapKind,
    target: Label,
    size: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum GapKind {
    Jump,
    Branch(Condition),
    Call,
    /// Padding before a loop that ends at the target.
    Alignment,
}

/// Sizes. A call is as long as a near jump.
const SHORT_JUMP: u32 = 2;
const NEAR_JUMP: u32 = 5;
const NEAR_BRANCH: u32 = 6;

/// Opcodes. A branch's also holds its condition.
const CALL: u8 = 0xE8;
const JMP: u8 = 0xE9;
const JMP_SHORT: u8 = 0xEB;
const JCC: u8 = 0x80;
const JCC_SHORT: u8 = 0x70;
/// These go by way of a word whose distance follows.
const CALL_INDIRECT: [u8; 2] = [0xFF, 0x15];
const JMP_INDIRECT: [u8; 2] = [0xFF, 0x25];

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

impl Assembler {
    /// Labels below `labels` exist from the start.
    pub fn new(avx: bool, labels: usize, instructions: usize) -> Assembler {
        let (bytes, rows) = (Vec::with_capacity(8 * instructions), Vec::with_capacity(instructions));
        let code = code::Function { bytes, rows, alignment: 16, ..Default::default() };
        Assembler { code, avx, gaps: Vec::new(), labels: index_vec![Mark::default(); labels] }
    }

    pub fn offset(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Mark::default())
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label] = Mark { offset: self.offset(), gaps_before: self.gaps.len() as u32 };
    }

    pub fn put(&mut self, instruction: Instruction<PReg>) {
        if let Some(relocation) = isa::encode(&mut self.code.bytes, &instruction, self.avx) {
            self.code.relocations.push(relocation);
        }
    }

    pub fn unwind(&mut self, step: Unwind) {
        self.code.unwind.push((self.offset(), step));
    }

    fn gap(&mut self, kind: GapKind, target: Label, size: u32) {
        self.gaps.push(Gap { offset: self.offset(), kind, target, size });
        self.code.bytes.push(0);
    }

    pub fn jump(&mut self, target: Label) {
        self.gap(GapKind::Jump, target, NEAR_JUMP);
    }

    pub fn branch(&mut self, condition: Condition, target: Label) {
        self.gap(GapKind::Branch(condition), target, NEAR_BRANCH);
    }

    pub fn call(&mut self, target: Label) {
        self.gap(GapKind::Call, target, NEAR_JUMP);
    }

    /// Pads, if that lets the code from here to `end` span fewer cache lines.
    pub fn align_loop(&mut self, end: Label) {
        self.code.alignment = CACHE_LINE;
        self.gap(GapKind::Alignment, end, CACHE_LINE - 1);
    }

    pub fn call_symbol(&mut self, callee: Symbol) {
        self.code.calls.push(Call { callee, is_tail: false });
        self.transfer(CALL, CALL_INDIRECT, callee);
    }

    pub fn tail_call(&mut self, callee: Symbol) {
        self.code.calls.push(Call { callee, is_tail: true });
        self.transfer(JMP, JMP_INDIRECT, callee);
    }

    fn transfer(&mut self, direct: u8, indirect: [u8; 2], symbol: Symbol) {
        let field = if let Symbol::Extern(_) | Symbol::Support(Support::OnFault) = symbol {
            self.code.bytes.extend(indirect);
            Field::X86GotDistance
        } else {
            self.code.bytes.push(direct);
            Field::X86Distance
        };
        self.code.relocations.push(Relocation { offset: self.offset(), field, symbol, addend: -4 });
        self.code.bytes.extend([0; 4]);
    }

    /// Every gap starts at its largest and only shrinks, so a jump that is short once stays in reach.
    fn shorten_jumps(&self, offsets: &mut Offsets) {
        const ROUNDS: usize = 3;
        for _ in 0..ROUNDS {
            offsets.measure();
            let mut has_shrunk = false;
            for index in 0..offsets.gaps.len() {
                let gap = &offsets.gaps[index];
                let (from, to) = (offsets.of_gap(index), offsets.of_mark(self.labels[gap.target]));
                let is_near = if to > from { to - from - gap.size < 128 } else { from + SHORT_JUMP - to <= 128 };
                if is_near && gap.size > SHORT_JUMP && matches!(gap.kind, GapKind::Jump | GapKind::Branch(_)) {
                    (offsets.gaps[index].size, has_shrunk) = (SHORT_JUMP, true);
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
            if gap.kind == GapKind::Alignment {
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
        for gap in &offsets.gaps {
            bytes.extend_from_slice(&code.bytes[copied..gap.offset as usize]);
            copied = gap.offset as usize + 1;
            let distance = offsets.of_mark(self.labels[gap.target]).wrapping_sub(bytes.len() as u32 + gap.size);
            let [a, b, c, d] = distance.to_le_bytes();
            match (gap.kind, gap.size) {
                (GapKind::Alignment, size) => isa::pad(&mut bytes, size as usize),
                (GapKind::Jump, SHORT_JUMP) => bytes.extend([JMP_SHORT, a]),
                (GapKind::Branch(condition), SHORT_JUMP) => bytes.extend([JCC_SHORT | condition.number(), a]),
                (GapKind::Jump, _) => bytes.extend([JMP, a, b, c, d]),
                (GapKind::Branch(condition), _) => bytes.extend([0x0F, JCC | condition.number(), a, b, c, d]),
                (GapKind::Call, _) => bytes.extend([CALL, a, b, c, d]),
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
