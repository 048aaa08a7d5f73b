//! Float operators, methods and casts, at zeros, halves, infinities, subnormal numbers and NaN.

use crate::{exec, pairs, view};
use dualview::prelude::*;

fn edges() -> Vec<f64> {
    let magnitudes = [0.0, 0.1, 0.5, 0.499_999_999_999_999_94, 2.5, 3.0, 255.9, 2_147_483_648.0, 1e19, 1e-40, 5e-324];
    magnitudes.into_iter().chain([f64::MAX, f64::INFINITY]).flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
}

type Results<T> = ([T; 25], [bool; 9], [i64; 7]);

macro_rules! any_float {
    ($($name:ident: $type:ident),*) => {$(
        #[kernel]
        fn $name(a: $type, b: $type) -> Results<$type> {
            let (mut sum, numbers) = (0.0, !a.is_nan() && !b.is_nan());
            for _ in 0..3 {
                sum += 0.1 * a;
            }
            // Either zero may come of `min` and `max`, and adding zero hides which.
            let same = [
                a + b,
                a - -b,
                a * b + 0.3,
                a / b,
                a % b,
                sum,
                a.mul_add(b, 0.3),
                a.sqrt(),
                a.abs(),
                a.signum(),
                a.recip(),
                a.min(b) + 0.0,
                a.max(b) + 0.0,
                a.clamp(-1.0, 2.75),
                a.floor(),
                a.ceil(),
                a.round(),
                a.round_ties_even(),
                a.trunc(),
                a.fract(),
                a.rem_euclid(b),
                a.div_euclid(b),
                a.to_degrees() + b.to_radians(),
                if numbers { a.copysign(b) } else { $type::EPSILON },
                if numbers { $type::from_bits(a.to_bits() ^ 1) } else { $type::NEG_INFINITY },
            ];
            let tests = [
                a < b,
                a >= b,
                a != b,
                a.is_finite(),
                a.is_infinite(),
                a.is_normal(),
                a.is_subnormal(),
                numbers && a.is_sign_positive(),
                a.partial_cmp(&b).is_none(),
            ];
            let order = if numbers { a.total_cmp(&b) as i64 } else { 9 };
            (same, tests, [a as i8 as _, a as u8 as _, a as i32 as _, a as u32 as _, a as _, a as u64 as _, order])
        }
    )*};
}

any_float!(of_f32: f32, of_f64: f64);

#[kernel]
fn exact((a, b): (f64, f64)) -> (Results<f32>, Results<f64>) {
    (of_f32(a as f32, b as f32), of_f64(a, b))
}

#[test]
fn exact_operations_agree_bit_for_bit() {
    assert_agrees!(exact, pairs(&edges()));
}

#[kernel]
fn elementary<T: Real>(x: T) -> [T; 18] {
    let y = T::from_f64(1.7);
    [
        x.exp(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.cbrt(),
        x.powf(y),
        x.powi(-3),
        x.hypot(y),
        x.sin(),
        x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(-y),
        x.sinh(),
        x.cosh(),
        x.tanh(),
    ]
}

#[kernel]
fn primitive_only(x: f64) -> [f64; 8] {
    [x.exp2(), x.exp_m1(), x.ln_1p(), x.log(3.0), x.sin_cos().1, x.asinh(), (x + 1.0).acosh(), x.atanh()]
}

#[test]
fn elementary_functions_agree_but_for_the_last_places() -> dualview::Result<()> {
    let x = view(vec![0.01, 0.3, 0.9]);
    let mut y = DualView::zeros("y", [3])?;
    parallel_for!(&exec(), 0..3, read(x), write(y), |i| {
        y[i] = (elementary(x[i] as f32), elementary(x[i]), primitive_only(x[i]));
    })?;
    for (x, (single, double, others)) in x.to_vec()?.into_iter().zip(y.to_vec()?) {
        for (found, wanted) in single.into_iter().zip(elementary(x as f32)) {
            assert!((found / wanted - 1.0).abs() < 1e-5, "{found} for {wanted} at {x}");
        }
        for (found, wanted) in double.into_iter().zip(elementary(x)).chain(others.into_iter().zip(primitive_only(x))) {
            assert!((found / wanted - 1.0).abs() < 1e-13, "{found} for {wanted} at {x}");
        }
    }
    Ok(())
}

#[test]
fn fast_math_stays_close_to_the_exact_result() -> dualview::Result<()> {
    let (exec, x) = (Exec::from_env()?, DualView::from_fn("x", [50], |[i]| 0.1 * i as f32)?);
    let exact: f32 = x.to_vec()?.iter().map(|x| (x * x + 1.0).sqrt() / x.exp()).sum();
    let fast = parallel_reduce!(&exec, 0..50, Sum, fast_math(), read(x), |i| (x[i] * x[i] + 1.0).sqrt() / x[i].exp())?;
    assert!((fast / exact - 1.0).abs() < 1e-5, "{fast} is not {exact}");
    Ok(())
}
