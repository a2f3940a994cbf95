//! One core's state, and the calls of the C API on it.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use crate::console::{Problem, printable};
use crate::descriptor::test_plan::Request;
use crate::descriptor::{Clock, Core, Program, Scalar};
use crate::memory::{self, Block};
use crate::saved;

/// A row of the table that the compiler writes beside the descriptor.
#[repr(C)]
pub struct Api {
    init: unsafe extern "C" fn(*mut u8),
    run: Entry,
    finish: Entry,
    recover: Option<unsafe extern "C" fn(*mut u8)>,
}

/// The `io` struct is a row of words: `next` and `end` for each stream, and for each input of a merge `ended` too.
type Entry = unsafe extern "C" fn(*mut u8, *mut usize) -> u32;

/// `L1_FAULT`. Whether a call was done or full shows in how far it came.
const FAULT: u32 = 2;

/// Room for the records that one call writes to one stream.
pub struct Batch {
    pub room: Block,
    /// Bytes that hold records.
    pub length: usize,
}

/// What a call has of a stream that the core reads.
pub struct Feed<'a> {
    /// Whole and aligned.
    pub records: &'a [u8],
    pub has_ended: bool,
}

/// Bytes that replace a param's default, at an offset in the params.
pub struct Override {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

pub struct Instance {
    program: &'static Program,
    pub core: &'static Core,
    api: &'static Api,
    state: Block,
    io: Vec<usize>,
    /// For each feed of the last call, the bytes that completed steps have used.
    used: Vec<usize>,
    /// The profile's counters before the last call.
    counts: Vec<u8>,
}

/// Takes the state of the core that asks, its request and the argument.
type Answer<'a> = &'a mut dyn FnMut(&mut [u8], Request, usize) -> u64;

struct Caller<'a> {
    state: *mut [u8],
    answer: Answer<'a>,
}

/// The [`Caller`] of the test that is running.
static CALLER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// # Safety
/// Only the core of the tests calls it, within [`Instance::run_answering`].
#[unsafe(no_mangle)]
unsafe extern "C" fn l1_test_request(request: Request, argument: usize) -> u64 {
    // SAFETY: the caller's promise. Its code touches the state again only once this has returned.
    unsafe {
        let Caller { state, answer } = &mut *CALLER.load(Relaxed).cast();
        answer(&mut **state, request, argument)
    }
}

/// A core that has ended.
pub struct Finished {
    pub instance: Instance,
    /// False if a fault left the state unspecified, or if timing decided where the core stopped.
    pub has_state: bool,
    /// Whether it has come to the end of its clock.
    pub is_complete: bool,
}

impl Instance {
    pub fn new(program: &'static Program, core: &'static Core, api: &'static Api, params: &[Override]) -> Instance {
        let mut state = Block::new(core.size);
        // SAFETY: the block has the state's size and alignment.
        unsafe { (api.init)(state.as_mut_ptr()) };
        for Override { offset, bytes } in params {
            memory::copy(bytes, &mut state[core.params + offset..]);
        }
        Instance { program, core, api, state, io: Vec::new(), used: Vec::new(), counts: Vec::new() }
    }

    /// Whether a call that faults counts for nothing in the profile, because its counters are then unspecified though
    /// the rest of the state is not. Such a call should be for one step.
    pub fn undoes_counts(&self) -> bool {
        self.program.recoverable && self.core.counters.is_some()
    }

    pub fn state(&self) -> &[u8] {
        &self.state
    }

    /// Takes on the saved state with which the bytes begin, and gives what follows that. After an error, which says
    /// why, the instance must not run.
    pub fn load<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a [u8], String> {
        saved::load(&self.core.schema, &mut self.state, bytes)
    }

    pub fn word(&self, offset: usize) -> u64 {
        memory::load(&self.state, offset, Scalar::U64)
    }

    fn half_word(&self, offset: usize) -> usize {
        memory::load(&self.state, offset, Scalar::U32) as usize
    }

    pub fn steps(&self) -> u64 {
        self.word(self.program.offsets.step_counter)
    }

