//! `if`, `if let` and `match`, as statements and as expressions.

use super::Emitter;
use super::data::Data;
use super::effects::Code;
use super::graph::Label;
use super::location::Location;
use super::post::Times;
use crate::l0::Value;
use crate::l1::{Block, Case, ExprId, ExprKind, LocalId, Pattern, Site, Type, TypeId};

pub struct Branch<'a> {
    pub test: Test<'a>,
    pub body: Body,
    pub site: Site,
}

pub enum Test<'a> {
    Condition(ExprId),
    /// With the subject and its type.
    Patterns(&'a [Pattern], &'a Data, TypeId),
}

#[derive(Clone, Copy)]
pub enum Body {
    Block(Block),
    Value(ExprId),
}

impl Emitter<'_> {
    pub(super) fn match_cases<T: Copy>(
        &mut self,
        subject: ExprId,
        cases: &[Case<T>],
        otherwise: T,
        body: fn(T) -> Body,
    ) -> Option<Data> {
        let (program, ty, before) = (self.program, self.program[subject].ty, self.graph.appended());
        let mut subject = self.evaluate(subject);
        if let Type::Text(_) = program[ty] {
            subject = self.cleaned_text(&subject, ty);
        }
        self.ensure_stop(before);
        let cases = cases.iter().filter(|case| !program[case.patterns].is_empty());
        let branch = |case: &Case<T>| Branch {
            test: Test::Patterns(&program[case.patterns], &subject, ty),
            body: body(case.body),
            site: case.site,
        };
        self.choose(cases.map(branch), body(otherwise))
    }

    /// Runs the first branch whose test holds. A scalar result comes along the edges, and any other through memory.
    pub(super) fn choose<'b>(&mut self, branches: impl Iterator<Item = Branch<'b>>, otherwise: Body) -> Option<Data> {
        let result = match otherwise {
            Body::Value(value) => self.result_memory(self.program[value].ty),
            Body::Block(_) => None,
        };
        let (times, mut fork, mut join) = (self.times, self.post.fork(), Label::default());
        let mut branches = branches.peekable();
        while let Some(Branch { test, body, site }) = branches.next() {
            let (scopes, stacks) = (self.origins.scopes(), self.memory.stacks());
            let (condition, unwrapped) = self.test(test, site);
            self.times = times.max(Times::Maybe);
            self.origins.at(site);
            let next = self.only_if(condition, "then");
            self.post.begin_alternative(&mut fork);
            if let Some((local, value)) = unwrapped {
                let scope = match body {
                    Body::Block(block) => Code::Statements(&self.program[block]),
                    Body::Value(value) => Code::Expr(value),
                };
                self.declare(local, value, None, scope);
            }
            let value = self.alternative(body, result.as_ref());
            self.jump(&mut join, value);
            self.post.end_alternative(&mut fork);
            self.origins.return_to(scopes);
            self.memory.cut_back(stacks);
            match otherwise {
                Body::Block(block) if branches.peek().is_none() && self.program[block].is_empty() => join.absorb(next),
                _ => _ = self.graph.place(next, "else"),
            }
        }
        let stacks = self.memory.stacks();
        let value = self.alternative(otherwise, result.as_ref());
        self.memory.cut_back(stacks);
        let value = self.join(join, value, "join");
        self.post.join(fork);
        self.times = times;
        result.map(Data::Stored).or(value.map(Data::Scalar))
    }

    /// Where several ways leave a value that is no scalar.
    pub(super) fn result_memory(&mut self, ty: TypeId) -> Option<Location> {
        self.is_aggregate(ty).then(|| {
            let result = self.temporary(ty);
            self.touch(&result, ty);
            result
        })
    }

    /// Gives the condition, and for an `if let` the value that its local is to have.
    fn test(&mut self, test: Test, site: Site) -> (Value, Option<(LocalId, Data)>) {
        match test {
            Test::Condition(condition) if let ExprKind::Unwrap(local, optional) = self.program[condition].kind => {
                let (data, ty) = (self.evaluate(optional), self.program[optional].ty);
                self.origins.near(site);
                (self.is_present(&data, ty), Some((local, self.part(&data, ty, 0))))
            }
            Test::Condition(condition) => (self.expression(condition), None),
            Test::Patterns(patterns, subject, ty) => {
                self.origins.near(site);
                let fits = patterns.iter().map(|&pattern| match pattern {
                    Pattern::Range(first, last) => {
                        let subject = self.scalar(subject, ty);
                        self.is_within(subject, [first, last])
                    }
                    Pattern::Text(text) => self.equal([subject, &Data::Known(self.program[text].clone())], [ty, ty]),
                });
                let fits = fits.collect();
                (self.any(fits).expect("a case that can run has a pattern"), None)
            }
        }
    }

    fn alternative(&mut self, body: Body, result: Option<&Location>) -> Option<Value> {
        match (body, result) {
            (Body::Block(block), _) => self.block(block),
            (Body::Value(value), None) => return Some(self.expression(value)),
            (Body::Value(value), Some(result)) => {
                let data = self.evaluate(value);
                self.copy(result, &data, self.program[value].ty);
            }
        }
        None
    }
}
