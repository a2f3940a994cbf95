//! One core's state, and the calls of the C API on it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use crate::descriptor::{Clock, Core, Program, Scalar};
use crate::memory::{self, Block};
use crate::value::Bits;

/// A row of the table that the compiler writes beside the descriptor.
#[repr(C)]
pub struct Api {
    init: unsafe extern "C" fn(*mut u8),
    run: Entry,
    finish: Entry,
    recover: Option<unsafe extern "C" fn(*mut u8)>,
}

type Entry = unsafe extern "C" fn(*mut u8, *mut Cursor) -> u32;

/// `L1_FAULT`. Whether a call was done or full shows in how far it came.
const FAULT: u32 = 2;

/// A member of the `io` struct.
#[repr(C)]
struct Cursor {
    next: *mut u8,
    end: *mut u8,
}

// SAFETY: the pointers are set anew for each call, and nothing follows them afterwards.
unsafe impl Send for Cursor {}

/// Room for the records that one call writes to one stream.
#[derive(Default)]
pub struct Batch {
    pub room: Block,
    /// Bytes that hold records.
    pub length: usize,
}

impl Batch {
    pub fn records(&mut self) -> &mut [u8] {
        &mut self.room[..self.length]
    }
}

pub struct Instance {
    program: &'static Program,
    pub core: &'static Core,
    api: &'static Api,
    state: Block,
    io: Vec<Cursor>,
}

/// How a call ended.
pub struct Call {
    /// Bytes of input that completed steps have used.
    pub used: usize,
    pub faulted: bool,
}

impl Instance {
    pub fn new(program: &'static Program, core: &'static Core, api: &'static Api, params: &[Bits]) -> Instance {
        let mut state = Block::new(core.size);
        // SAFETY: the block has the state's size and alignment.
        unsafe { (api.init)(state.as_mut_ptr()) };
        for (param, &value) in program.params.iter().zip(params) {
            memory::store(&mut state, core.params + param.field.offset, param.field.scalar, value);
        }
        Instance { program, core, api, state, io: Vec::new() }
    }

    pub fn state(&self) -> &[u8] {
        &self.state
    }

    pub fn word(&self, offset: usize) -> u64 {
        memory::load(&self.state, offset, Scalar::U64)
    }

    pub fn steps(&self) -> u64 {
        self.word(self.program.offsets.step_counter)
    }

    /// Makes a core that counts its own steps return after so many. More than a `u32` holds is no limit.
    pub fn limit_calls_to(&mut self, steps: u64) {
        let limit = u32::try_from(steps).unwrap_or(0);
        memory::store(&mut self.state, self.program.offsets.slice, Scalar::U32, limit.into());
    }

    /// `input` holds whole, aligned records, and there is a batch for each stream that the core writes.
    pub fn run(&mut self, input: &[u8], outputs: &mut [Batch]) -> Call {
        self.call(self.api.run, input, outputs)
    }

    pub fn finish(&mut self, outputs: &mut [Batch]) -> Call {
        self.call(self.api.finish, &[], outputs)
    }

    fn call(&mut self, entry: Entry, input: &[u8], outputs: &mut [Batch]) -> Call {
        assert_eq!(outputs.len(), self.core.writes.len());
        let has_input = matches!(self.core.clock, Clock::Per(_));
        let cursor = |Range { start, end }| Cursor { next: start, end };
        let Range { start, end } = input.as_ptr_range();
        self.io.clear();
        self.io.extend(has_input.then(|| cursor(start.cast_mut()..end.cast_mut())));
        self.io.extend(outputs.iter_mut().map(|batch| cursor(batch.room.as_mut_ptr_range())));

        // SAFETY: `init` has set the state up, and `io` has a cursor over live memory for each stream of the core.
        let status = unsafe { entry(self.state.as_mut_ptr(), self.io.as_mut_ptr()) };

        let (read, written) = self.io.split_at(has_input.into());
        for (batch, cursor) in outputs.iter_mut().zip(written) {
            batch.length = cursor.next.addr() - batch.room.as_ptr().addr();
        }
        Call { used: read.first().map_or(0, |cursor| cursor.next.addr() - start.addr()), faulted: status == FAULT }
    }

    /// Clears a fault, in a recoverable build.
    pub fn recover(&mut self) {
        if let Some(recover) = self.api.recover {
            // SAFETY: `init` has set the state up.
            unsafe { recover(self.state.as_mut_ptr()) };
        }
    }

    /// The line that tells of the fault.
    pub fn fault(&self) -> String {
        let Program { source, offsets, faults, .. } = self.program;
        let [kind, line, column] = [offsets.fault_kind, offsets.fault_line, offsets.fault_column]
            .map(|offset| memory::load(&self.state, offset, Scalar::U32) as usize);
        let (kind, step) = (&faults[kind - 1], self.word(offsets.fault_step));
        format!("{source}:{line}:{column}: fault[{}]: {}, at step {step}", kind.name, kind.meaning)
    }
}
