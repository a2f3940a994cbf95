//! Profiles, counters and the undo log: what options add to a unit before it is optimised.

use super::files::{self, MAX_FILE_SIZE};
use super::message::Severity;
use super::{Error, ErrorKind, Message, Session};
use crate::l0::{Unit, verify};
use crate::opt;
use crate::profile::{self, Profile};

impl Session<'_> {
    /// Applies the options that work on L0 as it was emitted. Two of them grow the state, so the header comes later.
    pub(super) fn adapt(&mut self, unit: &mut Unit) -> Result<(), Error> {
        if !self.build.profiles.is_empty() {
            profile::set_biases(unit, &self.read_profiles(unit)?);
            self.finished("profile-use");
        }
        if self.build.instrument {
            profile::instrument(unit).map_err(|why| Error::new(ErrorKind::Rejected, why.to_string(), None))?;
            self.finished("instrument");
            self.gate("instrumentation", verify::verify_unit(unit))?;
        }
        if self.build.recoverable {
            opt::reserve_undo_log(unit).map_err(|why| Error::new(ErrorKind::Rejected, why.to_string(), None))?;
        }
        Ok(())
    }

    /// Reads and sums the build's profiles, and warns of the counts that no longer apply.
    pub(super) fn read_profiles(&mut self, unit: &Unit) -> Result<Profile, Error> {
        let mut profile = Profile::default();
        for path in &self.build.profiles {
            let help = Some("an executable built with `--instrument` writes a profile when it runs");
            if !path.exists() {
                return Err(Error::new(ErrorKind::System, format!("there is no profile `{}`", path.display()), help));
            }
            profile.add_runs(&files::read_text(path, MAX_FILE_SIZE)?).map_err(|error| {
                let text = format!("cannot use the profile `{}:{}`: {}", path.display(), error.line, error.cause);
                Error::new(ErrorKind::Rejected, text, help)
            })?;
        }
        for name in profile.stale_routines(unit) {
            let text = format!("`{name}` has changed or gone since it was profiled, so those counts are ignored");
            self.warn(Message::plain(Severity::Warning, text, None));
        }
        Ok(profile)
    }
}
