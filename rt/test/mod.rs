//! Runs a program's tests, each on fresh cores, and prints a line for each.

mod difference;
mod network;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use network::Network;

use crate::console::printable;
use crate::descriptor::Program;
use crate::descriptor::test_plan::{Case, Check, Claim, INITIALLY, Plan, Request};
use crate::instance::{Api, Instance};
use crate::{report, sys};

/// Why a request has ended a test.
enum EarlyEnd {
    Fault {
        kind: &'static str,
        message: String,
    },
    /// With its place.
    Failure(String),
    AfterFinish,
}

impl EarlyEnd {
    fn of_fault(instance: &Instance) -> EarlyEnd {
        EarlyEnd::Fault { kind: instance.fault_kind().unwrap_or_default(), message: instance.fault().into_text() }
    }
}

/// Tells whether all have passed.
pub fn run_all(program: &'static Program, plan: &'static Plan, apis: &'static [Api]) -> Result<bool, sys::Error> {
    let mut failed = 0;
    for (number, case) in (0..).zip(&plan.cases) {
        let (harness, end) = Run::new(program, plan, apis, number).complete();
        let verdict = match judge(case, &program.files[0], &harness, end) {
            None => String::from("ok\n"),
            Some(why) => {
                failed += 1;
                why.lines().fold(String::from("FAILED\n"), |all, line| all + "    " + line + "\n")
            }
        };
        sys::flush_c_streams();
        sys::STDOUT.write_all(format!("test {} ... {verdict}", printable(case.name.as_bytes())).as_bytes())?;
    }
    sys::STDOUT.write_all(format!("{} passed, {failed} failed\n", plan.cases.len() - failed).as_bytes())?;
    Ok(failed == 0)
}

/// Why a test has failed, if it has. The core of the tests faults at a request that fails, and so knows its place.
fn judge(case: &Case, file: &str, harness: &Instance, end: Option<EarlyEnd>) -> Option<String> {
    let [line, column] = harness.fault_position();
    let place = format!("{file}:{line}:{column}");
    let (kind, message) = match end {
        Some(EarlyEnd::Failure(message)) => return Some(message),
        Some(EarlyEnd::AfterFinish) => {
            return Some(format!("{place}: `finish()` has ended the inputs, so no `emit` or `finish` can follow it"));
        }
        Some(EarlyEnd::Fault { kind, message }) => (kind, format!("{message}\n  note: the test was at {place}")),
        None => match harness.fault_kind() {
            Some(kind) => (kind, harness.fault().into_text()),
            None => return case.faults.as_ref().map(|promised| format!("it ended without the fault `{promised}`")),
        },
    };
    match &case.faults {
        Some(promised) if kind == promised => None,
        Some(promised) => Some(format!("{message}\n  note: the test wants the fault `{promised}`")),
        None => Some(message),
    }
}

/// One test, as it runs.
struct Run {
    program: &'static Program,
    plan: &'static Plan,
    api: &'static Api,
    number: u32,
    network: Network,
    has_started: bool,
    /// Whether a core has run since the actors were last copied.
    is_stale: bool,
    end: Option<EarlyEnd>,
}

impl Run {
    fn new(program: &'static Program, plan: &'static Plan, apis: &'static [Api], number: u32) -> Run {
        let (api, others) = apis.split_last().expect("one core runs the tests");
        let network = Network::new(program, others);
        Run { program, plan, api, number, network, has_started: false, is_stale: false, end: None }
    }

    fn harness(&self) -> Instance {
        Instance::new(self.program, self.program.cores.last().expect("one core runs the tests"), self.api, &[])
    }

    /// Runs the test, and gives the core that it ran in.
    fn complete(mut self) -> (Instance, Option<EarlyEnd>) {
        let mut harness = self.harness();
        harness.run_answering(&mut |state, request, argument| {
            self.answer(state, request, argument).unwrap_or_else(|end| {
                self.end = Some(end);
                0
            })
        });
        // A step that faults leaves its counts half done.
        self.network
            .cores
            .iter()
            .chain([&harness])
            .filter(|core| core.fault_kind().is_none())
            .for_each(report::profile_of);
        (harness, self.end)
    }

