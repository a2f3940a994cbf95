//! Where an output's bytes go. A failure there stops the whole run.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::console::{self, Problem};
use crate::options::Word;
use crate::sys::{self, Created, File, Queue, Thread, stop};

/// Bytes that may wait for the reader of a spooled pipe.
const MAX_BACKLOG: usize = 4 << 20;

/// How often a named pipe is tried until it has a reader. An `open` that waits could not be stopped.
const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// An output's file.
pub struct Target {
    /// What messages call it.
    pub name: String,
    pub path: Word,
    pub state: TargetState,
    /// Whether the program has no other output, which a closed pipe here would cut short.
    pub is_alone: bool,
}

pub enum TargetState {
    Open(File),
    /// It still holds what an earlier run wrote.
    Stale(File),
    /// A named pipe that nobody reads yet.
    Unread,
    /// Or failed.
    Closed,
}

pub enum Sink {
    Direct(Target),
    /// A thread of its own writes it, so that a reader who waits for another pipe first holds up nothing.
    Spooled {
        /// `None` closes the file.
        pieces: Queue<Option<Vec<u8>>>,
        /// The length of each piece that is done with.
        receipts: Queue<usize>,
        backlog: usize,
    },
}

impl Target {
    fn write(&mut self, bytes: &[u8]) {
        let written = self.file().and_then(|file| {
            file.inspect(|file| console::make_way_for(file)).map_or(Ok(()), |file| file.write_all(bytes))
        });
        self.check(written);
    }

    fn close(&mut self) {
        let closed = match &mut self.state {
            TargetState::Open(file) | TargetState::Stale(file) => file.close(),
            TargetState::Unread | TargetState::Closed => Ok(()),
        };
        self.check(closed);
        self.state = TargetState::Closed;
    }

    /// Makes the file ready for its first bytes.
    fn file(&mut self) -> Result<Option<&File>, sys::Error> {
        self.state = match core::mem::replace(&mut self.state, TargetState::Closed) {
            TargetState::Stale(file) => file.truncate().map(|()| TargetState::Open(file))?,
            TargetState::Unread => loop {
                match File::create(self.path)? {
                    Created::New(file) | Created::Existing(file) => break TargetState::Open(file),
                    Created::Unread if stop::is_requested() => break TargetState::Closed,
                    Created::Unread => sys::wait_for(&[], Some(RETRY_INTERVAL)),
                }
            },
            state => state,
        };
        Ok(if let TargetState::Open(file) = &self.state { Some(file) } else { None })
    }

    fn check(&mut self, result: Result<(), sys::Error>) {
        match result {
            Ok(()) => return,
            Err(sys::Error::BROKEN_PIPE) if self.is_alone => {}
            Err(sys::Error::BROKEN_PIPE) => stop::note_broken_pipe(),
            Err(error) => Problem::io("write", &self.name, error).report(),
        }
        self.state = TargetState::Closed;
        stop::request();
    }
}

impl Sink {
    /// The thread ends once the sink is closed and all is written.
    pub fn spooled(mut target: Target) -> Result<(Sink, Thread), Problem> {
        let (pieces, receipts, name) = (Queue::<Option<Vec<u8>>>::empty(), Queue::empty(), target.name.clone());
        let sink = Sink::Spooled { pieces: pieces.clone(), receipts: receipts.clone(), backlog: 0 };
        let serve = move || {
            while let Some(piece) = pieces.pop() {
                target.write(&piece);
                receipts.push(piece.len());
            }
            target.close();
        };
        Ok((sink, Thread::spawn(Box::new(serve)).map_err(|error| Problem::io("write", &name, error))?))
    }

    pub fn is_stale(&self) -> bool {
        matches!(self, Sink::Direct(Target { state: TargetState::Stale(_), .. }))
    }

    pub fn write(&mut self, bytes: &[u8]) {
        match self {
            Sink::Direct(target) => target.write(bytes),
            Sink::Spooled { pieces, receipts, backlog } => {
                while let Some(length) = receipts.try_pop().or_else(|| (*backlog > MAX_BACKLOG).then(|| receipts.pop()))
                {
                    *backlog -= length;
                }
                *backlog += bytes.len();
                pieces.push(Some(bytes.into()));
            }
        }
    }

    pub fn close(&mut self) {
        match self {
            Sink::Direct(target) => target.close(),
            Sink::Spooled { pieces, .. } => pieces.push(None),
        }
    }
}
