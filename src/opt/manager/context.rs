//! What passes share across the functions of one core.

use rustc_hash::FxHashSet;

use crate::interface::{self, CURSOR_SIZE, Interface, offset};
use crate::l0::{
    self, Address, Bias, Function, Home, Origin, Region, RegionId, RegionKind, Regions, Storage, Terminator, Value,
};
use crate::opt::assumptions::Assumptions;
use crate::opt::memory::InitialState;
use crate::opt::options::{Options, Remark};

/// The size of the widest vector. A local that can hold one is aligned for it.
const WIDEST: u32 = 64;

/// What `vectorise` leaves for `api`.
#[derive(Default)]
pub struct Vectorised {
    /// The step with vectors within it, for the processor that the user named, or without its `initially`.
    pub step: Option<Function>,
    /// Whether all these lack the code that only the first step runs.
    pub skips_first: bool,
    /// Faster ways to run many steps, for the best processor first.
    pub wide: Vec<Wide>,
}

pub enum Wide {
    /// `status wide(io, steps)`, which runs whole vectors of steps, and pays from `min_steps` on.
    Loop { function: Function, min_steps: u32 },
    /// A step for a better processor, on which it takes that many cycles less.
    Step { step: Function, saving: f32 },
}

/// The regions through which code keeps the C API's books.
#[derive(Clone)]
pub struct ApiRegions {
    pub io: RegionId,
    pub header: RegionId,
    /// A local for each stream's cursor.
    pub cursors: Vec<RegionId>,
}

/// What a pass may see and change outside its function.
pub struct Context<'a> {
    pub interface: &'a Interface,
    pub core: &'a interface::Core,
    pub options: Options,
    /// The core's, lent while a pass runs.
    pub regions: Regions,
    /// The regions that hold a variable of the source.
    pub visible: FxHashSet<RegionId>,
    /// The cell that points to the current record, once there is one.
    pub record: Option<Address>,
    pub initial: InitialState,
    /// The origins of the branches that a profile saw change direction often, and of their conditions.
    pub erratic: FxHashSet<Origin>,
    /// The step's stores that `if-convert` has made to run always. Where the source skips one, it changes nothing.
    pub speculated: FxHashSet<Value>,
    pub assumptions: Assumptions,
    /// The step as it was before its branches were arranged for scalar code.
    pub plain_step: Option<Function>,
    pub vectorised: Vectorised,
    pub remarks: Vec<Remark>,
    /// Whether some write goes to the undo log.
    pub logs_writes: bool,
    /// The core's, among those of the interface.
    pub(super) index: usize,
    frame_size: u32,
    api_regions: Option<ApiRegions>,
}

impl<'a> Context<'a> {
    pub fn new(core: &l0::Core, interface: &'a Interface, index: usize, options: Options) -> Self {
        let mut context = Context {
            interface,
            core: &interface.cores[index],
            options,
            regions: Regions::new(),
            visible: FxHashSet::default(),
            record: None,
            initial: InitialState::default(),
            erratic: FxHashSet::default(),
            speculated: FxHashSet::default(),
            plain_step: None,
            vectorised: Vectorised::default(),
            api_regions: None,
            assumptions: Assumptions::default(),
            remarks: Vec::new(),
            logs_writes: false,
            index,
            frame_size: 0,
        };
        context.survey(core);
        context
    }

    /// Takes stock of a core's variables, locals and profile, whether or not its regions are lent.
    pub fn survey(&mut self, core: &l0::Core) {
        let variables = core.origins.scopes.iter().flat_map(|scope| &scope.variables);
        let visible = variables.filter_map(|variable| match variable.storage {
            Storage::Memory(_, address) | Storage::Actor(_, address) => Some(address.region),
            Storage::Displaced { distance, .. } => Some(distance.region),
            Storage::Constant(..) | Storage::Record(_) => None,
        });
        let frame_ends = core.regions.iter().chain(&self.regions).map(|region| match region.home {
            Home::Frame(offset) => offset + region.size,
            _ => 0,
        });
        let blocks =
            core.functions.iter().flat_map(|function| function.blocks.iter().map(move |block| (function, block)));
        let erratic = blocks.filter_map(|(function, block)| match block.terminator {
            Terminator::Branch { condition, bias: Bias::Erratic, .. } => {
                Some([block.origin, function[condition].origin])
            }
            _ => None,
        });
        if self.options.level.is_optimised() {
            self.visible.extend(visible);
        }
        self.frame_size = frame_ends.max().unwrap_or(0);
        self.erratic.extend(erratic.flatten());
    }

    pub fn add_region(&mut self, name: &str, size: u32, kind: RegionKind, home: Home) -> RegionId {
        self.regions.push(Region { name: format!("{name}.{}", self.regions.len()).into(), size, kind, home })
    }

    /// A new local that shares its bytes with no other.
    pub fn add_local(&mut self, name: &str, size: u32) -> RegionId {
        let offset = self.frame_size.next_multiple_of(if size >= WIDEST { WIDEST } else { 8 });
        self.frame_size = offset + size;
        self.add_region(name, size, RegionKind::Local, Home::Frame(offset))
    }

    /// They are added when first asked for.
    pub fn api_regions(&mut self) -> ApiRegions {
        let known = self.api_regions.take().unwrap_or_else(|| {
            let streams = self.core.io().count();
            ApiRegions {
                io: self.add_region("io", self.core.io_size().max(CURSOR_SIZE), RegionKind::Control, Home::Io),
                cursors: (0..streams).map(|_| self.add_local("cursor", 8)).collect(),
                header: self.add_region("header", offset::STEP_COUNTER, RegionKind::Control, Home::State(0)),
            }
        });
        self.api_regions.insert(known).clone()
    }

    /// Runs `build`, and lets later locals reuse the frame bytes of those that it added.
    pub fn with_own_frame<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let frame_size = self.frame_size;
        let result = build(self);
        self.frame_size = frame_size;
        result
    }
}
