//! Opens and checks every file before any is changed.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::input::{Input, InputFile};
use super::output::Output;
use super::setting::Setting;
use super::sink::{Sink, Target, TargetState};
use crate::console::{Problem, printable};
use crate::descriptor::{Program, StreamKind};
use crate::options::{Options, STANDARD, Word, streams_of};
use crate::sys::{self, Created, File, FileKind, Replacement, STDOUT, Thread};

pub const STDOUT_NAME: &str = "<stdout>";

pub struct Streams {
    pub setting: &'static Setting,
    /// Each at the index of its stream.
    pub inputs: Vec<Option<Input>>,
    pub outputs: Vec<Option<Output>>,
    /// Bytes in all inputs, if they are regular files.
    pub size: Option<u64>,
    /// They end once their outputs are closed and written.
    pub spoolers: Vec<Thread>,
}

/// Unless all is well, the files are left as they were.
pub fn open_all(program: &'static Program, options: &'static Options) -> Result<Streams, Problem> {
    let setting = Box::leak(Box::new(Setting::new(program, options, streams_of(program, StreamKind::Input).count())));
    let mut opener = Opener { setting, opened: Vec::new(), created: Vec::new() };
    opener.open().inspect_err(|_| opener.created.into_iter().for_each(sys::remove))
}

struct Opener {
    setting: &'static Setting,
    /// Each file with the name of its stream and its own.
    opened: Vec<(FileKind, &'static str, String)>,
    created: Vec<Word>,
}

impl Opener {
    fn open(&mut self) -> Result<Streams, Problem> {
        let setting @ &Setting { program, options, .. } = self.setting;
        let mut inputs = Vec::new();
        for (index, stream) in streams_of(program, StreamKind::Input) {
            let paths = options.streams[index].paths.iter().enumerate();
            let files: VecDeque<_> =
                paths.map(|(turn, path)| InputFile::open(path, turn == 0)).collect::<Result<_, _>>()?;
            self.opened.extend(files.iter().map(|file| (file.kind, &*stream.name, file.name.clone())));
            inputs.push((index, files));
        }
        let size =
            |(kind, ..): &(FileKind, _, _)| if let FileKind::Regular { size, .. } = *kind { Some(size) } else { None };
        let size = self.opened.iter().map(size).sum();

        let outputs = streams_of(program, StreamKind::Output).map(|(index, _)| Ok((index, self.open_output(index)?)));
        let outputs: Vec<_> = outputs.collect::<Result<_, Problem>>()?;
        self.check_state_files()?;
        if outputs.iter().any(|(_, (target, _))| matches!(target.state, TargetState::Stale(_))) {
            for (index, files) in &mut inputs {
                files.iter_mut().try_for_each(|file| file.check_header(setting, *index))?;
            }
        }

        let mut streams = Streams { setting, inputs: Vec::new(), outputs: Vec::new(), size, spoolers: Vec::new() };
        streams.inputs.resize_with(program.streams.len(), || None);
        streams.outputs.resize_with(program.streams.len(), || None);
        for (index, files) in inputs {
            streams.inputs[index] = Some(Input::new(setting, index, files)?);
        }
        let (is_alone, pipes) =
            (outputs.len() == 1, outputs.iter().filter(|(_, (_, kind))| *kind == FileKind::Pipe).count());
        for (index, (target, kind)) in outputs {
            let target = Target { is_alone, ..target };
            let sink = if kind == FileKind::Pipe && pipes > 1 {
                let (sink, thread) = Sink::spooled(target)?;
                streams.spoolers.push(thread);
                sink
            } else {
                Sink::Direct(target)
            };
            streams.outputs[index] = Some(Output::new(setting, index, sink));
        }
        Ok(streams)
    }

    /// A saved state shares its file with no stream, and a run does not start unless it could be written.
    fn check_state_files(&self) -> Result<(), Problem> {
        let Options { load_state, save_state, .. } = *self.setting.options;
        for path in [load_state, save_state].into_iter().flatten() {
            if let Ok(kind) = FileKind::of(path) {
                self.check_unshared("the saved state", &printable(path), kind)?;
            }
        }
        save_state.map_or(Ok(()), |path| {
            Replacement::check(path).map_err(|error| Problem::io("write", &printable(path), error))
        })
    }

    fn check_unshared(&self, user: &str, name: &str, kind: FileKind) -> Result<(), Problem> {
        let Some((_, other, other_name)) = self.opened.iter().find(|(other, ..)| other.is_same_file(kind)) else {
            return Ok(());
        };
        Err(Problem::usage(format!("{user} ({name}) and {other} ({other_name}) are the same file")))
    }

    fn open_output(&mut self, index: usize) -> Result<(Target, FileKind), Problem> {
        let (stream, path) = (&*self.setting.program.streams[index].name, self.setting.options.streams[index].paths[0]);
        let name = if path == STANDARD { STDOUT_NAME.into() } else { printable(path) };
        let problem = |error| Problem::io("write", &name, error);
        // What the parent has opened is written as the parent meant, and never truncated.
        let (file, is_own) = match if path == STANDARD { Some(STDOUT) } else { File::inherited(path) } {
            Some(file) => (file, false),
            None => match File::create(path).map_err(problem)? {
                Created::New(file) => {
                    self.created.push(path);
                    (file, true)
                }
                Created::Existing(file) => (file, true),
                Created::Unread => {
                    return Ok((Target { name, path, state: TargetState::Unread, is_alone: false }, FileKind::Pipe));
                }
            },
        };
        let kind = file.kind().map_err(problem)?;
        self.check_unshared(stream, &name, kind)?;
        self.opened.push((kind, stream, name.clone()));
        let is_stale = is_own && matches!(kind, FileKind::Regular { size: 1.., .. });
        let state = if is_stale { TargetState::Stale(file) } else { TargetState::Open(file) };
        Ok((Target { name, path, state, is_alone: false }, kind))
    }
}
