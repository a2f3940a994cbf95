//! `match`: its patterns, the values that they leave out, and the arms that can never run.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::classes::Class;
use super::constants::PATTERN;
use super::operands::Operand;
use super::{Checker, types};
use crate::diagnostic::{Diagnostic, listed};
use crate::l1::{Case, ExprId, ExprKind, List, Pattern, StatementKind, Type, TypeId, Value};
use crate::scalar::{Bits, Scalar};
use crate::source::Span;
use crate::syntax::ast::{self, PatternKind};

/// The values that the arms so far take.
#[derive(Default)]
struct Coverage {
    /// From the least of each run of numbers to its greatest. No two runs touch.
    runs: BTreeMap<i128, i128>,
    count: u128,
    texts: FxHashSet<Vec<u8>>,
    is_total: bool,
}

impl Coverage {
    fn has(&self, least: i128, greatest: i128) -> bool {
        self.runs.range(..=least).next_back().is_some_and(|(_, &end)| greatest <= end)
    }

    /// Whether any of the numbers is new.
    fn add(&mut self, mut least: i128, mut greatest: i128) -> bool {
        if least > greatest || self.has(least, greatest) {
            return false;
        }
        while let Some((&start, &end)) =
            self.runs.range(..=greatest + 1).next_back().filter(|&(_, &end)| end + 1 >= least)
        {
            self.runs.remove(&start);
            self.count -= (end - start + 1) as u128;
            (least, greatest) = (least.min(start), greatest.max(end));
        }
        self.runs.insert(least, greatest);
        self.count += (greatest - least + 1) as u128;
        true
    }
}

/// What a `match` comes to: its subject, the arms that have a test, and the one that takes the rest.
type Decision<T> = (ExprId, Vec<Case<T>>, T);

