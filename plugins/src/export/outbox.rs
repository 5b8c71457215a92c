//! Where a step's messages wait, and how they are encoded, with no allocation for either.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ptr;

use serde::Serialize;

thread_local! {
    /// One outbox for each thread: one for each processor would cost a cache miss at every step. Its type is kept
    /// beside it, since asking the box would cost a virtual call.
    static SPARE: RefCell<Option<(TypeId, Box<dyn Any>)>> = const { RefCell::new(None) };
}

/// Lends `step` an empty vector, whose memory the thread's next step will use again.
#[inline(always)]
pub fn with_outbox<M: 'static, T>(step: impl FnOnce(&mut Vec<M>) -> T) -> T {
    // SAFETY: a thread-local is destroyed only as its thread ends, which cannot begin during this call.
    let cell = SPARE.try_with(ptr::from_ref).ok().map(|cell| unsafe { &*cell });
    // A thread that is ending has no spare, and nor has a step within a step.
    let (mut spare, mut fresh) = (cell.and_then(|cell| cell.try_borrow_mut().ok()), None);
    let wanted = TypeId::of::<Vec<M>>();
    let outbox = match spare.as_deref_mut().unwrap_or(&mut fresh) {
        Some((holds, outbox)) if *holds == wanted => outbox,
        other => &mut other.insert((wanted, Box::new(Vec::<M>::new()))).1,
    };
    // SAFETY: a box is only ever stored beside its own type.
    let outbox = unsafe { &mut *ptr::from_mut(&mut **outbox).cast::<Vec<M>>() };
    outbox.clear();
    step(outbox)
}

/// Encodes a small message on the stack, and any other on the heap.
#[inline(always)]
pub fn with_encoded(message: &impl Serialize, send: impl FnOnce(&[u8])) -> postcard::Result<()> {
    match postcard::to_slice(message, &mut [0; 64]) {
        Ok(bytes) => send(bytes),
        Err(_) => send(&postcard::to_stdvec(message)?),
    }
    Ok(())
}
