//! How long to wait before trying again.

use std::time::Duration;

/// A delay that doubles with each failure in a row, up to a limit.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest }
    }

    /// The delay after `failures` in a row. The first failure gets the first delay.
    pub fn delay(self, failures: u32) -> Duration {
        let factor = 2_u32.saturating_pow(failures.saturating_sub(1));
        self.first.saturating_mul(factor).min(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_its_limit() {
        let backoff = Backoff::new(Duration::from_secs(30), Duration::from_secs(200));
        let delays = [0, 1, 2, 3, 4, u32::MAX].map(|failures| backoff.delay(failures).as_secs());
        assert_eq!(delays, [30, 30, 60, 120, 200, 200]);
    }
}
