//! Work on several cores, with the results in their first order.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::{Mutex, mpsc};
use std::thread;

/// More would mostly wait for the disk, and each may hold a member of a package in memory.
const MAX_THREADS: usize = 8;
/// How many messages a job may get ahead before it waits for its turn. This bounds the memory. With fewer, the other
/// cores stand still behind a large static library.
const MESSAGES_AHEAD: usize = 32;

thread_local! {
    /// The cores are busy already, so a worker does its inner jobs itself.
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Takes a value, and breaks when no more are wanted.
pub type Sink<'a, T> = dyn FnMut(T) -> ControlFlow<()> + 'a;

/// Hands `done` the result of `work` for each item, until it fails.
pub fn in_order<T: Send, R: Send, E>(
    mut items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
    done: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    streamed(|take| items.try_for_each(take), |item, send| send(work(item)), done)
}

/// [`in_order`] for items that come from a visitor, and for jobs that send any number of messages.
pub fn streamed<T: Send, M: Send, E>(
    produce: impl FnOnce(&mut Sink<'_, T>) -> ControlFlow<()> + Send,
    work: impl Fn(T, &mut Sink<'_, M>) -> ControlFlow<()> + Sync,
    mut done: impl FnMut(M) -> Result<(), E>,
) -> Result<(), E> {
    let cores = if IS_WORKER.get() { 1 } else { thread::available_parallelism().map_or(1, usize::from) };
    // It stays here unless a thread starts and takes it.
    let produce = Mutex::new(Some(produce));
    let take_producer = || produce.lock().ok()?.take();
    if cores > 1
        && let Some(result) = on_threads(cores.min(MAX_THREADS), take_producer, &work, &mut done)
    {
        return result;
    }
    let mut result = Ok(());
    let mut send = |message| {
        result = done(message);
        go_on_if(result.is_ok())
    };
    if let Some(produce) = take_producer() {
        let _ = produce(&mut |item| work(item, &mut send));
    }
    result
}

/// `None`, with nothing done, unless the system has room for a producer and at least one worker.
fn on_threads<T: Send, M: Send, E, P: FnOnce(&mut Sink<'_, T>) -> ControlFlow<()>>(
    threads: usize,
    take_producer: impl FnOnce() -> Option<P> + Send,
    work: &(impl Fn(T, &mut Sink<'_, M>) -> ControlFlow<()> + Sync),
    done: impl FnMut(M) -> Result<(), E>,
) -> Option<Result<(), E>> {
    let (give_job, jobs) = mpsc::sync_channel::<(T, mpsc::SyncSender<M>)>(1);
    let (give_turn, turns) = mpsc::sync_channel(4 * threads);
    let jobs = Mutex::new(jobs);
    let next_job = || jobs.lock().ok()?.recv().ok();
    let worker = || {
        IS_WORKER.set(true);
        while let Some((item, sender)) = next_job() {
            let _ = work(item, &mut |message| go_on_if(sender.send(message).is_ok()));
        }
    };
    // The workers end when this is dropped, whether it ran or not.
    let producer = move || {
        take_producer().map(|produce| {
            produce(&mut |item| {
                let (sender, messages) = mpsc::sync_channel(MESSAGES_AHEAD);
                go_on_if(give_turn.send(messages).is_ok() && give_job.send((item, sender)).is_ok())
            })
        })
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, worker).ok()?;
        thread::Builder::new().spawn_scoped(scope, producer).ok()?;
        for _ in 1..threads {
            let _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        Some(turns.into_iter().flatten().try_for_each(done))
    })
}

fn go_on_if(is_heard: bool) -> ControlFlow<()> {
    if is_heard { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