    /// `state` is that of the core that asks.
    fn answer(&mut self, state: &mut [u8], request: Request, argument: usize) -> Result<u64, EarlyEnd> {
        let plan = self.plan;
        match request {
            Request::Number => return Ok(self.number.into()),
            Request::Pending => return Ok(self.network.pending(argument) as u64),
            Request::SetParams => self.set_params(state),
            Request::Read => {
                self.start(state)?;
                for mirror in plan.mirrors.iter().filter(|_| self.is_stale) {
                    let actor = &self.network.cores[mirror.core].state()[mirror.offset..][..mirror.copy.len()];
                    state[mirror.copy.clone()].copy_from_slice(actor);
                }
                self.is_stale = false;
            }
            Request::Emit => self.advance(state, Some(argument))?,
            Request::Finish => self.advance(state, None)?,
            Request::Expect | Request::Fail => self.check(state, &plan.checks[argument])?,
        }
        Ok(1)
    }

    fn set_params(&mut self, state: &mut [u8]) {
        let params = self.plan.params.clone();
        self.network.cores.iter_mut().for_each(|core| core.write(core.core.params, &state[params.clone()]));
        state.copy_within(params, self.program.cores[self.network.cores.len()].params);
    }

    /// Runs every `initially`, unless that is done, and gives the cores the actors that it leaves.
    fn start(&mut self, state: &[u8]) -> Result<(), EarlyEnd> {
        if core::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        let mut setup = self.harness();
        setup.write(setup.core.params, &state[self.plan.params.clone()]);
        let has_faulted = setup.run_answering(&mut |_, _, _| INITIALLY.into());
        for mirror in &self.plan.mirrors {
            self.network.cores[mirror.core].write(mirror.offset, &setup.state()[mirror.copy.clone()]);
        }
        self.is_stale = true;
        if has_faulted {
            return Err(EarlyEnd::of_fault(&setup));
        }
        report::profile_of(&setup);
        Ok(())
    }

    /// Runs the scratch record of a stream, or else ends the inputs.
    fn advance(&mut self, state: &mut [u8], stream: Option<usize>) -> Result<(), EarlyEnd> {
        if self.network.has_finished {
            return Err(EarlyEnd::AfterFinish);
        }
        self.start(state)?;
        self.is_stale = true;
        let ran = match stream {
            Some(stream) => {
                self.network.emit(stream, &state[self.plan.records[stream]..][..self.program.streams[stream].size])
            }
            None => self.network.finish(),
        };
        let steps = self.network.cores.first().map_or(0, Instance::steps);
        state[self.plan.steps..][..8].copy_from_slice(&steps.to_ne_bytes());
        ran.map_err(|core| EarlyEnd::of_fault(&self.network.cores[core]))
    }

    fn check(&mut self, state: &[u8], Check { place, code, claim }: &Check) -> Result<(), EarlyEnd> {
        let program = self.program;
        let (cause, details) = match claim {
            Claim::Condition { text, sides } => {
                let fields = &program.cores[self.network.cores.len()].actors[self.plan.sides].fields;
                let sides = sides.map(|(is_equality, sides)| {
                    difference::of_sides(program, is_equality, sides.map(|side| &fields[side]), state)
                });
                (text.clone().unwrap_or_else(|| "the assertion is false".into()), sides.unwrap_or_default())
            }
            Claim::Record { stream, fields } => {
                let (declared, expected) = (&program.streams[*stream], &state[self.plan.records[*stream]..]);
                match self
                    .network
                    .take(*stream)
                    .map(|got| difference::of_records(program, declared, fields, &got, expected))
                {
                    None => (format!("no record of `{}` is waiting", declared.name), Vec::new()),
                    Some(None) => return Ok(()),
                    Some(Some(details)) => (format!("the oldest record of `{}` differs", declared.name), details),
                }
            }
        };
        let heading = format!("{place}: {}\n  {}", printable(cause.as_bytes()), printable(code.as_bytes()));
        Err(EarlyEnd::Failure(details.iter().fold(heading, |all, line| all + "\n  " + line)))
    }
}
