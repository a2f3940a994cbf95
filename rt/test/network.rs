//! The cores under test on one thread, with a queue for each stream.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use crate::descriptor::Program;
use crate::instance::{Api, Batch, Feed, Instance};
use crate::memory::Block;

pub struct Network {
    program: &'static Program,
    pub cores: Vec<Instance>,
    /// The bytes of the records that nothing has taken yet.
    queues: Vec<VecDeque<u8>>,
    pub has_finished: bool,
}

/// The index of the core that has faulted.
type Outcome = Result<(), usize>;

impl Network {
    pub fn new(program: &'static Program, apis: &'static [Api]) -> Network {
        let cores = program.cores.iter().zip(apis).map(|(core, api)| Instance::new(program, core, api, &[])).collect();
        Network {
            program,
            cores,
            queues: program.streams.iter().map(|_| VecDeque::new()).collect(),
            has_finished: false,
        }
    }

    pub fn pending(&self, stream: usize) -> usize {
        self.queues[stream].len() / self.program.streams[stream].size
    }

    /// The oldest record.
    pub fn take(&mut self, stream: usize) -> Option<Vec<u8>> {
        (self.pending(stream) > 0).then(|| self.queues[stream].drain(..self.program.streams[stream].size).collect())
    }

    pub fn emit(&mut self, stream: usize, record: &[u8]) -> Outcome {
        self.queues[stream].extend(record);
        self.settle()
    }

    /// Ends each core after all those upstream of it.
    pub fn finish(&mut self) -> Outcome {
        self.has_finished = true;
        let mut open = Vec::from_iter(0..self.cores.len());
        while let Some(next) = open.iter().position(|&core| !open.iter().any(|&other| self.feeds(other, core))) {
            let core = open.remove(next);
            self.run(core)?;
            self.call(core, Instance::finish)?;
            self.settle()?;
        }
        Ok(())
    }

    fn feeds(&self, writer: usize, reader: usize) -> bool {
        self.cores[writer].core.writes.iter().any(|written| self.cores[reader].core.reads.contains(&written.stream))
    }

    fn has_records(&self, core: usize) -> bool {
        self.cores[core].core.reads.iter().any(|&stream| self.pending(stream) > 0)
    }

    fn settle(&mut self) -> Outcome {
        while let Some(core) = (0..self.cores.len()).find(|&core| self.has_records(core)) {
            self.run(core)?;
        }
        Ok(())
    }

    /// Runs all the steps that a core can. It is told that its inputs have ended, so that it waits for none.
    fn run(&mut self, core: usize) -> Outcome {
        let reads = &self.cores[core].core.reads;
        let inputs = Vec::from_iter(reads.iter().map(|&stream| {
            let mut aligned = Block::new(self.queues[stream].len());
            aligned.iter_mut().zip(self.queues[stream].drain(..)).for_each(|(byte, queued)| *byte = queued);
            aligned
        }));
        let mut used = alloc::vec![0; inputs.len()];
        loop {
            let before = self.cores[core].steps();
            let feeds =
                inputs.iter().zip(&used).map(|(input, &used)| Feed { records: &input[used..], has_ended: true });
            self.call(core, |instance, batches| instance.run(feeds, u64::MAX, batches))?;
            if self.cores[core].steps() == before {
                return Ok(());
            }
            used.iter_mut().enumerate().for_each(|(feed, used)| *used += self.cores[core].used(feed));
        }
    }

    /// Makes a call with room for one step, and queues what it writes.
    fn call(&mut self, core: usize, call: impl FnOnce(&mut Instance, &mut [Batch]) -> bool) -> Outcome {
        let writes = &self.cores[core].core.writes;
        let room = |stream: usize, records: usize| Block::new(records * self.program.streams[stream].size);
        let mut batches =
            Vec::from_iter(writes.iter().map(|written| Batch { room: room(written.stream, written.room), length: 0 }));
        let has_faulted = call(&mut self.cores[core], &mut batches);
        for (written, batch) in writes.iter().zip(&batches) {
            self.queues[written.stream].extend(&batch.room[..batch.length]);
        }
        if has_faulted { Err(core) } else { Ok(()) }
    }
}
