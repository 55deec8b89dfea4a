//! Every decision about threads.
//!
//! rayon's global pool hangs in a forked child, whose workers stayed behind in the parent. So the
//! core runs on private pools, made at first use and keyed by process id.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// How many threads a call may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads(NonZeroUsize);

impl Threads {
    pub const ONE: Self = Self(NonZeroUsize::MIN);

    /// `count` threads; by default `OMP_NUM_THREADS`, or else every core the process may use.
    pub fn new(count: Option<NonZeroUsize>) -> Self {
        static CORES: OnceLock<NonZeroUsize> = OnceLock::new();
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let from_environment = || {
            let levels = std::env::var("OMP_NUM_THREADS").ok()?;
            levels.split(',').next()?.trim().parse().ok()
        };
        Self(
            count
                .or_else(from_environment)
                .unwrap_or_else(|| *CORES.get_or_init(cores)),
        )
    }

    pub fn count(self) -> usize {
        self.0.get()
    }

    /// These threads, or one if `steps`, of about a nanosecond each, would not repay waking them.
    pub fn for_work(self, steps: usize) -> Self {
        if steps < 100_000 { Self::ONE } else { self }
    }

    /// `work` on each item, in order. One thread or one item runs on the caller's thread.
    pub fn map<T: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        if self == Self::ONE || items.len() < 2 {
            return items.into_iter().map(work).collect();
        }
        self.pool()
            .install(|| items.into_par_iter().with_max_len(1).map(&work).collect())
    }

    /// Runs `work` where a library that uses rayon finds these threads, and not the global pool.
    pub fn confine<R: Send>(self, work: impl FnOnce() -> R + Send) -> R {
        // A pool of one for each caller, so that callers do not queue behind each other.
        thread_local!(static OWN: RefCell<Option<(u32, ThreadPool)>> = const { RefCell::new(None) });

        if rayon::current_thread_index().is_some() {
            return work();
        }
        if self != Self::ONE {
            return self.pool().install(work);
        }
        OWN.with_borrow_mut(|own| {
            let process = std::process::id();
            // Dropping a pool that came through a fork would signal threads that do not exist.
            std::mem::forget(own.take_if(|(owner, _)| *owner != process));
            let (_, pool) = own.get_or_insert_with(|| (process, self.new_pool()));
            pool.install(work)
        })
    }

    fn new_pool(self) -> ThreadPool {
        ThreadPoolBuilder::new()
            .num_threads(self.count())
            .thread_name(|index| format!("occluface-{index}"))
            .build()
            .expect("the system refused to start a thread")
    }

    /// Pools form a list that only grows, so a lookup takes no lock that a fork could inherit.
    fn pool(self) -> &'static ThreadPool {
        struct Entry {
            key: (u32, Threads),
            pool: ThreadPool,
            next: OnceLock<Box<Entry>>,
        }
        static FIRST: OnceLock<Box<Entry>> = OnceLock::new();

        let key = (std::process::id(), self);
        let mut link = &FIRST;
        loop {
            match link.get() {
                Some(entry) if entry.key == key => return &entry.pool,
                Some(entry) => link = &entry.next,
                None => {
                    let pool = self.new_pool();
                    let next = OnceLock::new();
                    // If another thread got here first, the next turn looks at its entry.
                    let _ = link.set(Box::new(Entry { key, pool, next }));
                }
            }
        }
    }
}

/// Lets another thread end long work early.
#[derive(Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// An error once [`Cancel::set`] has been called.
    pub fn check(&self) -> Result<()> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_library_sees_only_the_threads_allowed() {
        for count in [1, 3] {
            let threads = Threads::new(NonZeroUsize::new(count));
            let seen = threads.confine(|| {
                threads.map(0..4, |_| Threads::ONE.confine(rayon::current_num_threads))
            });
            assert_eq!(seen, [count; 4]);
        }
    }
}
