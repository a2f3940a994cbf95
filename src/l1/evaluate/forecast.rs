//! The least work that a loop must still do, so that one far past the budget is refused without being run to the end.

use crate::l1::{Block, Program, StatementKind};

/// How many statements each iteration runs at the least, or 0 if one could be the last.
pub fn least_per_iteration(program: &Program, body: Block) -> u64 {
    if can_leave(program, body) {
        return 0;
    }
    let statements = program[body].iter().map(|statement| match statement.kind {
        StatementKind::For { turns, body, .. } => turns.saturating_mul(least_per_iteration(program, body)),
        _ => 1,
    });
    statements.fold(0, u64::saturating_add)
}

fn can_leave(program: &Program, block: Block) -> bool {
    program[block].iter().any(|statement| {
        let mut leaves =
            matches!(statement.kind, StatementKind::Break | StatementKind::Continue | StatementKind::Return(_));
        program.each_block(&statement.kind, &mut |inner| leaves |= can_leave(program, inner));
        leaves
    })
}