    /// Takes a feed for each stream that the core reads and a batch for each that it writes, and tells whether it has
    /// faulted. A core that counts its own steps does at most `steps`, where more than a `u32` holds is no limit.
    pub fn run<'a>(&mut self, feeds: impl Iterator<Item = Feed<'a>>, steps: u64, batches: &mut [Batch]) -> bool {
        if let Clock::Steps(_) = self.core.clock {
            memory::store(
                &mut self.state,
                self.program.offsets.slice,
                Scalar::U32,
                u32::try_from(steps).unwrap_or(0).into(),
            );
        }
        self.call(self.api.run, feeds, batches)
    }

    /// Runs the core of the tests, whose requests `answer` serves, and tells whether it has faulted.
    pub fn run_answering(&mut self, answer: Answer) -> bool {
        let mut caller = Caller { state: &raw mut *self.state, answer };
        let (state, outer) = (caller.state.cast(), CALLER.swap((&raw mut caller).cast(), Relaxed));
        // SAFETY: `init` has set the state up, and the core has no streams.
        let status = unsafe { (self.api.run)(state, ptr::null_mut()) };
        CALLER.store(outer, Relaxed);
        status == FAULT
    }

    /// Only for unoptimised code, which assumes nothing of its state.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.state[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn fault_kind(&self) -> Option<&'static str> {
        Some(&self.program.faults[self.half_word(self.program.offsets.fault_kind).checked_sub(1)?].name)
    }

    /// The line and column of a fault.
    pub fn fault_position(&self) -> [usize; 2] {
        [self.program.offsets.fault_line, self.program.offsets.fault_column].map(|offset| self.half_word(offset))
    }

    /// Tells whether it has faulted.
    pub fn finish(&mut self, batches: &mut [Batch]) -> bool {
        self.call(self.api.finish, self.core.reads.iter().map(|_| Feed { records: &[], has_ended: true }), batches)
    }

    fn call<'a>(&mut self, entry: Entry, feeds: impl Iterator<Item = Feed<'a>>, batches: &mut [Batch]) -> bool {
        let feed_words = if matches!(self.core.clock, Clock::Merge { .. }) { 3 } else { 2 };
        self.io.clear();
        self.used.clear();
        for Feed { records, has_ended } in feeds {
            let next = records.as_ptr().expose_provenance();
            self.io.extend(&[next, next + records.len(), has_ended.into()][..feed_words]);
            self.used.push(next);
        }
        for batch in &mut *batches {
            let next = batch.room.as_mut_ptr().expose_provenance();
            self.io.extend([next, next + batch.room.len()]);
        }
        assert!(self.used.len() == self.core.reads.len() && batches.len() == self.core.writes.len());
        let counters = self.core.counters.as_ref().filter(|_| self.undoes_counts());
        let counters = counters.map_or(0..0, |counters| counters.offset..counters.offset + 8 * counters.count);
        self.state[counters.clone()].clone_into(&mut self.counts);

        // SAFETY: `init` has set the state up, and `io` has a cursor over live memory for each stream of the core.
        let status = unsafe { entry(self.state.as_mut_ptr(), self.io.as_mut_ptr()) };

        let (read, written) = self.io.split_at(feed_words * self.used.len());
        self.used.iter_mut().zip(read.chunks(feed_words)).for_each(|(used, cursor)| *used = cursor[0] - *used);
        for (batch, cursor) in batches.iter_mut().zip(written.chunks(2)) {
            batch.length = cursor[0] - batch.room.as_ptr().addr();
        }
        if status == FAULT {
            self.state[counters].copy_from_slice(&self.counts);
        }
        status == FAULT
    }

    /// Bytes of a feed that the last call's completed steps have used.
    pub fn used(&self, feed: usize) -> usize {
        self.used[feed]
    }

    /// After a fault in `run`, the feed whose next record it was for. A timer's step has none.
    pub fn faulting_feed(&self) -> Option<usize> {
        match &self.core.clock {
            Clock::Steps(_) => None,
            Clock::Per => Some(0),
            Clock::Merge { source, sources } => *sources.get(self.half_word(*source))?,
        }
    }

    /// Clears a fault, in a recoverable build.
    pub fn recover(&mut self) {
        if let Some(recover) = self.api.recover {
            // SAFETY: `init` has set the state up.
            unsafe { recover(self.state.as_mut_ptr()) };
        }
    }

    /// Tells of the fault, and of the calls that led to it.
    pub fn fault(&self) -> Problem {
        let Program { files, offsets, faults, fault_sites, .. } = self.program;
        let [kind, line, column, site] =
            [offsets.fault_kind, offsets.fault_line, offsets.fault_column, offsets.fault_site]
                .map(|offset| self.half_word(offset));
        let find = |mut path: usize| {
            for entry in fault_sites {
                if path < entry.paths {
                    return (entry, path);
                }
                path -= entry.paths;
            }
            (&fault_sites[0], 0)
        };
        let (kind, (site, path), step) = (&faults[kind - 1], find(site), self.word(offsets.fault_step));
        let text = site.text.as_ref().map(|text| format!(": {}", printable(text.as_bytes()))).unwrap_or_default();
        let file = &files[site.file];
        let fault = Problem::fault(format!(
            "{file}:{line}:{column}: fault[{}]: {}{text}, at step {step}",
            kind.name, kind.meaning
        ));
        let sites =
            core::iter::successors(Some((site, path)), |(site, path)| Some(find(site.call.as_ref()?.caller + path)));
        sites.filter_map(|(site, _)| site.call.as_ref()).fold(fault, |fault, call| {
            fault.with("note", Some(format!("in {}, called at {}", call.function, call.place)))
        })
    }
}
