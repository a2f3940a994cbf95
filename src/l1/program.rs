//! A program's items.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::code::*;
use super::ids::*;
use super::schedule::{Core, Node, Pipeline};
use super::types::*;
use super::{Declaration, List, Value};
use crate::interface::{EnumId, ExternId, StreamId, StreamKind};
use crate::scalar::{Bits, Fault, Scalar};
use crate::source::Span;
use crate::syntax::list::{Arena, index_by};

/// Generics are instantiated, and of the standard library there is only what the program uses. Params, streams, actors,
/// pipelines and cores are in source order. A program is indexed by any of its ids and lists.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// What there is of the libraries, and then the program's own in source order. A generic item has an entry for each
    /// instance.
    pub items: Vec<Item>,
    pub types: Types,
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
    pub values: IndexVec<ValueId, Value>,
    /// Those of constant expressions stay here, though no routine has them.
    pub exprs: IndexVec<ExprId, Expr>,
    pub statements: Arena<Statement>,
    pub operands: Arena<ExprId>,
    pub links: Arena<Link>,
    pub arguments: Arena<Argument>,
    pub projections: Arena<Projection>,
    pub choices: Arena<Choice>,
    pub arms: Arena<Arm>,
    pub patterns: Arena<Pattern>,
    pub value_cases: Arena<Case<ExprId>>,
    pub block_cases: Arena<Case<Block>>,
}

index_by!(Program {
    TypeId => types: Type,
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
    ValueId => values: Value,
    ExprId => exprs: Expr,
    List<Statement> => statements: [Statement],
    List<ExprId> => operands: [ExprId],
    List<Link> => links: [Link],
    List<Argument> => arguments: [Argument],
    List<Projection> => projections: [Projection],
    List<Choice> => choices: [Choice],
    List<Arm> => arms: [Arm],
    List<Pattern> => patterns: [Pattern],
    List<Case<ExprId>> => value_cases: [Case<ExprId>],
    List<Case<Block>> => block_cases: [Case<Block>],
});

impl std::ops::Index<EnumId> for Program {
    type Output = Enum;

    fn index(&self, id: EnumId) -> &Enum {
        &self.types.enums[id]
    }
}

impl std::ops::Index<StructId> for Program {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.types.structs[id]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Enum(EnumId),
    Struct(StructId),
    Constant(ConstantId),
    Param(ParamId),
    Stream(StreamId),
    /// A `fn`, or a method.
    Function(RoutineId),
    Extern(ExternId),
    Actor(ActorId),
    Leaf(RoutineId),
    Pipeline(PipelineId),
    Core(CoreId),
    /// Only those of the file that was given, not of its libraries.
    Test(RoutineId),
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
pub struct Constant {
    pub declaration: Declaration,
    /// For an untyped constant, its default type.
    pub ty: TypeId,
    pub is_untyped: bool,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub declaration: Declaration,
    pub ty: TypeId,
    pub default: Value,
}

/// A field of a record, or a parameter of an `extern fn`.
#[derive(Clone, Debug)]
pub struct Field {
    pub declaration: Declaration,
    pub ty: TypeId,
    /// The string that names its column.
    pub header: Option<Arc<str>>,
    /// The nanoseconds in the unit after `in`.
    pub unit: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub declaration: Declaration,
    pub kind: StreamKind,
    /// Where an `input` or `order` fault is reported.
    pub keyword: Span,
    pub fields: Vec<Field>,
    /// For a timer, its period, which is positive. A timer has one field.
    pub period: Option<Bits>,
}

/// There is one for each C function, however many files declare it. It takes and gives only scalars.
#[derive(Clone, Debug)]
pub struct Extern {
    pub declaration: Declaration,
    pub parameters: Vec<Field>,
    pub result: Option<TypeId>,
}

#[derive(Clone, Debug)]
pub struct Actor {
    pub declaration: Declaration,
    pub fields: Vec<FieldId>,
    pub windows: Vec<WindowId>,
    /// Of messages.
    pub handlers: Vec<RoutineId>,
    /// Its `on each`s, each for another stream.
    pub each: Vec<(StreamId, RoutineId)>,
    pub initially: Option<RoutineId>,
    pub finally: Option<RoutineId>,
    pub functions: Vec<RoutineId>,
}

impl Actor {
    /// The routines that a core runs. Its functions run only as parts of these.
    pub fn routines(&self) -> impl Iterator<Item = RoutineId> + '_ {
        let each = self.each.iter().map(|&(_, routine)| routine);
        self.handlers.iter().copied().chain(each).chain(self.initially).chain(self.finally)
    }
}

