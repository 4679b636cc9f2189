//! Work on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// Does `work` for the numbers below `count`, in order and `jobs` at a time. Each result goes to `done` on
/// this thread, as it comes.
pub fn in_parallel<T: Send>(
    jobs: usize,
    count: usize,
    work: impl Fn(usize) -> T + Sync,
    mut done: impl FnMut(usize, T),
) {
    let (next, (sender, results)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(count)] {
            let (next, work) = (&next, &work);
            scope.spawn(move || {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                numbers
                    .take_while(|&number| number < count)
                    .try_for_each(|number| sender.send((number, work(number))).ok())
            });
        }
        results.into_iter().for_each(|(number, result)| done(number, result));
    });
}