impl Checker<'_> {
    pub(super) fn match_statement(
        &mut self,
        subject: ast::ExprId,
        arms: &[ast::Arm<ast::Block>],
        keyword: Span,
    ) -> Option<StatementKind> {
        let (subject, cases, otherwise) = self.decide(subject, arms, keyword, Self::block)?;
        Some(StatementKind::Match(subject, self.program.block_cases.collect(cases), otherwise))
    }

    pub(super) fn match_value(&mut self, subject: ast::ExprId, arms: &[ast::Arm<ast::ExprId>], span: Span) -> Operand {
        let keyword = Span { end: span.start + "match".len() as u32, ..span };
        let Some((subject, cases, otherwise)) = self.decide(subject, arms, keyword, Self::expr) else {
            return self.unknown(span);
        };
        let mut branches: Vec<_> = cases.iter().map(|case| case.body).chain([otherwise]).collect();
        branches.sort_by_key(|branch| branch.span);
        let cases = cases.into_iter().map(|Case { patterns, body, site }| Case { patterns, body: body.id, site });
        let kind = ExprKind::Match(subject, self.program.value_cases.collect(cases), otherwise.id);
        self.one_of(kind, branches, keyword, "the arms of this `match`")
    }

    fn decide<S: Copy, T>(
        &mut self,
        subject: ast::ExprId,
        arms: &[ast::Arm<S>],
        keyword: Span,
        body: fn(&mut Self, S) -> T,
    ) -> Option<Decision<T>> {
        let subject = self.expr(subject);
        let ty = self.by_default(subject);
        let ty = self.require(Class::Matchable, ty, subject.span, || "the subject of a `match`".into());
        let (mut coverage, mut cases, mut last, mut is_sound) =
            (Coverage::default(), Vec::new(), None, ty != TypeId::ERROR);
        for arm in arms {
            let (syntax, spoilt, was_total) = (&self.ast[arm.patterns], self.here.spoilt, coverage.is_total);
            let span = syntax.first().zip(syntax.last()).map_or(keyword, |(first, last)| first.span.to(last.span));
            let patterns: Vec<_> =
                syntax.iter().filter_map(|pattern| self.pattern(pattern, ty, &mut coverage)).collect();
            is_sound &= self.here.spoilt == spoilt;
            if coverage.is_total && !was_total {
                last = Some(cases.len());
            } else if patterns.is_empty() && is_sound {
                let warning = Diagnostic::warning("unreachable", span, "this arm of the `match` can never run");
                self.warn_unless_generic(warning.label("no value that comes this far fits it"));
            }
            self.here.size += patterns.len() as u64;
            let (patterns, site): (List<_>, _) = (self.program.patterns.collect(patterns), self.site(span));
            cases.push(Case { patterns, body: body(self, arm.then), site });
        }
        if last.is_none() && is_sound && !self.is_body_damaged() {
            self.report(self.uncovered(ty, &coverage, keyword, subject.span));
        }
        let otherwise = cases.remove(last.or(cases.len().checked_sub(1))?).body;
        Some((subject.id, cases, otherwise))
    }

    /// A pattern's test, if some value that fits it fits no earlier one.
    fn pattern(&mut self, pattern: &ast::Pattern, ty: TypeId, coverage: &mut Coverage) -> Option<Pattern> {
        let was_total = coverage.is_total;
        let test = match (pattern.kind, self.program.types.scalar(ty)) {
            (PatternKind::Wildcard, _) => {
                coverage.is_total = true;
                None
            }
            (PatternKind::Value(value), None) => self.text_pattern(value, ty, coverage),
            (PatternKind::Value(value), Some(scalar)) => {
                let number = scalar.to_integer(self.constant_of_type(value, ty, PATTERN)?.bits());
                coverage.add(number, number).then_some(Pattern::Range(number as Bits, number as Bits))
            }
            (PatternKind::Range { start, end, is_inclusive }, _) => {
                let ty = self.require(Class::Integer, ty, pattern.span, || "what a range matches".into());
                let [start, end] = [start, end].map(|bound| self.constant_of_type(bound, ty, PATTERN));
                let [least, end] = [start?, end?].map(|bound| self.program.scalar(ty).to_integer(bound.bits()));
                let greatest = end - i128::from(!is_inclusive);
                coverage.add(least, greatest).then_some(Pattern::Range(least as Bits, greatest as Bits))
            }
        };
        coverage.is_total |= match self.program[ty] {
            Type::Scalar(Scalar::Bool) => coverage.count == 2,
            Type::Enum(id) => coverage.count == self.program[id].members.len() as u128,
            _ => false,
        };
        test.filter(|_| !was_total)
    }

    fn text_pattern(&mut self, pattern: ast::ExprId, ty: TypeId, coverage: &mut Coverage) -> Option<Pattern> {
        let value: Value = self.evaluate(PATTERN, |checker| {
            let operand = checker.expr(pattern);
            // As with `==`, a constant of another capacity will do.
            let is_text = ty != TypeId::ERROR && matches!(checker.program[operand.ty.provisional()], Type::Text(_));
            if is_text { operand.id } else { checker.coerce(operand, ty, None) }
        })?;
        let fits = value.text().len() <= self.program.types.part_count(ty) as usize;
        (fits && coverage.texts.insert(value.text().into())).then(|| Pattern::Text(self.program.values.push(value)))
    }

    #[cold]
    fn uncovered(&self, ty: TypeId, coverage: &Coverage, keyword: Span, subject: Span) -> Diagnostic {
        const MAX_NAMED: usize = 4;
        let is_missing = |number| !coverage.has(number, number);
        let mut missing: Vec<String> = match self.program[ty] {
            Type::Scalar(Scalar::Bool) => {
                [false, true].iter().filter(|&&it| is_missing(it.into())).map(bool::to_string).collect()
            }
            Type::Enum(id) => {
                let (members, scalar) = (self.program[id].members.iter(), self.program[id].scalar);
                let members = members.filter(|member| is_missing(scalar.to_integer(member.number)));
                members.map(|member| format!("{}.{}", self.program.type_name(ty), member.declaration.name)).collect()
            }
            _ => {
                let error = types::error(
                    keyword,
                    format!("a `match` on `{}` needs an arm for `_`", self.program.type_name(ty)),
                );
                return error.help("end it in `_ => …`, which takes every other value");
            }
        };
        let others =
            if missing.len() > MAX_NAMED { format!(", nor {} more", missing.len() - MAX_NAMED) } else { String::new() };
        missing.truncate(MAX_NAMED);
        let message = format!("this `match` has no arm for {}{others}", listed(missing.iter().map(String::as_str)));
        let error = types::error(keyword, message).also(subject, format!("`{}`", self.program.type_name(ty)));
        error.help("add what is missing, or end it in `_ => …`, which takes every other value")
    }

    fn is_body_damaged(&self) -> bool {
        self.here.routine.map_or(self.has_syntax_errors, |routine| self.routines[routine].source.body.is_damaged)
    }
}
