//! The one place that decides about threads.
//!
//! Work is spread only inside a pool made by [`pool`]. Rayon's global pool is never touched,
//! because it hangs in a forked child. Results come back in index order, so the number of
//! threads cannot change them. Each task starts with a [`checkpoint`].

use rayon::prelude::*;

use crate::runtime::cancel::{Token, checkpoint};
use crate::runtime::error::{Error, Result};

const STACK: usize = 2 << 20;

/// A pool for the length of one call, whose threads obey `token`.
pub fn pool(threads: usize, token: Token) -> Result<rayon::ThreadPool> {
    let threads = threads.max(1);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK)
        .start_handler(move |_| token.obey())
        .build()
        .map_err(|_| Error::Memory {
            what: "starting the threads",
            bytes: (threads * STACK) as u128,
        })?;
    // A thread's first allocation sets much address space aside. That must not come after the work
    // has been told that there is room.
    pool.broadcast(|_| drop(std::hint::black_box(Box::new(0_u8))));
    Ok(pool)
}

/// The threads that the current work may use.
pub fn threads() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// `task(0), task(1), ..` up to `count`.
pub fn map<T: Send>(count: usize, task: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    map_sized(count, usize::MAX, task)
}

/// Like [`map`], but on this thread when `work`, in simple operations, would not repay a hand-over.
pub fn map_sized<T: Send>(
    count: usize,
    work: usize,
    task: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    let task = |index| {
        checkpoint();
        task(index)
    };
    if work >= 100_000 && count > 1 && threads() > 1 {
        (0..count).into_par_iter().map(task).collect()
    } else {
        (0..count).map(task).collect()
    }
}

/// The results of two tasks.
pub fn both<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threads() > 1 { rayon::join(first, second) } else { (first(), second()) }
}

/// `task` of each item.
pub fn map_mut<T: Send, R: Send>(
    items: &mut [T],
    task: impl Fn(&mut T) -> R + Sync + Send,
) -> Vec<R> {
    let task = |item: &mut T| {
        checkpoint();
        task(item)
    };
    if items.len() > 1 && threads() > 1 {
        items.par_iter_mut().map(task).collect()
    } else {
        items.iter_mut().map(task).collect()
    }
}

/// Calls `task` with each run of `len` items and the position of its first item.
pub fn for_chunks<T: Send>(
    items: &mut [T],
    len: usize,
    task: impl Fn(usize, &mut [T]) + Sync + Send,
) {
    let len = len.max(1);
    let task = |first, chunk: &mut [T]| {
        checkpoint();
        task(first, chunk);
    };
    if items.len() > len && threads() > 1 {
        items.par_chunks_mut(len).enumerate().for_each(|(k, chunk)| task(k * len, chunk));
    } else {
        items.chunks_mut(len).enumerate().for_each(|(k, chunk)| task(k * len, chunk));
    }
}
