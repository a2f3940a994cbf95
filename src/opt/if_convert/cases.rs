//! Makes one comparison of a test for neighbouring cases, such as `mode == Cruise || mode == Follow`. That is done before
//! jump threading, which would give each case its own copy of what follows.

use super::hammock::Hammock;
use crate::l0::{Function, Terminator};
use crate::opt::edit::Cases;
use crate::scalar::BinaryOp;

/// Whether a hammock is an `||` or `&&` that folds to a single comparison.
pub fn is_one_test(function: &Function, hammock: &Hammock) -> bool {
    let (Terminator::Branch { condition, edges, .. }, &[arm]) =
        (&function[hammock.head].terminator, &hammock.inside[..])
    else {
        return false;
    };
    let (side, [onward]) = (usize::from(edges[0].target == arm), function[arm].terminator.edges()) else {
        return false;
    };
    let (&[known], &[second]) = (&edges[side].args[..], &onward.args[..]) else { return false };
    let (op, settled) = if side == 0 { (BinaryOp::Or, 1) } else { (BinaryOp::And, 0) };
    function.as_constant(known) == Some(settled)
        && function[arm].insts.iter().all(|&inst| inst == second || function[inst].is_marker())
        && Cases::joined(function, op, *condition, second).is_some()
}
