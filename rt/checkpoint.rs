//! `--load-state` and `--save-state`: one file, with each core's [`saved`] state in the order of their names.

use alloc::format;
use alloc::vec::Vec;

use crate::buffer::Buffer;
use crate::console::{self, Problem, Status, printable};
use crate::instance::{Finished, Instance};
use crate::options::Word;
use crate::saved;
use crate::sys::{self, File, stop};

/// Bytes that are read beyond what this program's states need, so as to say how another program's differ.
const SLACK: usize = 1 << 20;

pub fn load(path: Word, instances: &mut [Instance]) -> Result<(), Problem> {
    let limit = instances.iter().fold(SLACK, |limit, instance| limit + instance.core.size + instance.core.schema.len());
    let name = printable(path);
    let file = read(path, limit).map_err(|error| Problem::io("load", &name, error))?;
    let mut instances: Vec<_> = instances.iter_mut().collect();
    instances.sort_unstable_by_key(|instance| &instance.core.name);
    let rest = instances.into_iter().try_fold(file.unread(), |bytes, instance| instance.load(bytes));
    let whole =
        rest.and_then(|rest| rest.is_empty().then_some(()).ok_or("it holds more than this program's cores".into()));
    whole.map_err(|cause| Problem::io("load", &name, cause))
}

fn read(path: Word, limit: usize) -> Result<Buffer, sys::Error> {
    let (mut file, mut buffer) = (File::open(path)?, Buffer::new());
    while buffer.unread().len() < limit {
        sys::wait_for(&[&file], None);
        if buffer.read_from(&file)? == Some(0) {
            break;
        }
    }
    file.close().map(|()| buffer)
}

/// Saves the states if every core has come to the end of its input, and every output is written.
pub fn save(path: Word, cores: &[Finished]) -> Result<(), Problem> {
    let name = printable(path);
    if stop::is_requested() || !cores.iter().all(|core| core.is_complete) {
        console::say(&format!("note: the run was cut short, so no state is saved in {name}"));
        Status::Failed.raise();
        return Ok(());
    }
    let mut instances: Vec<_> = cores.iter().map(|core| &core.instance).collect();
    instances.sort_unstable_by_key(|instance| &instance.core.name);
    let states: Vec<_> =
        instances.iter().map(|instance| saved::save(&instance.core.schema, instance.state())).collect();
    let saving = sys::Replacement::begin(path).and_then(|replacement| replacement.commit(&states.concat()));
    saving.map_err(|error| Problem::io("write", &name, error))
}