#[derive(Clone, Debug)]
pub struct StateField {
    pub declaration: Declaration,
    pub actor: ActorId,
    /// Its place in the actor's `fields`.
    pub index: u32,
    pub ty: TypeId,
    /// Without one it starts with its type's [default value](Types::default_value), which need not be zeros.
    pub init: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Window {
    pub declaration: Declaration,
    pub actor: ActorId,
    pub fields: Vec<FieldId>,
    pub readers: Vec<RoutineId>,
}

/// Anything that has a body. Each instance of a generic function is a routine of its own.
#[derive(Clone, Debug)]
pub struct Routine {
    /// A handler has its message's name, an `on each` its stream's, and a test its string.
    pub declaration: Declaration,
    pub kind: RoutineKind,
    /// Its own, without those of its struct.
    pub arguments: Vec<GenericArgument>,
    /// No statement assigns to them.
    pub parameters: Vec<LocalId>,
    /// [`TypeId::UNIT`] if it has none.
    pub result: TypeId,
    pub body: Block,
    /// The brace that closes the body.
    pub end: Span,
    /// A hash of its tokens: comments and layout leave it alone.
    pub fingerprint: u64,
    /// Its operators and statements, with calls expanded and each loop counted once.
    pub size: u64,
    /// Whether a constant expression calls it, directly or not.
    pub is_evaluated: bool,
}

#[derive(Clone, Debug)]
pub enum RoutineKind {
    /// `index` is its place in the actor's `handlers`.
    Handler {
        actor: ActorId,
        index: u32,
    },
    /// `on each`
    Each {
        actor: ActorId,
        stream: StreamId,
    },
    Initially(ActorId),
    Finally(ActorId),
    /// It may change its actor's state, and send.
    ActorFunction(ActorId),
    Leaf {
        reads: Vec<Reads>,
    },
    Function,
    /// Only one that `is_mut` changes its receiver.
    Method {
        receiver: TypeId,
        is_mut: bool,
    },
    Test {
        faults: Option<Fault>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reads {
    Stream(StreamId),
    Window(WindowId),
}

/// A `let`, a parameter or a loop variable.
#[derive(Clone, Debug)]
pub struct Local {
    /// It is empty for a local that the source does not name, and that a debugger should not show.
    pub name: Arc<str>,
    pub span: Span,
    pub ty: TypeId,
    /// Whether any statement assigns to it after its declaration, or calls a `mut fn` on it.
    pub is_assigned: bool,
}

impl Program {
    /// Whether it declares no stream.
    pub fn is_closed(&self) -> bool {
        self.streams.is_empty()
    }

    pub fn declaration(&self, item: Item) -> &Declaration {
        match item {
            Item::Enum(id) => &self[id].declaration,
            Item::Struct(id) => &self[id].declaration,
            Item::Constant(id) => &self[id].declaration,
            Item::Param(id) => &self[id].declaration,
            Item::Stream(id) => &self[id].declaration,
            Item::Function(id) | Item::Leaf(id) | Item::Test(id) => &self[id].declaration,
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
            Item::Struct(_) => "struct",
            Item::Constant(_) => "const",
            Item::Param(_) => "param",
            Item::Stream(id) => match self[id].kind {
                StreamKind::Input | StreamKind::Timer => "input",
                StreamKind::Output => "output",
                StreamKind::Channel => "channel",
            },
            Item::Function(_) => "fn",
            Item::Extern(_) => "extern fn",
            Item::Actor(_) => "actor",
            Item::Leaf(_) => "leaf",
            Item::Pipeline(_) => "pipeline",
            Item::Core(_) => "core",
            Item::Test(_) => "test",
        }
    }

    /// The routine's full name: `ledger.Purchase`, `ledger.each_sale`, `geo.distance` or `Ring<f64, 16>.push`.
    pub fn routine_name(&self, routine: RoutineId) -> String {
        let Routine { declaration, kind, arguments, .. } = &self[routine];
        let name = &declaration.name;
        let path = match (kind, self.actor_of(routine).map(|actor| &self[actor].declaration.name)) {
            (RoutineKind::Each { .. }, Some(actor)) => format!("{actor}.each_{name}"),
            (_, Some(actor)) => format!("{actor}.{name}"),
            (&RoutineKind::Method { receiver, .. }, _) => format!("{}.{name}", self.type_name(receiver)),
            _ => declaration.path(),
        };
        path + &self.types.arguments_name(arguments)
    }

    /// `trade`, or `book.totals`.
    pub fn reads_name(&self, reads: Reads) -> String {
        match reads {
            Reads::Stream(id) => self[id].declaration.name.to_string(),
            Reads::Window(id) => format!("{}.{}", self[self[id].actor].declaration.name, self[id].declaration.name),
        }
    }

    /// The actor whose state the routine sees.
    pub fn actor_of(&self, routine: RoutineId) -> Option<ActorId> {
        match self[routine].kind {
            RoutineKind::Handler { actor, .. }
            | RoutineKind::Each { actor, .. }
            | RoutineKind::Initially(actor)
            | RoutineKind::Finally(actor)
            | RoutineKind::ActorFunction(actor) => Some(actor),
            _ => None,
        }
    }

    /// A core's leaves, and the [routines](Actor::routines) of its actors.
    pub fn routines_of<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = RoutineId> + 'a {
        core.leaves.iter().copied().chain(core.actors.iter().flat_map(|&actor| self[actor].routines()))
    }

    /// Whatever stands in one of these pipelines.
    pub fn staged(&self, pipelines: impl Iterator<Item = PipelineId>) -> FxHashSet<Node> {
        pipelines.flat_map(|pipeline| &self[pipeline].stages).map(|&(node, _)| node).collect()
    }

    pub fn tests(&self) -> impl Iterator<Item = RoutineId> + '_ {
        self.items.iter().filter_map(|&item| if let Item::Test(id) = item { Some(id) } else { None })
    }

    pub fn type_name(&self, ty: TypeId) -> String {
        self.types.name(ty)
    }

    /// How a value is held, for a type that is known to have no parts.
    pub fn scalar(&self, ty: TypeId) -> Scalar {
        self.types.scalar(ty).expect("the checks let only a scalar stand here")
    }

    pub fn root_type(&self, root: Root) -> TypeId {
        match root {
            Root::Local(id) => self[id].ty,
            Root::State(id) | Root::Window(_, id) => self[id].ty,
            Root::Record(id, field) => self[id].fields[field as usize].ty,
            Root::Param(id) => self[id].ty,
            Root::Constant(id) => self[id].ty,
            Root::Receiver(ty) => ty,
            Root::Temporary(value) => self[value].ty,
        }
    }
}
