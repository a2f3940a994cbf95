//! Matches the arguments of a call, a struct, a message or a record with what they fill.

use smallvec::{SmallVec, smallvec};

use super::operands::Operand;
use super::{Checker, names, types};
use crate::diagnostic::{Diagnostic, counted, listed};
use crate::l1::{Argument, List, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// What arguments fill.
#[derive(Clone, Copy)]
pub enum Formals<'a> {
    Parameters(&'a [ast::Parameter]),
    Fields(&'a [ast::Field]),
    Record(&'a [ast::StreamField]),
    /// Of an `expect`, which may leave out any field if it names the others.
    Expected(&'a [ast::StreamField]),
}

#[derive(Clone, Copy)]
pub struct Formal {
    pub name: Name,
    pub ty: ast::TypeId,
    pub has_value: bool,
}

/// Each argument with the position that it fills, as written.
pub type Matched = SmallVec<[(u32, Operand); 4]>;

impl Formals<'_> {
    pub fn len(self) -> usize {
        match self {
            Formals::Parameters(parameters) => parameters.len(),
            Formals::Fields(fields) => fields.len(),
            Formals::Record(fields) | Formals::Expected(fields) => fields.len(),
        }
    }

    pub fn get(self, position: u32) -> Formal {
        let at = position as usize;
        match self {
            Formals::Parameters(all) => Formal { name: all[at].name, ty: all[at].ty, has_value: false },
            Formals::Fields(all) => Formal { name: all[at].name, ty: all[at].ty, has_value: all[at].value.is_some() },
            Formals::Record(all) | Formals::Expected(all) => {
                Formal { name: all[at].name, ty: all[at].ty, has_value: false }
            }
        }
    }

    fn iter(self) -> impl Iterator<Item = Formal> {
        (0..self.len() as u32).map(move |position| self.get(position))
    }

    fn noun(self) -> &'static str {
        if let Formals::Parameters(_) = self { "parameter" } else { "field" }
    }
}

impl Checker<'_> {
    fn extent_of(&self, formal: Formal) -> Span {
        formal.name.span.to(self.ast[formal.ty].span)
    }

    /// Checks the arguments, and finds what each fills. `callee` is their name here, and `declared` in its declaration.
    pub(super) fn match_arguments(
        &mut self,
        callee: Name,
        declared: Span,
        formals: Formals,
        arguments: &[ast::Argument],
    ) -> Option<Matched> {
        let operands: Matched =
            (0..).zip(arguments).map(|(position, argument)| (position, self.expr(argument.value))).collect();
        let is_plain =
            arguments.last().is_none_or(|last| last.name.is_none()) && !matches!(formals, Formals::Fields(_));
        if is_plain && arguments.len() == formals.len() {
            return Some(operands);
        }
        let result = self.positions(callee, formals, arguments, operands);
        result.map_err(|error| if self.is_damaged(declared) { self.spoil() } else { self.report(*error) }).ok()
    }

    fn positions(
        &mut self,
        callee: Name,
        formals: Formals,
        arguments: &[ast::Argument],
        mut operands: Matched,
    ) -> Result<Matched, Box<Diagnostic>> {
        let mut given: SmallVec<[Option<Span>; 8]> = smallvec![None; formals.len()];
        for (argument, (position, operand)) in arguments.iter().zip(&mut operands) {
            let span = argument.name.map_or(operand.span, |name| name.span);
            if let Some(name) = argument.name {
                *position = self.position_of(name, callee, formals, *position)?;
                self.refer(name.span, formals.get(*position).name.span);
            } else if *position as usize >= formals.len() {
                return Err(self.miscounted(callee, formals, arguments.len()).into());
            }
            let formal = formals.get(*position).name;
            if let Some(first) = given[*position as usize].replace(span) {
                let error = names::error(span, format!("`{}` is given twice", self.text(formal.span)));
                return Err(error.label("again here").also(first, "first here").into());
            }
            if let Formals::Fields(_) = formals {
                self.forbid_private(Name { span, ..formal }, formal.span);
            }
        }
        let is_named = |argument: &ast::Argument| argument.name.is_some();
        let missing: Vec<_> =
            formals.iter().zip(given).filter(|(formal, span)| span.is_none() && !formal.has_value).collect();
        match formals {
            _ if missing.is_empty() => Ok(operands),
            Formals::Expected(_) if arguments.iter().all(is_named) => Ok(operands),
            Formals::Expected(_) => Err(self
                .miscounted(callee, formals, arguments.len())
                .help("to leave fields out, name the others")
                .into()),
            Formals::Parameters(_) | Formals::Record(_) if !arguments.iter().any(is_named) => {
                Err(self.miscounted(callee, formals, arguments.len()).into())
            }
            _ => Err(self.missing(callee, formals, missing.into_iter().map(|(formal, _)| formal).collect()).into()),
        }
    }

    /// `likely` is where the name stands if the arguments are in order.
    fn position_of(&self, name: Name, callee: Name, formals: Formals, likely: u32) -> Result<u32, Box<Diagnostic>> {
        let count = formals.len() as u32;
        let found = (likely.min(count)..count)
            .chain(0..likely.min(count))
            .find(|&at| formals.get(at).name.symbol == name.symbol);
        found.ok_or_else(|| {
            const MAX_LISTED: usize = 8;
            let (text, known) = (self.text(name.span), || formals.iter().map(|formal| self.text(formal.name.span)));
            let all = (1..=MAX_LISTED).contains(&formals.len()).then(|| format!("did you mean {}?", listed(known())));
            let error =
                names::error(name.span, format!("`{}` has no {} `{text}`", self.text(callee.span), formals.noun()));
            error.maybe_help(all).suggest(name.span, text, known()).into()
        })
    }

    #[cold]
    fn missing(&self, callee: Name, formals: Formals, missing: Vec<Formal>) -> Diagnostic {
        const MAX_NAMED: usize = 8;
        let (text, names) =
            (self.text(callee.span), missing.iter().take(MAX_NAMED).map(|formal| self.text(formal.name.span)));
        let error = types::error(callee.span, format!("`{text}` gets no value for {}", listed(names)));
        let help = matches!(formals, Formals::Fields(_))
            .then(|| format!("only a field with a declared value can be left out; `{text}()` is the default value"));
        error.also(self.extent_of(missing[0]), "declared here").maybe_help(help)
    }

    #[cold]
    fn miscounted(&self, callee: Name, formals: Formals, given: usize) -> Diagnostic {
        let declared = formals.iter().map(|formal| self.extent_of(formal)).reduce(Span::to);
        declared
            .into_iter()
            .fold(self.wrong_count(callee, formals.len(), given), |error, span| error.also(span, "declared here"))
    }

    pub(super) fn wrong_count(&self, name: Name, wanted: usize, given: usize) -> Diagnostic {
        let message = format!("`{}` takes {}, not {given}", self.text(name.span), counted(wanted, "argument"));
        types::error(name.span, message)
    }

    /// Gives each argument the type of what it fills.
    pub(super) fn fill(
        &mut self,
        matched: &Matched,
        formals: Formals,
        ty: impl Fn(&Self, usize) -> TypeId,
    ) -> List<Argument> {
        for &(position, operand) in matched {
            self.coerce(operand, ty(self, position as usize), Some(self.extent_of(formals.get(position))));
        }
        self.program
            .arguments
            .collect(matched.iter().map(|&(position, operand)| Argument { position, value: operand.id }))
    }

    /// Looks for other errors in arguments that have nowhere to go.
    pub(super) fn give_up<T>(&mut self, arguments: &[ast::Argument]) -> Option<T> {
        self.spoil();
        arguments.iter().for_each(|argument| _ = self.expr(argument.value));
        None
    }
}
