//! Interleaved timing, so that a change in the machine's pace reaches every contender alike.

use std::time::Duration;

/// About how long one contender runs in one round.
const TURN: Duration = Duration::from_millis(10);

/// Makes that many calls, and says how long they took.
pub type Timer<'a, E> = Box<dyn FnMut(u64) -> Result<Duration, E> + 'a>;

/// Seconds per call, over the rounds.
pub struct Timing {
    /// In the quickest round.
    pub least: f64,
    /// In the middle one.
    pub median: f64,
}

/// Gives each timer a turn in each round, starting with another one each time.
pub fn interleave<E>(timers: &mut [Timer<E>], rounds: usize) -> Result<Vec<Timing>, E> {
    let calls = timers.iter_mut().map(calls_per_turn).collect::<Result<Vec<_>, E>>()?;
    let mut samples = vec![Vec::new(); timers.len()];
    for round in 0..rounds {
        for turn in 0..timers.len() {
            let who = (round + turn) % timers.len();
            // The last turn left its own data in the caches.
            timers[who](1)?;
            samples[who].push(timers[who](calls[who])?.as_secs_f64() / calls[who] as f64);
        }
    }
    let summarise = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        Timing { least: samples[0], median: samples[rounds / 2] }
    };
    Ok(samples.into_iter().map(summarise).collect())
}

/// The most by which a contender's median exceeds its least time.
pub fn noise(timings: &[Timing]) -> String {
    let ratio = timings.iter().map(|timing| timing.median / timing.least).fold(1.0, f64::max);
    format!("{:.0}%", 100.0 * (ratio - 1.0))
}

/// Warms a timer up, and finds how many calls fill a turn.
fn calls_per_turn<E>(timer: &mut Timer<E>) -> Result<u64, E> {
    let mut calls = 1;
    // Of two tries the quicker counts, so that one interruption does not shorten every turn.
    while timer(calls)?.min(timer(calls)?) < TURN / 2 {
        calls *= 2;
    }
    Ok(calls)
}
