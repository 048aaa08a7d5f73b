//! Seeded inputs, and views with gaps between their cells.

use dualview::algorithms::{Random, Scalar};
use dualview::prelude::*;
use dualview::{ErrorKind, Result, Slice, SliceMut};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub len: usize,
    /// The distance between a view's cells.
    pub stride: usize,
    pub spread: Spread,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Spread {
    AnyBits,
    FewValues,
    /// Small values are far more likely, and a few are huge.
    Skewed,
    Ascending,
    Descending,
}

/// Checks a claim on inputs with no cells, one, two, a few, and enough for several tiles and threads.
pub fn for_all(cases: u32, claim: impl Fn(&Exec, Case) -> Result<()>) -> Result<()> {
    let exec = Exec::from_env()?;
    for (len, stride) in [(0, 1), (1, 2), (2, 1), (12_288, 1), (26_001, 3)] {
        claim(&exec, Case { len, stride, spread: Spread::AnyBits, seed: len as u64 })?;
    }
    let spreads = [Spread::AnyBits, Spread::FewValues, Spread::Skewed, Spread::Ascending, Spread::Descending];
    let parts = (
        prop_oneof![2 => 0..600_usize, 1 => 0..18_000_usize],
        1..3_usize,
        prop::sample::select(spreads.to_vec()),
        any::<u64>(),
    );
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::default()
    };
    let outcome = TestRunner::new(config)
        .run(&parts, |(len, stride, spread, seed)| Ok(claim(&exec, Case { len, stride, spread, seed })?));
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    Ok(())
}

impl Case {
    /// Different values of the same kind.
    pub fn other(self) -> Self {
        Self { seed: !self.seed, ..self }
    }

    pub fn words(self) -> impl Iterator<Item = u64> {
        (0..self.len as u64).map(move |at| {
            let [low, high, shift, _] = Random::new(self.seed).bits(at).map(u64::from);
            match self.spread {
                Spread::AnyBits => high << 32 | low,
                Spread::FewValues => (low % 7).wrapping_sub(3),
                Spread::Skewed => (high << 32 | low) >> (shift % 64).max(shift / 64 % 64),
                Spread::Ascending => at / 3,
                Spread::Descending => (self.len as u64 - at) / 2,
            }
        })
    }

    /// Integers, wrapped to `T`.
    pub fn integers<T: Scalar>(self) -> Vec<T> {
        self.words().map(Scalar::cast).collect()
    }

    pub fn mask(self) -> Vec<bool> {
        let share = [0.0, 0.02, 0.5, 0.5, 0.9, 1.0][(self.seed % 6) as usize];
        (0..self.len as u64).map(|at| Random::new(self.seed).with_stream(1).uniform::<f64>(at) < share).collect()
    }

    pub fn view<T: Element>(self, cells: &[T]) -> Result<Gappy<T>> {
        DualView::from_fn("x", [cells.len(), self.stride], |[i, _]| cells[i])
            .map(|whole| Gappy { whole, original: cells.to_vec() })
    }
}

/// The first column of a matrix whose other columns must stay as they were.
pub struct Gappy<T: Element> {
    whole: DualView<T, 2>,
    original: Vec<T>,
}

impl<T: Element> Gappy<T> {
    pub fn cells(&self) -> Slice<'_, T, 1> {
        self.whole.index_axis(1, 0).unwrap()
    }

    pub fn cells_mut(&mut self) -> SliceMut<'_, T, 1> {
        self.whole.index_axis_mut(1, 0).unwrap()
    }

    /// The cells, through a key by which they can be compared.
    #[track_caller]
    pub fn read_as<K: PartialEq>(&self, key: impl Fn(T) -> K) -> Vec<K> {
        let (cells, stride) = (self.whole.to_vec().unwrap(), self.whole.shape()[1]);
        let is_intact = |(row, &original): (&[T], &T)| row[1..].iter().all(|&cell| key(cell) == key(original));
        assert!(cells.chunks(stride).zip(&self.original).all(is_intact), "a cell outside the slice changed");
        cells.into_iter().step_by(stride).map(key).collect()
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T>
    where
        T: PartialEq,
    {
        self.read_as(|cell| cell)
    }
}

pub fn vector<T: Element>(cells: &[T]) -> DualView<T, 1> {
    DualView::from_vec("x", [cells.len()], cells.to_vec()).unwrap()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(cause), "{error:?}");
}

#[track_caller]
pub fn assert_faults<T>(exec: &Exec, outcome: Result<T>, cause: &str) {
    let error = outcome.and_then(|_| exec.fence()).unwrap_err();
    assert!(error.kind() == ErrorKind::Fault && error.to_string().contains(cause), "{error:?}");
}
