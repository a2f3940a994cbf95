//! A server's process, and its replies.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::{mem, thread};

use l1c::interface::ExternId;

use super::{Commands, Cursor};

const EXTERN: u64 = 1;

/// What a call has done.
pub struct Return {
    pub status: u64,
    /// For each input, how many bytes it has read.
    pub read: Vec<usize>,
    pub written: Vec<Vec<u8>>,
    /// Not after a `run` that did not fault.
    pub state: Option<Vec<u8>>,
}

pub struct Client {
    /// Those that are still to be sent.
    pub commands: Commands,
    /// Those that were sent ahead, and how many of their bytes have since been given in earnest.
    ahead: (Vec<u8>, usize),
    server: Child,
    /// To a thread that writes them, as the server may reply to the first before it reads the last.
    sender: Sender<Vec<u8>>,
    replies: BufReader<ChildStdout>,
}

impl Client {
    /// Starts a server by a command for the shell.
    pub fn start(command: &str) -> io::Result<Client> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = shell.spawn()?;
        let (mut pipe, replies) = server.stdin.take().zip(server.stdout.take()).expect("both are pipes");
        let (sender, receiver) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || receiver.iter().try_for_each(|bytes| pipe.write_all(&bytes)));
        let replies = BufReader::with_capacity(1 << 16, replies);
        Ok(Client { commands: Commands::default(), ahead: Default::default(), server, sender, replies })
    }

    /// Sends the commands that are expected to follow, so that the server need not wait for each. If others follow,
    /// the call fails, and the client is of no more use.
    pub fn send_ahead(&mut self, expected: Commands) {
        _ = self.sender.send(expected.0.clone());
        self.ahead = (expected.0, 0);
    }

    pub fn is_ahead(&self) -> bool {
        self.ahead.1 < self.ahead.0.len()
    }

    /// Waits for the end of the last call, which had these cursors. `answer` stands for the `extern fn`s.
    pub fn wait(&mut self, cursors: &[Cursor], mut answer: impl FnMut(ExternId, &[u64]) -> u64) -> io::Result<Return> {
        self.send()?;
        while self.number()? == EXTERN {
            let id = ExternId::new(self.number()? as usize);
            let arguments = (0..self.number()?).map(|_| self.number()).collect::<io::Result<Vec<_>>>()?;
            self.commands.answer(answer(id, &arguments));
            self.send()?;
        }
        let (status, mut read, mut written) = (self.number()?, Vec::new(), Vec::new());
        for cursor in cursors {
            match cursor {
                Cursor::Input { .. } => read.push(self.number()? as usize),
                Cursor::Output { .. } => written.push(self.bytes()?),
            }
        }
        Ok(Return { status, read, written, state: Some(self.bytes()?).filter(|state| !state.is_empty()) })
    }

    fn send(&mut self) -> io::Result<()> {
        let bytes = mem::take(&mut self.commands.0);
        if !self.is_ahead() {
            // If the server has stopped, its reply says why.
            _ = self.sender.send(bytes);
        } else if self.ahead.0[self.ahead.1..].starts_with(&bytes) {
            self.ahead.1 += bytes.len();
        } else {
            return Err(io::Error::other("other commands were sent ahead"));
        }
        Ok(())
    }

    fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.receive(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.number()? as usize];
        self.receive(&mut bytes).map(|()| bytes)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        if self.replies.read_exact(bytes).is_ok() {
            return Ok(());
        }
        let said = self.server.stderr.take().map(io::read_to_string).transpose()?.unwrap_or_default();
        Err(io::Error::other(format!("the server ended with {}: {:.1500}", self.server.wait()?, said.trim())))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
