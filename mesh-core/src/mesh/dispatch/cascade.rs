//! The end of a job ends its children and its steps, and theirs. They may be too many for one stack.

use std::cell::{Cell, RefCell};

use crate::mesh::sync::thread_local;

/// How many ends may stand inside each other. Up to here, a callback sees the effects of what it calls at once.
const DEEPEST: usize = 16;

type End = Box<dyn FnOnce()>;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static PUT_OFF: RefCell<Vec<End>> = const { RefCell::new(Vec::new()) };
}

/// Calls `end` now, or if too many such calls are under way on this thread, once the innermost has returned.
pub(crate) fn cascade(end: impl FnOnce() + 'static) {
    let (depth, mut next) = (DEPTH.with(Cell::get), Some(Box::new(end) as End));
    if depth == DEEPEST {
        _ = PUT_OFF.try_with(|ends| ends.borrow_mut().extend(next.take()));
    }
    DEPTH.with(|now| now.set(depth + 1));
    while let Some(end) = next {
        end();
        next = PUT_OFF.try_with(|ends| ends.borrow_mut().pop()).ok().flatten();
    }
    DEPTH.with(|now| now.set(depth));
}
