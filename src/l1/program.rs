//! A program's items and schedule.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};

use super::{Arm, Block, Choice, Expr, ExprId, Index, Link, List, Statement};
use crate::interface::{self, Clock, Element, EnumId, ExternId, Shape, StreamId, StreamKind, Written};
use crate::scalar::Bits;
use crate::source::{Source, Span};
use crate::syntax::list::{Arena, index_by};

define_index_type! { pub struct ConstantId = u32; }
define_index_type! { pub struct ParamId = u32; }
define_index_type! { pub struct ActorId = u32; }
define_index_type! { pub struct FieldId = u32; }
define_index_type! { pub struct WindowId = u32; }
define_index_type! { pub struct RoutineId = u32; }
define_index_type! { pub struct LocalId = u32; }
define_index_type! { pub struct PipelineId = u32; }
define_index_type! { pub struct CoreId = u32; }

/// Items of each kind are in source order. A program is indexed by any of its ids and lists.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub items: Vec<Item>,
    pub enums: IndexVec<EnumId, Enum>,
    pub constants: IndexVec<ConstantId, Constant>,
    pub params: IndexVec<ParamId, Param>,
    pub streams: IndexVec<StreamId, Stream>,
    pub externs: IndexVec<ExternId, Extern>,
    pub actors: IndexVec<ActorId, Actor>,
    pub fields: IndexVec<FieldId, StateField>,
    pub windows: IndexVec<WindowId, Window>,
    pub routines: IndexVec<RoutineId, Routine>,
    pub pipelines: IndexVec<PipelineId, Pipeline>,
    pub cores: IndexVec<CoreId, Core>,

    pub locals: IndexVec<LocalId, Local>,
    /// Operands come before the expression that uses them.
    pub exprs: IndexVec<ExprId, Expr>,
    pub statements: Arena<Statement>,
    pub operands: Arena<ExprId>,
    pub links: Arena<Link>,
    pub indices: Arena<Index>,
    pub choices: Arena<Choice>,
    pub arms: Arena<Arm>,
}

index_by!(Program {
    EnumId => enums: Enum,
    ConstantId => constants: Constant,
    ParamId => params: Param,
    StreamId => streams: Stream,
    ExternId => externs: Extern,
    ActorId => actors: Actor,
    FieldId => fields: StateField,
    WindowId => windows: Window,
    RoutineId => routines: Routine,
    PipelineId => pipelines: Pipeline,
    CoreId => cores: Core,
    LocalId => locals: Local,
    ExprId => exprs: Expr,
    List<Statement> => statements: [Statement],
    List<ExprId> => operands: [ExprId],
    List<Link> => links: [Link],
    List<Index> => indices: [Index],
    List<Choice> => choices: [Choice],
    List<Arm> => arms: [Arm],
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Enum(EnumId),
    Constant(ConstantId),
    Param(ParamId),
    Stream(StreamId),
    Function(RoutineId),
    Extern(ExternId),
    Actor(ActorId),
    Leaf(RoutineId),
    Pipeline(PipelineId),
    Core(CoreId),
}

/// A name where it is declared.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Arc<str>,
    pub span: Span,
    /// The comments on the lines just above, or else at the end of its own line, with their markers. It may be empty.
    pub comment: Span,
}

impl Declaration {
    /// The declaration as the outside sees it: with a position, and a comment without its markers.
    pub fn describe(&self, source: &Source) -> interface::Declaration {
        let lines = source.slice(self.comment).lines().map(|line| {
            let line = line.trim();
            let line = line.strip_suffix("*/").unwrap_or(line);
            line.trim_start_matches(['/', '*']).trim()
        });
        let comment = lines.collect::<Vec<_>>().join("\n").trim().to_owned();
        interface::Declaration { name: self.name.to_string(), position: source.position(self.span), comment }
    }
}

/// An initial value, which has the shape of what it initialises. `T` is `Bits`, or `ExprId` for a local.
#[derive(Clone, Debug, PartialEq)]
pub enum Init<T> {
    Scalar(T),
    List(Box<[Init<T>]>),
    /// `[e; N]`, which evaluates `e` once.
    Repeat(Box<Init<T>>, u32),
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub declaration: Declaration,
    pub members: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub declaration: Declaration,
    /// For a constant without a type, its default type.
    pub shape: Shape,
    pub is_untyped: bool,
    pub value: Init<Bits>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub declaration: Declaration,
    pub ty: Element,
    pub default: Bits,
}

