//! Blocks of a file that are read early, so that other threads can parse them.
//!
//! A job bets that a row begins after its block's first line feed, and that rows still mean what they did when it was
//! given out. It reads ordinary rows from there. The reader takes those records only if it finds that the bet held, and
//! reads all else itself. So neither records nor messages depend on threads.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::buffer::{Buffer, READ_SIZE};
use crate::decoder::{Scratch, Shortcut};
use crate::memory::Block;
use crate::pool::{Pending, Pool};

/// Bytes for a block's records. Short rows give several times their own size.
pub const ROOM: usize = 8 * READ_SIZE;

struct Chunk {
    text: Buffer,
    /// Its bytes before the first row that the job tried, and those of the rows that it read.
    head: usize,
    parsed: usize,
    records: Block,
    rows: usize,
    scratch: Scratch,
}

pub struct Lookahead {
    pool: &'static Pool,
    /// Bytes in a record.
    size: usize,
    jobs: VecDeque<(Pending<Chunk>, Arc<dyn Shortcut>)>,
    /// The chunk whose head the reader has been given.
    opened: Option<(Chunk, Arc<dyn Shortcut>)>,
    spare: Vec<Chunk>,
}

impl Lookahead {
    pub fn new(pool: &'static Pool, size: usize) -> Lookahead {
        Lookahead { pool, size, jobs: VecDeque::new(), opened: None, spare: Vec::new() }
    }

    pub fn jobs(&self) -> usize {
        self.jobs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.opened.is_none()
    }

    /// Gives out a job for what `read` puts in a buffer, and tells whether that was anything.
    pub fn submit(&mut self, shortcut: &Arc<dyn Shortcut>, read: impl FnOnce(&mut Buffer) -> bool) -> bool {
        let size = self.size;
        let mut chunk = self.spare.pop().unwrap_or_else(|| Chunk {
            text: Buffer::new(),
            head: 0,
            parsed: 0,
            records: Block::new(ROOM + size),
            rows: 0,
            scratch: Scratch::default(),
        });
        chunk.text.clear();
        if !read(&mut chunk.text) {
            self.spare.push(chunk);
            return false;
        }
        let theirs = shortcut.clone();
        self.jobs.push_back((self.pool.submit(move || chunk.parse(&*theirs, size)), shortcut.clone()));
        true
    }

    /// Moves the next piece of text to the reader's buffer, which has no whole row left. If the rows before that piece
    /// have been parsed as `shortcut` would, their records come in exchange for `records`, and this gives their number.
    pub fn advance(&mut self, buffer: &mut Buffer, shortcut: Option<Arc<dyn Shortcut>>, records: &mut Block) -> usize {
        let Some((mut chunk, used)) = self.opened.take() else {
            self.opened = self.jobs.pop_front().map(|(job, used)| (self.pool.wait(job), used));
            if let Some((chunk, _)) = &mut self.opened {
                buffer.append(&chunk.text.unread()[..chunk.head]);
                chunk.text.consume(chunk.head);
            }
            return 0;
        };
        let holds = buffer.unread().is_empty() && shortcut.is_some_and(|shortcut| Arc::ptr_eq(&shortcut, &used));
        let rows = if holds { chunk.rows } else { 0 };
        if holds {
            chunk.text.consume(chunk.parsed);
            core::mem::swap(records, &mut chunk.records);
        }
        buffer.append(chunk.text.unread());
        self.spare.push(chunk);
        rows
    }
}

impl Chunk {
    fn parse(mut self, shortcut: &dyn Shortcut, size: usize) -> Chunk {
        let length = self.text.unread().len();
        self.head = self.text.unread().iter().position(|&byte| byte == b'\n').map_or(length, |end| end + 1);
        self.text.consume(self.head);
        self.rows = 0;
        while let rows @ 1.. =
            shortcut.read_rows(&mut self.text, &mut self.scratch, &mut self.records[self.rows * size..])
        {
            self.rows += rows;
        }
        self.parsed = length - self.head - self.text.unread().len();
        self.text.restore(self.head + self.parsed);
        self
    }
}
