//! Machine code, loaded into this process and called through the C API with buffers that end at guard pages.

use std::cell::RefCell;

use l1c::driver::native_cpu;
use l1c::interface::{self, Extern, ExternId, Interface, Status, StreamId};
use l1c::l0::interpret::Io;
use l1c::l0::{Role, Unit};
use l1c::scalar::Bits;
use l1c::target::{Architecture, Cpu};

use super::generate::MAX_EXTERNS;
use super::image::{Image, slot};
use super::pages::{Guarded, PAGE, Pages};
use super::registers;
use super::session::{Instance, answer, feeds, status_of};
use super::trace::Calls;

/// The `extern fn`s of the running code.
#[derive(Default)]
struct Foreign {
    functions: Vec<Extern>,
    calls: Calls,
    /// What they have returned within the last call of the API.
    results: Vec<(ExternId, Bits)>,
}

thread_local! {
    static FOREIGN: RefCell<Foreign> = RefCell::default();
}

/// Stands for any `extern fn` whose result comes in the register of an `R`.
#[rustfmt::skip]
extern "C" fn foreign<const ID: usize, R: Register>(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: f64, h: f64, i: f64, j: f64, k: f64, l: f64,
) -> R {
    let registers = [[a, b, c, d, e, f], [g, h, i, j, k, l].map(f64::to_bits)];
    FOREIGN.with_borrow_mut(|Foreign { functions, calls, results }| {
        let function = &functions[ID];
        let arguments = registers::arguments(Architecture::HOST, function, registers.as_flattened());
        let result = answer(calls, function, &arguments);
        results.push((ExternId::new(ID), result));
        R::with_bits(function.result.map_or(0, |scalar| registers::holding(Architecture::HOST, scalar, result)))
    })
}

trait Register {
    fn with_bits(bits: u64) -> Self;
}

impl Register for u64 {
    fn with_bits(bits: u64) -> u64 {
        bits
    }
}

impl Register for f64 {
    fn with_bits(bits: u64) -> f64 {
        f64::from_bits(bits)
    }
}

/// An image in executable memory.
pub struct Loaded {
    image: Image,
    pages: Pages,
}

impl Loaded {
    pub fn new(unit: &Unit, image: Image) -> Loaded {
        let mut pages = Pages::new(image.bytes.len(), libc::MAP_PRIVATE);
        let (start, bytes) = (pages.address(0).addr(), pages.bytes());
        bytes[..image.bytes.len()].copy_from_slice(&image.bytes);
        let stand_ins: [[*const (); 2]; MAX_EXTERNS] =
            [[foreign::<0, u64> as _, foreign::<0, f64> as _], [foreign::<1, u64> as _, foreign::<1, f64> as _]];
        let externs = stand_ins.iter().zip(returns_floats(&unit.interface));
        let addresses = externs.map(|(both, is_float)| both[usize::from(is_float)].addr()).chain([start]);
        for (entry, address) in bytes[slot(0)..].as_chunks_mut().0.iter_mut().zip(addresses) {
            *entry = (usize::from_le_bytes(*entry) + address).to_le_bytes();
        }
        pages.protect(PAGE..image.bytes.len(), libc::PROT_READ | libc::PROT_EXEC);
        Loaded { image, pages }
    }

    /// An instance of a core of its unit that takes the processor to be of that level.
    pub fn instance<'a>(
        &'a mut self,
        unit: &'a Unit,
        index: usize,
        cpu: Cpu,
        buffers: &'a mut Vec<Guarded>,
    ) -> Native<'a> {
        self.pages.bytes()[0] = if cpu == native_cpu() { 0 } else { cpu as u8 };
        let (interface, core) = (&unit.interface, &unit.interface.cores[index]);
        FOREIGN.set(Foreign { functions: interface.externs.raw.clone(), ..Foreign::default() });
        buffers.resize_with(buffers.len().max(core.io().count() + 1), Guarded::default);
        let (state, buffers) = buffers.split_first_mut().expect("there is at least one");
        let state = state.at_end(core.size as usize);
        Native { code: self, unit, index, interface, core, state, buffers, calls: 0 }
    }
}

/// For each entry of the global offset table that can be an `extern fn`'s.
pub fn returns_floats(interface: &Interface) -> [bool; MAX_EXTERNS] {
    let result = |id: usize| interface.externs.raw.get(id)?.result;
    std::array::from_fn(|id| result(id).is_some_and(|scalar| scalar.is_float()))
}

pub struct Native<'a> {
    code: &'a Loaded,
    unit: &'a Unit,
    index: usize,
    interface: &'a Interface,
    core: &'a interface::Core,
    state: &'a mut [u8],
    buffers: &'a mut [Guarded],
    calls: u32,
}

impl Native<'_> {
    /// What the `extern fn`s returned during the last call, in order.
    pub fn extern_results(&self) -> Vec<(ExternId, Bits)> {
        FOREIGN.with_borrow(|foreign| foreign.results.clone())
    }

    fn call(&mut self, role: Role, io: *mut *mut u8) -> u32 {
        let offset = self.code.image.entry(self.unit, self.index, role).expect("the verifier has seen the role");
        let entry = self.code.pages.address(offset);
        FOREIGN.with_borrow_mut(|foreign| foreign.results.clear());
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
        status_of(code.into())
    }

    fn state(&mut self) -> &mut [u8] {
        self.state
    }

    fn calls(&self) -> Calls {
        FOREIGN.with_borrow(|foreign| foreign.calls)
    }
}
