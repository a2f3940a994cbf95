//! Machine code, loaded into this process and called through the C API with buffers that end at guard pages.

use std::cell::RefCell;
use std::collections::HashMap;

use l1c::code::{Code, Relocation, Support, Symbol};
use l1c::interface::{self, Extern, ExternId, Interface, Status, StreamId};
use l1c::l0::interpret::Io;
use l1c::l0::{Home, Role, Unit};
use l1c::target::Cpu;

use super::generate::MAX_EXTERNS;
use super::pages::{Guarded, PAGE, Pages};
use super::session::{Instance, answer, feeds};
use super::trace::Calls;

/// The best level that this processor has.
pub fn processor() -> Cpu {
    use std::arch::is_x86_feature_detected as has;
    let has_v3 = has!("avx2") && has!("bmi2") && has!("lzcnt") && has!("movbe") && has!("fma");
    let has_v4 = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    Cpu::ALL[usize::from(has_v3) + usize::from(has_v3 && has_v4)]
}

thread_local! {
    /// The `extern fn`s of the running code, and the calls that it has made.
    static FOREIGN: RefCell<(Vec<Extern>, Calls)> = RefCell::default();
}

/// C returns this in both result registers, so it serves for any result.
#[repr(C)]
struct AnyResult(u64, f64);

/// Stands for any `extern fn` with at most six parameters of each class, since those all come in registers.
#[rustfmt::skip]
extern "C" fn foreign<const ID: usize>(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: f64, h: f64, i: f64, j: f64, k: f64, l: f64,
) -> AnyResult {
    let (mut integers, mut floats) = ([a, b, c, d, e, f].into_iter(), [g, h, i, j, k, l].map(f64::to_bits).into_iter());
    FOREIGN.with_borrow_mut(|(externs, calls)| {
        let next = |scalar: &l1c::scalar::Scalar| {
            scalar.wrap(if scalar.is_float() { floats.next() } else { integers.next() }.unwrap_or_default())
        };
        let result = answer(calls, &externs[ID], &externs[ID].parameters.iter().map(next).collect::<Vec<_>>());
        // C leaves the bits above a narrow result to chance.
        let width = externs[ID].result.map_or(0, |scalar| scalar.bits());
        let result = result ^ 0x5A5A_5A5A_5A5A_5A5A_u64.unbounded_shl(width);
        AnyResult(result, f64::from_bits(result))
    })
}

/// A unit's code, linked and executable. Its first page holds the word with the processor's level.
pub struct Image<'a> {
    unit: &'a Unit,
    pages: Pages,
    /// Each symbol's offset, under its core if it belongs to one.
    symbols: HashMap<(Option<usize>, Symbol), usize>,
}

impl<'a> Image<'a> {
    pub fn new(unit: &'a Unit, code: &Code) -> Image<'a> {
        assert!(unit.interface.externs.len() <= MAX_EXTERNS, "the fuzzer links at most {MAX_EXTERNS} extern fns");
        let (mut bytes, mut symbols) = (vec![0; PAGE], HashMap::from([((None, Symbol::CpuLevel), 0)]));
        let mut place = |core, symbol, contents: &[u8]| {
            bytes.resize(bytes.len().next_multiple_of(64), 0xCC);
            symbols.insert((core, symbol), bytes.len());
            bytes.extend_from_slice(contents);
        };
        let support = code.support.iter().map(|(support, function)| (None, Symbol::Support(*support), function));
        let own = code.cores.iter().enumerate().flat_map(|(core, functions)| {
            functions.iter_enumerated().map(move |(id, function)| (Some(core), Symbol::Function(id), function))
        });
        let functions: Vec<_> = support.chain(own).collect();
        functions.iter().for_each(|&(core, symbol, function)| place(core, symbol, &function.bytes));
        place(None, Symbol::Pool, &code.pool);
        for (index, core) in unit.cores.iter().enumerate() {
            for (id, region) in core.regions.iter_enumerated() {
                if let Home::Data(contents) = &region.home {
                    place(Some(index), Symbol::Region(id), contents);
                }
            }
        }
        let mut pages = Pages::new(bytes.len(), libc::MAP_PRIVATE);
        let targets: [_; MAX_EXTERNS] = [foreign::<0> as *const (), foreign::<1> as *const ()];
        let on_fault = pages.bytes().as_ptr().addr() + symbols[&(None, Symbol::Support(Support::OnFault))];
        // The global offset table follows the processor's level.
        let externs = targets.iter().enumerate().map(|(id, target)| (Symbol::Extern(ExternId::new(id)), target.addr()));
        let mut table = HashMap::new();
        for (at, (symbol, address)) in
            (8..).step_by(8).zip(externs.chain([(Symbol::Support(Support::OnFault), on_fault)]))
        {
            bytes[at..at + 8].copy_from_slice(&address.to_le_bytes());
            table.insert(symbol, at);
        }
        for (core, symbol, function) in functions {
            for &Relocation { offset, field, symbol: target, addend } in &function.relocations {
                let at = symbols[&(core, symbol)] + offset as usize;
                let direct = || symbols.get(&(core, target)).unwrap_or_else(|| &symbols[&(None, target)]);
                let target = if field.is_indirect() { table[&target] } else { *direct() };
                field.resolve(&mut bytes[at..], at as u64, (target as i64 + addend) as u64);
            }
        }
        pages.bytes()[..bytes.len()].copy_from_slice(&bytes);
        pages.protect(PAGE..bytes.len(), libc::PROT_READ | libc::PROT_EXEC);
        Image { unit, pages, symbols }
    }

    /// An instance of a core that takes the processor to be of that level.
    pub fn instance<'i>(&'i mut self, index: usize, cpu: Cpu, buffers: &'i mut Vec<Guarded>) -> Native<'i> {
        self.pages.bytes()[0] = if cpu == processor() { 0 } else { cpu as u8 };
        let (interface, core) = (&self.unit.interface, &self.unit.interface.cores[index]);
        FOREIGN.set((interface.externs.raw.clone(), Calls::default()));
        buffers.resize_with(buffers.len().max(core.io().count() + 1), Guarded::default);
        let (state, buffers) = buffers.split_first_mut().expect("there is at least one");
        Native { image: self, index, interface, core, state: state.at_end(core.size as usize), buffers, calls: 0 }
    }
}

pub struct Native<'a> {
    image: &'a Image<'a>,
    index: usize,
    interface: &'a Interface,
    core: &'a interface::Core,
    state: &'a mut [u8],
    buffers: &'a mut [Guarded],
    calls: u32,
}

