//! glibc's `rand()`, from which the original draws its inputs.

/// An additive generator, `r[i] = r[i - 31] + r[i - 3]`, kept in a ring of 31 words.
pub struct Rand {
    ring: [u32; 31],
    at: usize,
}

impl Rand {
    pub fn new(seed: u32) -> Self {
        let mut ring = [seed.max(1); 31];
        for i in 1..31 {
            ring[i] = (16807 * i64::from(ring[i - 1].cast_signed())).rem_euclid(i32::MAX.into()) as u32;
        }
        let mut rand = Self { ring, at: 3 };
        for _ in 0..310 {
            rand.draw();
        }
        rand
    }

    pub fn draw(&mut self) -> u32 {
        let word = self.ring[self.at].wrapping_add(self.ring[(self.at + 28) % 31]);
        self.ring[self.at] = word;
        self.at = (self.at + 1) % 31;
        word >> 1
    }

    /// An input value, in [0, 0.5).
    pub fn value(&mut self) -> f64 {
        f64::from(self.draw() % 100_000 / 2) / 100_000.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draws_are_glibcs() {
        let mut seeds = Rand::new(123_456_789);
        assert_eq!([(); 3].map(|()| seeds.draw()), [1_965_102_536, 1_639_725_855, 706_684_578]);
        let mut density = Rand::new(1_965_102_536);
        assert_eq!([density.value(), density.value()], [0.10383, 0.12954]);
        assert_eq!(Rand::new(0).draw(), 1_804_289_383);
    }
}
