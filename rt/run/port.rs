//! Where a core's records come from, and where they go.

use alloc::boxed::Box;
use alloc::string::String;

use super::channel::{Ending, Receiver, Sender};
use crate::console::Problem;
use crate::instance::Batch;
use crate::stream::{Input, Next, Output};

pub enum Inlet {
    Input(Input),
    Channel(Receiver),
}

pub enum Outlet {
    Output(Box<Output>),
    Channel(Sender),
}

/// What an inlet has for the next step.
pub enum Supply {
    /// Records, or else its end.
    Ready,
    Waiting,
    /// A row that is now passed over.
    BadRow(Problem),
    /// It has broken off. A channel's writer tells its own problem.
    Broken(Option<Problem>),
}

impl Inlet {
    pub fn supply(&mut self) -> Supply {
        match self {
            Inlet::Input(input) => match input.next() {
                Next::Records | Next::End => Supply::Ready,
                Next::Idle => Supply::Waiting,
                Next::BadRow(problem) => Supply::BadRow(problem),
                Next::Failure(problem) => Supply::Broken(Some(problem)),
            },
            Inlet::Channel(receiver) => match receiver.refill() {
                Some(Ending::Short) => Supply::Broken(None),
                None if receiver.records().is_empty() => Supply::Waiting,
                Some(Ending::Complete) | None => Supply::Ready,
            },
        }
    }

    pub fn records(&self) -> &[u8] {
        match self {
            Inlet::Input(input) => input.records(),
            Inlet::Channel(receiver) => receiver.records(),
        }
    }

    pub fn consume(&mut self, length: usize) {
        match self {
            Inlet::Input(input) => input.consume(length),
            Inlet::Channel(receiver) => receiver.consume(length),
        }
    }

    /// Says where the first of the records came from.
    pub fn origin(&self) -> Option<String> {
        if let Inlet::Input(input) = self { Some(input.origin()) } else { None }
    }

    pub fn input(&mut self) -> Option<&mut Input> {
        if let Inlet::Input(input) = self { Some(input) } else { None }
    }

    pub fn receiver(&self) -> Option<&Receiver> {
        if let Inlet::Channel(receiver) = self { Some(receiver) } else { None }
    }
}

impl Outlet {
    pub fn take(&mut self, batch: &mut Batch) {
        match self {
            Outlet::Output(output) => output.write(&mut batch.room[..batch.length]),
            Outlet::Channel(sender) => sender.send(batch),
        }
    }

    pub fn flush(&mut self) {
        if let Outlet::Output(output) = self {
            output.flush();
        }
    }

    pub fn close(&mut self, ending: Ending) {
        match self {
            Outlet::Output(output) => output.close(ending == Ending::Complete),
            Outlet::Channel(sender) => sender.close(ending),
        }
    }

    pub fn sender(&self) -> Option<&Sender> {
        if let Outlet::Channel(sender) = self { Some(sender) } else { None }
    }
}