impl Native<'_> {
    fn call(&mut self, role: Role, io: *mut *mut u8) -> u32 {
        let function = self.image.unit.cores[self.index].function(role).expect("the verifier has seen the role");
        let entry = self.image.pages.address(self.image.symbols[&(Some(self.index), Symbol::Function(function))]);
        // SAFETY: every function of the API can be called so; those without `io` or a status leave a register
        // alone. The code itself is what is on trial, in a process that exists for that.
        unsafe {
            std::mem::transmute::<*mut u8, extern "C" fn(*mut u8, *mut *mut u8) -> u32>(entry)(
                self.state.as_mut_ptr(),
                io,
            )
        }
    }
}

impl Instance for Native<'_> {
    fn perform(&mut self, role: Role) -> Result<(), String> {
        self.call(role, std::ptr::null_mut());
        Ok(())
    }

    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String> {
        let size = |stream: StreamId| self.interface.streams[stream].size as usize;
        let rooms = self.core.writes.iter().zip(&io.outputs).map(|(it, sink)| sink.room as usize * size(it.stream));
        let rooms: Vec<_> = rooms.collect();
        let inputs: Vec<_> = feeds(self.core, io).into_iter().map(|(records, ended)| (*records, ended)).collect();
        let lengths = inputs.iter().map(|(records, _)| records.len()).chain(rooms);
        self.calls += 1;
        let mut before = Vec::new();
        for (port, (buffer, length)) in self.buffers.iter_mut().zip(lengths).enumerate() {
            let bytes = if self.calls.is_multiple_of(4) { buffer.at_start(length) } else { buffer.at_end(length) };
            before.extend([bytes.as_mut_ptr_range().start, bytes.as_mut_ptr_range().end]);
            if let Some(&(records, has_ended)) = inputs.get(port) {
                bytes.copy_from_slice(records);
                // A bool, and junk in the padding after it.
                before.extend(has_ended.map(|ended| std::ptr::without_provenance_mut(!0xFF | usize::from(ended))));
            }
        }
        let mut after = before.clone();
        let code = self.call(role, if after.is_empty() { std::ptr::null_mut() } else { after.as_mut_ptr() });
        for (port, (stream, offset)) in self.core.cursors().enumerate() {
            let (word, size) = (offset as usize / size_of::<usize>(), self.interface.streams[stream].size as usize);
            let moved = after[word].addr().wrapping_sub(before[word].addr());
            let bytes = self.buffers[port].lent().ok_or("it wrote outside a buffer")?;
            if after[word + 1] != before[word + 1] || moved > bytes.len() || !moved.is_multiple_of(size) {
                return Err("it left a pointer out of place".into());
            }
            match inputs.get(port) {
                Some(&(records, _)) if bytes == records => *feeds(self.core, io)[port].0 = &records[moved..],
                Some(_) => return Err("it wrote to its input".into()),
                None => {
                    let sink = &mut io.outputs[port - inputs.len()];
                    sink.records.extend_from_slice(&bytes[..moved]);
                    sink.room -= (moved / size) as u32;
                }
            }
        }
        let status = [Status::Done, Status::Full, Status::Fault].get(code as usize).copied();
        status.ok_or_else(|| "it returned no status".into())
    }

    fn state(&mut self) -> &mut [u8] {
        self.state
    }

    fn calls(&self) -> Calls {
        FOREIGN.with_borrow(|(_, calls)| *calls)
    }
}
