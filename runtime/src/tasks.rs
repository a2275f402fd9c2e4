//! Runs a large loop of compiled code as tasks, side by side.
//!
//! How the passes are divided depends on the loop's sizes alone, and sums are joined in order. So the
//! results do not depend on the number of threads.

use crate::{Failure, Frame};
use std::sync::{Mutex, PoisonError};

/// What calls a task with each number below a count, on any threads.
pub type Threads = fn(usize, &(dyn Fn(usize) + Sync));

/// The most tasks of one loop.
pub const MAX_TASKS: usize = 64;

/// The least work of a task, in operations on one lane. It takes a few microseconds.
pub const TASK_WORK: usize = 1 << 18;

/// The least work of a task for each element of the arrays that it must have copies of.
const WORK_PER_COPY: usize = 512;

/// Where there are more than two tasks, the most bytes of all those copies.
const COPIED_BYTES: usize = 4 << 20;

/// An array that all passes add to. Each task but the first adds to one of its own.
#[repr(C)]
#[derive(Clone, Copy)]
struct Sum {
    /// Which argument its address is.
    position: usize,
    /// It is 0 if the tasks can share the array after all.
    length: usize,
    /// The bytes of one of its floats.
    size: usize,
}

/// How the words that describe a loop begin. Its [`Sum`]s follow, and then its arguments, a word each.
#[repr(C)]
pub(crate) struct Job {
    entry: unsafe extern "C-unwind" fn(*mut Frame, *const usize) -> u32,
    /// The passes that fill the lanes.
    granule: usize,
    sums: usize,
    arguments: usize,
}

/// The first arguments: the task's number, its first pass, how many it runs, the work of the whole
/// loop, and the address of the number of tasks.
const TASK: usize = 0;
const COUNT: usize = 2;
const WORK: usize = 3;
const TASKS: usize = 4;

/// The passes of each task but the last.
fn task_size(count: usize, work: usize, granule: usize, sums: &[Sum]) -> usize {
    let elements = sums.iter().map(|sum| sum.length).sum::<usize>().max(1);
    let bytes = sums.iter().map(|sum| sum.length * sum.size).sum::<usize>().max(1);
    let by_copies = (work / WORK_PER_COPY / elements).min((COPIED_BYTES / bytes).max(2));
    let most = (work / TASK_WORK).min(by_copies).min(count / granule).clamp(1, MAX_TASKS);
    count.div_ceil(1 << most.ilog2()).max(1).next_multiple_of(granule)
}

pub(crate) unsafe extern "C-unwind" fn split(frame: &mut Frame, job: *const Job) -> u32 {
    // SAFETY: compiled code has laid the words out as `Job` says.
    let (job, sums, arguments) = unsafe {
        let sums = std::slice::from_raw_parts(job.add(1).cast::<Sum>(), (*job).sums);
        (&*job, sums, std::slice::from_raw_parts(sums.as_ptr_range().end.cast(), (*job).arguments))
    };
    let count: usize = arguments[COUNT];
    let size = task_size(count, arguments[WORK], job.granule, sums);
    let (tasks, width) = (count.div_ceil(size).max(1), arguments.len());

    let copied = |task: usize| sums.iter().filter(move |sum| task > 0 && sum.length > 0);

    let table = frame.lend(tasks * size_of_val(arguments)).cast::<usize>();
    // SAFETY: the block holds a row of arguments for each task, and the address is of a word.
    let rows = unsafe {
        (0..tasks).for_each(|task| table.add(task * width).copy_from(arguments.as_ptr(), width));
        std::ptr::with_exposed_provenance_mut::<usize>(arguments[TASKS]).write(tasks);
        std::slice::from_raw_parts_mut(table, tasks * width)
    };
    for (task, row) in rows.chunks_mut(width).enumerate() {
        row[TASK..=COUNT].copy_from_slice(&[task, task * size, size.min(count - task * size)]);
        for sum in copied(task) {
            row[sum.position] = frame.lend(sum.length * sum.size).expose_provenance();
        }
    }

    let first_failure = Mutex::new(None::<(usize, Failure)>);
    let (threads, services) = (frame.threads.expect("the wrapper gives threads"), frame.kernel);
    threads(tasks, &|task| {
        let row = &rows[task * width..][..width];
        // SAFETY: the task's own sums are as long as those that they stand for. The compiler has proved
        // that its passes write to no other element that another task's touch.
        let outcome = Frame::run(|frame| unsafe {
            for sum in copied(task) {
                address::<u8>(row[sum.position]).write_bytes(0, sum.length * sum.size);
            }
            (*frame).kernel = services;
            (job.entry)(frame, row.as_ptr())
        });
        if let Err(failure) = outcome {
            let mut first = first_failure.lock().unwrap_or_else(PoisonError::into_inner);
            *first = first.filter(|first| first.0 < task).or(Some((task, failure)));
        }
    });

    let failure = first_failure.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (row, sum) in (rows.chunks(width).enumerate())
        .flat_map(|(task, row)| copied(task).map(move |sum| (row, sum)))
    {
        let [to, from] = [arguments, row].map(|row| row[sum.position]);
        // SAFETY: both arrays are of that many such floats, and all tasks have ended.
        unsafe {
            if sum.size == 4 {
                add::<f32>(to, from, sum.length)
            } else {
                add::<f64>(to, from, sum.length)
            }
        };
        frame.take_back(address(from));
    }
    frame.take_back(table.cast());
    failure.map_or(0, |(_, failure)| frame.fail(failure))
}

fn address<T>(word: usize) -> *mut T {
    std::ptr::with_exposed_provenance_mut(word)
}

unsafe fn add<T: Copy + std::ops::AddAssign>(to: usize, from: usize, length: usize) {
    for at in 0..length {
        // SAFETY: the caller's promise.
        unsafe { *address::<T>(to).add(at) += *address::<T>(from).add(at) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_fill_the_lanes_and_outweigh_their_copies() {
        let sum = |length| [Sum { position: 0, length, size: 8 }];
        assert_eq!(task_size(1000, 1 << 40, 1, &[]), 16);
        assert_eq!(task_size(1000, 1 << 40, 64, &[]), 128);
        assert_eq!(task_size(1000, 3 * TASK_WORK, 1, &[]), 500);
        assert_eq!(task_size(1000, 1 << 24, 1, &sum(1 << 15)), 1000);
        assert_eq!(task_size(1000, 1 << 40, 1, &sum(1 << 20)), 500);
    }
}
