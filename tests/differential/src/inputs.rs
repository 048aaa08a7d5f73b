//! The values that every case runs on: each pair of edge values, and then random ones.

use dualview::prelude::*;
use fastrand::Rng;

const EDGES: usize = 16;
const RANDOM_ROWS: usize = 128;

trait Input: Sized {
    fn edges() -> [Self; EDGES];
    /// A small value lets arithmetic finish without overflow.
    fn random(random: &mut Rng, small: bool) -> Self;
}

impl Input for bool {
    fn edges() -> [Self; EDGES] {
        std::array::from_fn(|at| at % 2 == 1)
    }

    fn random(random: &mut Rng, _small: bool) -> Self {
        random.bool()
    }
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Input for $type {
            fn edges() -> [Self; EDGES] {
                let (bits, half) = (i128::from(Self::BITS), 1 << (Self::BITS - 1));
                let root = 1 << (bits / 2);
                [0, 1, 2, 3, 8, 10, 16, bits - 1, bits, 64, root, half - 1, half, half + 1, -2, -1].map(|it| it as Self)
            }

            fn random(random: &mut Rng, small: bool) -> Self {
                let lowest = if Self::MIN == 0 { 0 } else { -4 };
                if small { random.i8(lowest..10) as Self } else { random.$type(..) >> random.u32(..Self::BITS) }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($type:ident)*) => {$(
        impl Input for $type {
            fn edges() -> [Self; EDGES] {
                let (least, below_half) = (Self::from_bits(1), Self::next_down(0.5));
                [
                    0.0, -0.0, 1.0, -1.0, 0.5, below_half, 1.5, -2.5, least, -least, Self::MIN_POSITIVE, Self::MAX,
                    Self::MIN, Self::INFINITY, Self::NEG_INFINITY, Self::NAN,
                ]
            }

            fn random(random: &mut Rng, small: bool) -> Self {
                // Casts saturate at these powers of two, and rounding stops at the mantissas' widths.
                let power = (1_u128 << [7, 8, 15, 16, 23, 31, 32, 52, 63, 64][random.usize(..10)]) as Self;
                let magnitude = match random.u8(..4) {
                    0 | 1 if small => Self::from(random.u8(..40)) / 4.0,
                    _ if small => random.$type() * 10.0,
                    0 => power,
                    1 => power.next_down(),
                    2 => power + 1.0,
                    _ => Self::from_bits(random.u64(..Self::INFINITY.to_bits() as u64) as _),
                };
                if random.bool() { magnitude } else { -magnitude }
            }
        }
    )*};
}

floats!(f32 f64);

/// The values of one field. Each shuffles the edges in its own way, so that the types vary against each other.
fn column<T: Input + Copy>(random: &mut Rng, edge_of_row: fn(usize) -> usize) -> Vec<T> {
    let mut edges = T::edges();
    random.shuffle(&mut edges);
    let paired = (0..EDGES * EDGES).map(|row| edges[edge_of_row(row)]);
    paired.chain((0..RANDOM_ROWS).map(|row| T::random(random, row % 2 == 0))).collect()
}

macro_rules! inputs {
    ($($a:ident $b:ident: $type:ty,)*) => {
        #[derive(Clone, Copy, Element)]
        pub struct Inputs {
            $(pub $a: $type, pub $b: $type,)*
        }

        impl Inputs {
            pub fn rows(seed: u64) -> Vec<Self> {
                let random = &mut Rng::with_seed(seed);
                $(let ($a, $b) = (column(random, |row| row / EDGES), column(random, |row| row % EDGES));)*
                (0..EDGES * EDGES + RANDOM_ROWS).map(|row| Self { $($a: $a[row], $b: $b[row],)* }).collect()
            }

            /// The fields that `source` names, with their values.
            pub fn used_by(&self, source: &str) -> String {
                let fields = [$((stringify!($a), format!("{:?}", self.$a)), (stringify!($b), format!("{:?}", self.$b)),)*];
                let used = fields.iter().filter(|(name, _)| source.contains(name));
                Vec::from_iter(used.map(|(name, value)| format!("{name} = {value}"))).join(", ")
            }
        }
    };
}

inputs! {
    a_bool b_bool: bool,
    a_i8 b_i8: i8,
    a_i16 b_i16: i16,
    a_i32 b_i32: i32,
    a_i64 b_i64: i64,
    a_isize b_isize: isize,
    a_u8 b_u8: u8,
    a_u16 b_u16: u16,
    a_u32 b_u32: u32,
    a_u64 b_u64: u64,
    a_usize b_usize: usize,
    a_f32 b_f32: f32,
    a_f64 b_f64: f64,
}
