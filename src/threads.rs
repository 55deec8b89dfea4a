//! Every decision about threads.
//!
//! rayon's global pool hangs in a forked child, whose workers stayed behind in the parent. So the
//! core runs on private pools, made at first use and keyed by process id.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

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
                    let pool = ThreadPoolBuilder::new()
                        .num_threads(self.count())
                        .thread_name(|index| format!("occluface-{index}"))
                        .build()
                        .expect("the system refused to start a thread");
                    let next = OnceLock::new();
                    // If another thread got here first, the next turn looks at its entry.
                    let _ = link.set(Box::new(Entry { key, pool, next }));
                }
            }
        }
    }
}
