//! Calls a server from Rust. `remote.h` gives the protocol.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use l1c::interface::{Entry, ExternId};
use l1c::scalar::Bits;

const EXTERN: u64 = 1;

/// One member of `io`.
pub enum Cursor<'a, 'r> {
    /// The call moves the slice past the records that it reads.
    Input { records: &'a mut &'r [u8], ended: bool },
    /// The call appends at most `room` bytes.
    Output { records: &'a mut Vec<u8>, room: usize },
}

pub struct Client {
    server: Child,
    calls: BufWriter<ChildStdin>,
    returns: BufReader<ChildStdout>,
}

impl Client {
    /// Starts a server. What its sanitizers say goes to standard error.
    pub fn start(command: &str) -> io::Result<Client> {
        let mut server =
            Command::new("sh").args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (calls, returns) = server.stdin.take().zip(server.stdout.take()).expect("both are pipes");
        Ok(Client { server, calls: BufWriter::new(calls), returns: BufReader::new(returns) })
    }

    /// Calls a function of a core, and gives the status. `answer` stands for the `extern fn`s.
    pub fn call(
        &mut self,
        (core, entry): (usize, Entry),
        state: &mut [u8],
        cursors: &mut [Cursor],
        mut answer: impl FnMut(ExternId, &[Bits]) -> Bits,
    ) -> io::Result<u64> {
        self.send(&[core as u64, entry as u64], state)?;
        for cursor in &*cursors {
            match cursor {
                Cursor::Input { records, ended } => self.send(&[records.len() as u64, (*ended).into()], records)?,
                Cursor::Output { room, .. } => self.send(&[*room as u64, 0], &[])?,
            }
        }
        while self.receive()? == EXTERN {
            let id = ExternId::new(self.receive()? as usize);
            let arguments = (0..self.receive()?).map(|_| self.receive()).collect::<io::Result<Vec<_>>>()?;
            self.send(&[answer(id, &arguments)], &[])?;
        }
        let status = self.receive()?;
        self.returns.read_exact(state)?;
        for cursor in cursors {
            let moved = self.receive()? as usize;
            match cursor {
                Cursor::Input { records, .. } if moved <= records.len() => **records = &records[moved..],
                Cursor::Output { records, room } if moved <= *room => {
                    self.returns.by_ref().take(moved as u64).read_to_end(records)?;
                }
                _ => return Err(io::Error::other("it left a pointer out of place")),
            }
        }
        Ok(status)
    }

    fn send(&mut self, numbers: &[u64], bytes: &[u8]) -> io::Result<()> {
        numbers.iter().try_for_each(|number| self.calls.write_all(&number.to_le_bytes()))?;
        self.calls.write_all(bytes)
    }

    fn receive(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.calls.flush()?;
        self.returns.read_exact(&mut bytes).map_err(|_| io::Error::other("the server stopped"))?;
        Ok(u64::from_le_bytes(bytes))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
