//! Parallel loops over a range of indices, cut into a few jobs for each worker.

use std::ops::Range;
use std::sync::Arc;

use super::batch::as_outcome;
use super::handle::Mesh;
use super::ticket::Ticket;
use crate::mesh::error::JobError;
use crate::mesh::job::Job;

/// Enough that uneven work still spreads, and that a node's death repeats little.
const CHUNKS_PER_WORKER: usize = 16;
/// The indices between two looks at whether a chunk is still wanted.
const STRIDE: usize = 4096;

impl Mesh {
    /// Calls `f` with each index of `range`, in parallel, and returns when all are done.
    ///
    /// Each chunk of the range is a job, with this handle's options. One that panics or loses its node runs again from its
    /// start, so `f` may see an index twice. The first chunk to fail for good, in the order of the range, gives the error
    /// and cancels the rest.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    ///
    /// let mesh = rootmesh_core::Mesh::builder().start()?;
    /// let squares: Arc<[AtomicUsize]> = (0..1000).map(|_| AtomicUsize::new(0)).collect();
    /// let shared = Arc::clone(&squares);
    /// mesh.for_each(0..squares.len(), move |n| shared[n].store(n * n, Relaxed))?;
    /// assert_eq!(squares[12].load(Relaxed), 144);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn for_each(&self, range: Range<usize>, f: impl Fn(usize) + Send + Sync + 'static) -> Result<(), JobError> {
        self.reduce(range, f, |(), ()| ()).map(drop)
    }

    /// Combines the values that `f` gives for the indices of `range`, in parallel. An empty range gives `None`.
    ///
    /// `combine` must be associative, and gets its operands in the order of the range. Each value counts once, even where a
    /// chunk runs again as in [`Mesh::for_each`].
    ///
    /// ```
    /// let mesh = rootmesh_core::Mesh::builder().start()?;
    /// assert_eq!(mesh.reduce(0..1_000_000, |n| n as u64, |a, b| a + b)?, Some(499_999_500_000));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reduce<T: Send + 'static>(
        &self,
        range: Range<usize>,
        f: impl Fn(usize) -> T + Send + Sync + 'static,
        combine: impl Fn(T, T) -> T + Send + Sync + 'static,
    ) -> Result<Option<T>, JobError> {
        let workers = self.shared.layout.all_workers();
        let (size, code) = (range.len().div_ceil(CHUNKS_PER_WORKER * workers).max(1), Arc::new((f, combine)));
        let chunks = cut(range, size).map(|chunk| {
            let code = Arc::clone(&code);
            move |job: &Job<'_>| {
                let (f, combine) = &*code;
                let strides = cut(chunk.start + 1..chunk.end, STRIDE).take_while(|_| !job.is_cancelled());
                strides.fold(f(chunk.start), |total, stride| stride.map(f).fold(total, combine))
            }
        });
        let mut rest = Unread(self.submit_fn_batch(chunks).map_err(|refusal| as_outcome(&refusal))?.into_iter());
        rest.0.try_fold(None, |total, ticket| {
            let part = ticket.wait()?;
            Ok(total.into_iter().chain([part]).reduce(&code.1))
        })
    }
}

fn cut(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start.saturating_add(size)))
}

/// Cancels the chunks that nobody will wait for.
struct Unread<T: 'static>(std::vec::IntoIter<Ticket<T>>);

impl<T> Drop for Unread<T> {
    fn drop(&mut self) {
        self.0.as_slice().iter().rev().for_each(|ticket| _ = ticket.cancel());
    }
}
