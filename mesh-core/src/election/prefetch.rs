//! Asks the CPU for memory ahead of need. It never changes a result.

const CACHE_LINE_BYTES: usize = 64;

/// Of anything larger, such as the ports of a hub, a step uses too little to be worth fetching it all.
const MOST_BYTES: usize = 8 * CACHE_LINE_BYTES;

/// Starts to bring `values`, if there are any, into the cache.
#[inline(always)]
pub(super) fn prefetch<T: ?Sized>(values: Option<&T>) {
    let Some(values) = values else { return };
    let (start, bytes) = (std::ptr::from_ref(values).cast::<u8>(), size_of_val(values).min(MOST_BYTES));
    for offset in (0..bytes).step_by(CACHE_LINE_BYTES).chain(bytes.checked_sub(1)) {
        branches::prefetch_read_data::<_, 0>(start.wrapping_add(offset));
    }
}

/// As [`prefetch`], for the start of a value whose size is not known.
#[inline(always)]
pub(super) fn prefetch_remote(start: Option<*const u8>) {
    if let Some(start) = start {
        [0, 64, 128].into_iter().for_each(|offset| branches::prefetch_read_data::<_, 0>(start.wrapping_add(offset)));
    }
}
