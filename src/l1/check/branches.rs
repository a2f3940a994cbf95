//! `if`, `if let` and `??`.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::context::{Meaning, Mode};
use super::deferred::Deferred;
use super::operands::{Operand, Ty};
use super::{Checker, types};
use crate::diagnostic::Diagnostic;
use crate::l1::{Arm, Block, Choice, ExprId, ExprKind, List, Root, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Branch};

impl Checker<'_> {
    /// Checks the condition of an `if` or `else if`, and with any name that it binds, what follows.
    fn branch<S: Copy, T>(&mut self, branch: &Branch<S>, is_first: bool, then: fn(&mut Self, S) -> T) -> (ExprId, T) {
        let mode = if is_first { Mode::Always } else { Mode::InElseIf };
        let Some(name) = branch.binding else {
            let condition = self.in_mode(mode, |checker| checker.expr_of_type(branch.condition, TypeId::BOOL, None));
            return (condition, then(self, branch.then));
        };
        let optional = self.in_mode(mode, |checker| checker.expr(branch.condition));
        let content = self.content_of(optional, "`if let`");
        self.scope(|checker| {
            let local = checker.declare_local(name, content, Meaning::Unwrapped);
            let site = checker.site(name.span);
            (checker.push(ExprKind::Unwrap(local, optional.id), TypeId::BOOL, site), then(checker, branch.then))
        })
    }

    /// The `T` of an operand that must be a `T?`.
    fn content_of(&mut self, optional: Operand, user: &str) -> TypeId {
        let ty = self.by_default(optional);
        self.program.types.content(ty).unwrap_or_else(|| {
            if ty != TypeId::ERROR {
                let message = format!("{user} needs an optional, not `{}`", self.program.type_name(ty));
                self.report(types::error(optional.span, message).label("this is never `none`"));
            }
            TypeId::ERROR
        })
    }

    pub(super) fn arms(&mut self, arms: &[Branch<ast::Block>]) -> List<Arm> {
        let (mark, mut changes) = (self.program.arms.begin(), Vec::new());
        self.here.size += arms.len() as u64 - 1;
        for (index, arm) in arms.iter().enumerate() {
            let (site, before) = (self.site(arm.keyword), self.here.effects);
            let then = |checker: &mut Self, block| -> (usize, Block) { (checker.here.effects, checker.block(block)) };
            let (condition, (after, body)) = self.branch(arm, index == 0, then);
            changes.extend((after > before).then_some(index));
            self.program.arms.push(Arm { condition, body, site });
        }
        self.warn_of_repeats(arms, &changes);
        self.program.arms.finish(mark)
    }

    pub(super) fn choice(&mut self, branches: &[Branch<ast::ExprId>], otherwise: ast::ExprId) -> Operand {
        let (mark, mut sides, mut changes) = (self.program.choices.begin(), Vec::new(), Vec::new());
        for (index, branch) in branches.iter().enumerate() {
            let (site, before) = (self.counted_site(branch.keyword), self.here.effects);
            let then = |checker: &mut Self, value| (checker.here.effects, checker.expr(value));
            let (condition, (after, side)) = self.branch(branch, index == 0, then);
            changes.extend((after > before).then_some(index));
            self.program.choices.push(Choice { condition, value: side.id, site });
            sides.push(side);
        }
        self.warn_of_repeats(branches, &changes);
        let otherwise = self.expr(otherwise);
        sides.push(otherwise);
        let kind = ExprKind::If(self.program.choices.finish(mark), otherwise.id);
        self.one_of(kind, sides, branches[0].keyword, "the sides of this `if`")
    }

    /// An `if` or a `match`, which has the type that its branches share.
    pub(super) fn one_of(
        &mut self,
        kind: ExprKind,
        mut branches: Vec<Operand>,
        keyword: Span,
        subject: &str,
    ) -> Operand {
        let (ty, site) = (self.shared_type(&mut branches, subject), self.site(keyword));
        let id = self.push(kind, ty.provisional(), site);
        match ty {
            Ty::Typed(ty) => branches.into_iter().for_each(|branch| _ = self.coerce(branch, ty, None)),
            Ty::Number(_) => {}
            _ => _ = self.deferred.insert(id, Deferred::Branches(branches)),
        }
        Operand { id, ty, span: keyword }
    }

    /// Warns of a condition that is spelt as an earlier one. Those at `changes` may change what later ones give.
    fn warn_of_repeats<T>(&mut self, branches: &[Branch<T>], changes: &[usize]) {
        if branches.len() == 1 {
            return;
        }
        let (mut seen, sources) = (FxHashMap::default(), self.sources);
        let spelling = |span| {
            let text = sources.slice(span);
            let has_literal = text.contains('"');
            text.bytes().filter(move |byte| has_literal || !byte.is_ascii_whitespace())
        };
        for (index, branch) in branches.iter().enumerate() {
            let (span, mut hasher) = (self.ast[branch.condition].span, FxHasher::default());
            spelling(span).for_each(|byte| byte.hash(&mut hasher));
            let first = *seen.entry(hasher.finish()).or_insert(span);
            if changes.binary_search(&index).is_ok() {
                seen.clear();
            } else if first != span && spelling(first).eq(spelling(span)) {
                let warning = Diagnostic::warning("unreachable", span, "this condition repeats an earlier one");
                self.warn(warning.label("so its branch never runs").also(first, "this takes the same cases"));
            }
        }
    }

    /// `a ?? b ?? c` is `if let x = a { x } else if let x = b { x } else { c }`.
    pub(super) fn coalesce(&mut self, syntax: &[ast::ExprId], span: Span) -> Operand {
        let operands = syntax.iter().enumerate().map(|(index, &operand)| {
            let mode = if index == 0 { Mode::Always } else { Mode::Conditionally("??") };
            self.in_mode(mode, |checker| checker.expr(operand))
        });
        let mut operands: Vec<_> = operands.collect();
        let (Some(mut last), Some(&default)) = (operands.pop(), syntax.last()) else { return self.unknown(span) };
        operands.iter_mut().for_each(|operand| self.offer(operand, last.ty));
        let content = self.content_of(operands[0], "the left side of `??`");
        if content == TypeId::ERROR {
            return self.unknown(span);
        }
        let optional = self.program[operands[0].id].ty;
        self.offer(&mut last, Ty::Typed(content));
        let ty = if matches!(last.ty, Ty::None(_)) || last.ty == Ty::Typed(optional) { optional } else { content };
        let choices = operands.iter().enumerate().map(|(index, &operand)| {
            if index > 0 && operand.ty == Ty::Typed(content) {
                self.content_of(operand, "the left side of `??`");
            } else if index > 0 {
                self.coerce(operand, optional, None);
            }
            let (condition, value) = self.unwrapped(operand, content);
            Choice { condition, value: self.coerce(value, ty, None), site: self.counted_site(operand.span) }
        });
        let choices = choices.collect();
        self.warn_of_loose_default(default);
        let last = Operand::typed(self.coerce(last, ty, None), ty, last.span);
        self.choose(choices, last, span)
    }

    fn warn_of_loose_default(&mut self, default: ast::ExprId) {
        let ast::Expr { kind: ast::ExprKind::Chain(_, links), span } = self.ast[default] else { return };
        if let Some(link) = self.ast[links].iter().find(|link| matches!(link.kind, ast::LinkKind::Binary(..))) {
            let operator = self.text(link.operator);
            let warning = Diagnostic::warning("precedence", span, format!("`{operator}` binds more tightly than `??`"));
            let help = format!("write `(a ?? b) {operator} c`, or `a ?? (b {operator} c)` if that is meant");
            self.warn(warning.label("all of this is the default").help(help));
        }
    }

    /// The condition that an optional is present, and its value where that holds.
    pub(super) fn unwrapped(&mut self, optional: Operand, content: TypeId) -> (ExprId, Operand) {
        let (local, span) = (self.hidden_local(optional.span, content), optional.span);
        let condition = self.push_uncounted(ExprKind::Unwrap(local, optional.id), Ty::Typed(TypeId::BOOL), span);
        (condition.id, self.push_uncounted(ExprKind::Load(Root::Local(local).into()), Ty::Typed(content), span))
    }

    /// An `if` whose sides all have the type of the last.
    pub(super) fn choose(&mut self, choices: Vec<Choice>, otherwise: Operand, span: Span) -> Operand {
        let choices = self.program.choices.collect(choices);
        self.push_uncounted(ExprKind::If(choices, otherwise.id), otherwise.ty, span)
    }
}