/// A field of a record, or a parameter of an `extern fn`.
#[derive(Clone, Debug)]
pub struct Field {
    pub declaration: Declaration,
    pub ty: Element,
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub declaration: Declaration,
    pub kind: StreamKind,
    /// Where an `input` fault is reported.
    pub keyword: Span,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Extern {
    pub declaration: Declaration,
    pub parameters: Vec<Field>,
    pub result: Option<Element>,
}

#[derive(Clone, Debug)]
pub struct Actor {
    pub declaration: Declaration,
    pub fields: Vec<FieldId>,
    pub windows: Vec<WindowId>,
    pub handlers: Vec<RoutineId>,
}

#[derive(Clone, Debug)]
pub struct StateField {
    pub declaration: Declaration,
    pub actor: ActorId,
    /// Its place in the actor's `fields`.
    pub index: u32,
    pub shape: Shape,
    /// Without one it is all zeros.
    pub init: Option<Init<Bits>>,
}

#[derive(Clone, Debug)]
pub struct Window {
    pub declaration: Declaration,
    pub actor: ActorId,
    pub fields: Vec<FieldId>,
    pub readers: Vec<RoutineId>,
}

/// A handler, a leaf or a `fn`.
#[derive(Clone, Debug)]
pub struct Routine {
    /// A handler has its message's name.
    pub declaration: Declaration,
    pub kind: RoutineKind,
    pub parameters: Vec<LocalId>,
    pub body: Block,
    /// The brace that closes the body.
    pub end: Span,
    /// A hash of its tokens: comments and layout leave it alone.
    pub fingerprint: u64,
    /// Its operators and statements, with calls expanded and each loop counted once.
    pub size: u64,
}

#[derive(Clone, Debug)]
pub enum RoutineKind {
    /// `index` is its place in the actor's `handlers`.
    Handler {
        actor: ActorId,
        index: u32,
    },
    Leaf {
        reads: Vec<Reads>,
    },
    Function {
        result: Element,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reads {
    Stream(StreamId),
    Window(WindowId),
}

/// A `let`, a parameter or a loop variable. A routine's locals have consecutive ids.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: Arc<str>,
    pub span: Span,
    pub shape: Shape,
    /// Whether any statement assigns to it after its declaration.
    pub is_assigned: bool,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub declaration: Declaration,
    /// Each with the span of its name here.
    pub stages: Vec<(Node, Span)>,
}

/// What can stand in a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Leaf(RoutineId),
    Actor(ActorId),
    /// It does nothing.
    Stream(StreamId),
}

impl From<Node> for Item {
    fn from(node: Node) -> Item {
        match node {
            Node::Leaf(id) => Item::Leaf(id),
            Node::Actor(id) => Item::Actor(id),
            Node::Stream(id) => Item::Stream(id),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Core {
    pub declaration: Declaration,
    pub actors: Vec<ActorId>,
    pub leaves: Vec<RoutineId>,
    pub clock: Clock,
    /// The value of `steps`.
    pub clock_span: Span,
    pub step: Phase,
    pub finally: Phase,
    /// The streams that any of its routines emit to, in source order.
    pub writes: Vec<Written>,
    /// The built-in `output`, if any of its routines has an `emit(e)`.
    pub output: Option<Output>,
}

/// The most values that a core of a closed program emits. The counts saturate.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub ty: Element,
    pub per_step: u64,
    pub in_finish: u64,
}

/// A step, or the run of `finally`.
#[derive(Clone, Debug, Default)]
pub struct Phase {
    pub pipelines: Vec<PipelineId>,
    /// The leaves and actors of those pipelines, each once, in the order in which they run.
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub work: Work,
    /// Its name in the first pipeline that mentions it.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Work {
    Leaf(RoutineId),
    Actor {
        actor: ActorId,
        /// The handlers that an earlier stage has a `forward` to, in source order. No others run.
        inbox: Vec<Delivery>,
        /// The most messages of all kinds together.
        most: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    pub handler: RoutineId,
    /// The most messages. It is 0 if they are sent only from loops that have no turns.
    pub most: u32,
}

impl Program {
    /// Whether it declares no stream.
    pub fn is_closed(&self) -> bool {
        self.streams.is_empty()
    }

    pub fn declaration(&self, item: Item) -> &Declaration {
        match item {
            Item::Enum(id) => &self[id].declaration,
            Item::Constant(id) => &self[id].declaration,
            Item::Param(id) => &self[id].declaration,
            Item::Stream(id) => &self[id].declaration,
            Item::Function(id) | Item::Leaf(id) => &self[id].declaration,
            Item::Extern(id) => &self[id].declaration,
            Item::Actor(id) => &self[id].declaration,
            Item::Pipeline(id) => &self[id].declaration,
            Item::Core(id) => &self[id].declaration,
        }
    }

    pub fn name(&self, item: impl Into<Item>) -> &str {
        &self.declaration(item.into()).name
    }

    /// The word that declares the item.
    pub fn keyword(&self, item: Item) -> &'static str {
        match item {
            Item::Enum(_) => "enum",
            Item::Constant(_) => "const",
            Item::Param(_) => "param",
            Item::Stream(id) => match self[id].kind {
                StreamKind::Input => "input",
                StreamKind::Output => "output",
                StreamKind::Channel => "channel",
            },
            Item::Function(_) => "fn",
            Item::Extern(_) => "extern fn",
            Item::Actor(_) => "actor",
            Item::Leaf(_) => "leaf",
            Item::Pipeline(_) => "pipeline",
            Item::Core(_) => "core",
        }
    }

    /// The routine's name, which is `ledger.Purchase` for a handler.
    pub fn routine_name(&self, routine: RoutineId) -> String {
        let Routine { declaration, kind, .. } = &self[routine];
        match *kind {
            RoutineKind::Handler { actor, .. } => format!("{}.{}", self[actor].declaration.name, declaration.name),
            _ => declaration.name.to_string(),
        }
    }

    /// `trade`, or `book.totals`.
    pub fn reads_name(&self, reads: Reads) -> String {
        match reads {
            Reads::Stream(id) => self[id].declaration.name.to_string(),
            Reads::Window(id) => format!("{}.{}", self[self[id].actor].declaration.name, self[id].declaration.name),
        }
    }

    /// The actor of a handler.
    pub fn actor_of(&self, routine: RoutineId) -> Option<ActorId> {
        if let RoutineKind::Handler { actor, .. } = self[routine].kind { Some(actor) } else { None }
    }

    /// A core's leaves, and the handlers of its actors.
    pub fn routines_of<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = RoutineId> + 'a {
        core.leaves.iter().chain(core.actors.iter().flat_map(|&actor| &self[actor].handlers)).copied()
    }

    pub fn type_name(&self, ty: Element) -> &str {
        match ty {
            Element::Scalar(scalar) => scalar.name(),
            Element::Enum(id) => &self[id].declaration.name,
        }
    }
}
