//! A safe wrapper around an L1 rate limiter. The types repeat those of the header that `build.rs` writes.

use std::ops::Range;

const STATE_SIZE: usize = include!(concat!(env!("OUT_DIR"), "/state_size.rs"));

#[repr(C)]
struct Packet {
    millisecond: u64,
    bytes: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
struct Fault {
    kind: u32,
    line: u32,
    column: u32,
    step: u64,
}

#[repr(C)]
struct State {
    fault: Fault,
    rest: [u8; STATE_SIZE - size_of::<Fault>()],
}

#[repr(C)]
struct Io {
    packet: [*const Packet; 2],
    dropped: [*mut u64; 2],
}

const DONE: u32 = 0;
const FULL: u32 = 1;

unsafe extern "C" {
    safe fn limiter_main_init(state: &mut State);
    fn limiter_main_run(state: &mut State, io: &mut Io) -> u32;
}

struct Limiter(State);

impl Limiter {
    fn new() -> Limiter {
        let mut state = State { fault: Fault::default(), rest: [0; _] };
        limiter_main_init(&mut state);
        Limiter(state)
    }

    /// The numbers of the packets to drop.
    fn police(&mut self, packets: &[Packet]) -> Result<Vec<u64>, Fault> {
        let (mut dropped, mut buffer) = (Vec::new(), [0; 256]);
        let Range { start, end } = packets.as_ptr_range();
        let mut io = Io { packet: [start, end], dropped: [std::ptr::null_mut(); 2] };
        loop {
            let Range { start, end } = buffer.as_mut_ptr_range();
            io.dropped = [start, end];
            // SAFETY: both cursors span live buffers of their streams' records.
            let status = unsafe { limiter_main_run(&mut self.0, &mut io) };
            dropped.extend(&buffer[..(io.dropped[0].addr() - start.addr()) / size_of::<u64>()]);
            match status {
                DONE => return Ok(dropped),
                FULL => continue,
                _ => return Err(self.0.fault),
            }
        }
    }
}

fn main() {
    let mut limiter = Limiter::new();
    let burst = [0, 1, 2, 3, 20, 21].map(|millisecond| Packet { millisecond, bytes: 1500 });
    let late = [Packet { millisecond: 5, bytes: 60 }];
    for packets in [&burst[..], &late] {
        match limiter.police(packets) {
            Ok(dropped) => println!("dropped packets {dropped:?}"),
            Err(Fault { kind, line, column, step }) => {
                println!("packet {step}: fault of kind {kind} at limiter.l1:{line}:{column}");
            }
        }
    }
}
