//! Writes a function's structured statements, each at its place in the source.

use index_vec::IndexVec;

use super::schedule::{Placement, Schedule, Usage};
use super::structure::Construct;
use super::translator::Translator;
use crate::c::context::Returns;
use crate::c::listing::Listing;
use crate::header::defuse;
use crate::l0::{Bias, Block, Op, Origin, RoutineId, RoutineKind, ScopeKind, Terminator};
use crate::source::Position;

pub struct Body<'b, 't, 'a, 'f> {
    pub translator: &'b mut Translator<'t, 'a, 'f>,
    pub schedule: &'t Schedule,
    pub usage: &'b Usage,
    pub is_labelled: &'b IndexVec<Block, bool>,
    pub listing: Listing,
    /// Those of the last statement.
    pub position: Position,
    pub stage: Option<RoutineId>,
}

impl<'t> Body<'_, 't, '_, '_> {
    /// Writes a whole function's nodes.
    pub fn write(&mut self, nodes: &[Construct<'t>]) {
        let ends_by_itself = self.translator.signature.returns == Returns::Nothing;
        match nodes.split_last() {
            Some((&Construct::Return(block), rest)) if ends_by_itself && self.is_plain_return(block) => {
                self.sequence(rest)
            }
            _ => self.sequence(nodes),
        }
    }

    fn is_plain_return(&self, block: Block) -> bool {
        matches!(self.translator.function[block].terminator, Terminator::Return(_))
    }

    fn is_silent(&self, node: &Construct) -> bool {
        let function = self.translator.function;
        match *node {
            Construct::Label(block) => !self.is_labelled[block],
            Construct::Instructions(block) => {
                self.schedule.statements[block].iter().all(|&(inst, _)| matches!(function[inst].op, Op::OnFault(_)))
            }
            Construct::Parameters(block) => {
                function[block].params.iter().all(|&param| self.schedule.placements[param] != Placement::Variable)
            }
            // A check that always fails has returned already.
            Construct::Return(block) if self.is_plain_return(block) => {
                let last = function[block].insts.last().map(|&last| (function[last].op, &function[last].args[..]));
                let returns_constant =
                    function[block].terminator.values().all(|value| function.as_constant(value).is_some());
                returns_constant
                    && matches!(last, Some((Op::Guard(_), &[holds])) if function.as_constant(holds) == Some(0))
            }
            _ => false,
        }
    }

    fn visible<'n>(&self, nodes: &'n [Construct<'t>]) -> Vec<&'n Construct<'t>> {
        nodes.iter().filter(|node| !self.is_silent(node)).collect()
    }

    /// Takes the position of what comes next, and names the handler or leaf if that is a new one.
    fn move_to(&mut self, origin: Origin) {
        let origins = &self.translator.context.core.origins;
        let scopes = std::iter::successors(Some(origins[origin].scope), |&scope| origins.scopes[scope].parent());
        let stage = scopes
            .filter_map(|scope| match origins.scopes[scope].kind {
                ScopeKind::Expansion { routine, .. } => Some(routine),
                _ => None,
            })
            .find(|&routine| origins.routines[routine].kind != RoutineKind::Function);
        if let Some(routine) = stage.filter(|_| stage != self.stage) {
            self.listing.line(format!("/* {} */", defuse(&origins.routines[routine].name)));
            self.stage = stage;
        }
        self.position = origins[origin].position;
    }

    fn line(&mut self, text: impl Into<String>) {
        self.listing.line_at(self.position, text);
    }

    fn label(&self, block: Block) -> String {
        let purpose = self.translator.function[block].label.replace(|c: char| !c.is_ascii_alphabetic(), "_");
        format!("{purpose}_{}", block.index())
    }

    /// The statement for a node that leaves its sequence.
    fn jump(&mut self, node: &Construct) -> Option<String> {
        match *node {
            Construct::Goto(block) => Some(format!("goto {};", self.label(block))),
            Construct::Break => Some("break;".to_owned()),
            Construct::Continue => Some("continue;".to_owned()),
            Construct::Return(block) if self.is_plain_return(block) => Some(self.translator.returning(block)),
            _ => None,
        }
    }

    fn sequence(&mut self, nodes: &[Construct<'t>]) {
        self.visible(nodes).into_iter().for_each(|node| self.node(node));
    }

    fn node(&mut self, node: &Construct<'t>) {
        let function = self.translator.function;
        match *node {
            Construct::Instructions(block) => {
                for &(inst, origin) in &self.schedule.statements[block] {
                    let mut lines = self.translator.statement(inst, !self.usage.users[inst].is_empty());
                    let Some(last) = lines.pop() else { continue };
                    self.move_to(origin);
                    lines.into_iter().for_each(|declaration| self.listing.line(declaration));
                    self.line(last);
                }
            }
            Construct::Parameters(block) => {
                for &param in &function[block].params {
                    if self.schedule.placements[param] == Placement::Variable {
                        self.listing.line(format!("{};", self.translator.declaration(param)));
                    }
                }
            }
            Construct::Arguments { from, edge, declares } => {
                self.position = self.translator.position(function[from].origin);
                self.translator.pass_arguments(edge, declares).into_iter().for_each(|line| self.line(line));
            }
            Construct::If { block, truth, ref then, ref otherwise } => {
                self.move_to(function[block].origin);
                self.branch("if", block, truth, [then, otherwise]);
            }
            Construct::Loop(ref body) => self.repeat(body),
            Construct::Label(block) => self.listing.line(format!("{}:;", self.label(block))),
            Construct::Return(block) => {
                self.move_to(function[block].origin);
                let statement = self.translator.returning(block);
                self.line(statement);
            }
            Construct::Goto(_) | Construct::Break | Construct::Continue => {
                let statement = self.jump(node).expect("it is a jump");
                self.line(statement);
            }
        }
    }

    fn test(&mut self, block: Block, truth: bool) -> String {
        let Terminator::Branch { condition, bias, .. } = self.translator.function[block].terminator else {
            unreachable!("an `if` stands for a branch")
        };
        self.position = self.translator.position(self.translator.function[block].origin);
        let condition = self.translator.condition(condition, truth);
        match if truth { bias } else { bias.reversed() } {
            Bias::Likely => format!("L1_LIKELY({condition})"),
            Bias::Unlikely => format!("L1_UNLIKELY({condition})"),
            Bias::Unknown | Bias::Erratic => condition.to_string(),
        }
    }

    fn branch(&mut self, keyword: &str, block: Block, truth: bool, arms: [&[Construct<'t>]; 2]) {
        let [mut then, mut otherwise] = arms.map(|arm| self.visible(arm));
        let is_reversed = then.is_empty();
        if is_reversed {
            std::mem::swap(&mut then, &mut otherwise);
        }
        let test = self.test(block, truth != is_reversed);
        if let ("if", &[only], []) = (keyword, &then[..], &otherwise[..])
            && let Some(jump) = self.jump(only)
        {
            return self.line(format!("if ({test}) {jump}"));
        }
        self.line(format!("{keyword} ({test}) {{"));
        then.into_iter().for_each(|node| self.node(node));
        if let [&Construct::If { block, truth, ref then, ref otherwise }] = otherwise[..] {
            return self.branch("} else if", block, truth, [then, otherwise]);
        }
        if !otherwise.is_empty() {
            self.listing.line("} else {");
            otherwise.into_iter().for_each(|node| self.node(node));
        }
        self.listing.line("}");
    }

    fn repeat(&mut self, body: &[Construct<'t>]) {
        let mut body = self.visible(body);
        match body.first() {
            Some(&&Construct::If { block, truth, ref then, ref otherwise })
                if matches!(self.visible(then)[..], [Construct::Break]) && otherwise.is_empty() =>
            {
                self.move_to(self.translator.function[block].origin);
                let test = self.test(block, !truth);
                self.line(format!("while ({test}) {{"));
                body.remove(0);
            }
            _ => self.line("for (;;) {"),
        }
        body.into_iter().for_each(|node| self.node(node));
        self.listing.line("}");
    }
}
