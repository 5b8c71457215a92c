//! loom, in the shape that [`model`](super::model) expects of a model checker.

pub(crate) use loom::{hint, sync};

/// loom's own macro takes no `const` block.
macro_rules! local {
    ($($(#[$doc:meta])* static $name:ident: $kind:ty = const { $value:expr };)*) => {
        $(loom::thread_local!($(#[$doc])* static $name: $kind = $value);)*
    };
}
pub(crate) use local as thread_local;

/// loom's own `unpark` also wakes a thread that waits for a lock, and its threads have small stacks.
pub(crate) mod thread {
    use std::sync::Arc;
    use std::time::Duration;

    use loom::sync::{Condvar, Mutex};
    pub(crate) use loom::thread::{JoinHandle, yield_now};

    #[derive(Clone, Default)]
    pub(crate) struct Thread(Arc<(Mutex<bool>, Condvar)>);

    loom::thread_local!(static CURRENT: Thread = Thread::default());

    impl Thread {
        pub fn id(&self) -> usize {
            Arc::as_ptr(&self.0).addr()
        }

        pub fn unpark(&self) {
            *self.0.0.lock().unwrap() = true;
            self.0.1.notify_one();
        }
    }

    pub(crate) fn current() -> Thread {
        CURRENT.with(Thread::clone)
    }

    pub(crate) fn park() {
        let thread = current();
        let mut is_woken = thread.0.0.lock().unwrap();
        while !std::mem::take(&mut *is_woken) {
            is_woken = thread.0.1.wait(is_woken).unwrap();
        }
    }

    /// The model has no clock.
    pub(crate) fn park_timeout(_: Duration) {
        park();
    }

    pub(crate) fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
        loom::thread::Builder::new().stack_size(1 << 15).spawn(body).unwrap()
    }
}
