//! Operators and methods, at zeros of both signs, infinities and NaN.

macro_rules! in_precision {
    ($($real:ident: $module:ident),*) => {$(mod $module {
        use crate::view;
        use dualview::prelude::*;

        type Complex = num_complex::Complex<$real>;

        fn numbers(parts: &[$real]) -> Vec<Complex> {
            parts.iter().flat_map(|&re| parts.iter().map(move |&im| Complex::new(re, im))).collect()
        }

        #[kernel]
        #[allow(clippy::op_ref)]
        fn exact(a: Complex, b: Complex) -> ([[Complex; 8]; 4], [$real; 2], [bool; 4]) {
            let (x, zero, mut assigned) = (b.re, Complex::default(), [a; 8]);
            assigned[0] += b;
            assigned[1] -= &b;
            assigned[2] *= b;
            assigned[3] /= b;
            assigned[4] += x;
            assigned[5] -= x;
            assigned[6] *= &x;
            assigned[7] /= x;
            let complex = [
                [a + b, &a - b, a * &b, &a / &b, a + x, a - x, a * x, a / x],
                assigned,
                [x + a, x - a, 0.3 * a, x / a, -a, a.conj(), a.scale(x), a.unscale(x)],
                [a.inv(), a.powi(0), a.powi(-6), a.powu(13), a.powi(i32::MIN), x.into(), Complex::i(), zero],
            ];
            (complex, [a.norm_sqr(), a.l1_norm()], [a == b, a != b, a.is_nan(), a.is_finite()])
        }

        #[test]
        fn arithmetic_agrees_bit_for_bit() -> dualview::Result<()> {
            let numbers = numbers(&[0.0, -0.0, 0.1, -1.7, $real::MIN_POSITIVE, $real::MAX, $real::INFINITY, $real::NAN]);
            let (z, count) = (view(numbers.clone()), numbers.len());
            let mut results = DualView::zeros("results", [count, count])?;
            parallel_for!(&Exec::from_env()?, results.range(), read(z), write(results), |[i, j]| {
                results[[i, j]] = exact(z[i], z[j]);
            })?;
            for (at, found) in results.to_vec()?.into_iter().enumerate() {
                let (a, b) = (numbers[at / count], numbers[at % count]);
                // `Debug` shows every bit but a NaN's.
                assert_eq!(format!("{found:?}"), format!("{:?}", exact(a, b)), "for {a:?} and {b:?}");
            }
            Ok(())
        }

        #[kernel]
        fn elementary(z: Complex) -> [Complex; 10] {
            let (radius, angle) = z.to_polar();
            [
                z.exp(),
                z.ln(),
                z.sqrt(),
                z.sin(),
                z.cos(),
                z.powf(0.3),
                z.powf(0.0),
                Complex::from_polar(z.re, z.im),
                Complex::cis(z.re),
                Complex { re: radius + z.norm(), im: angle + z.arg() },
            ]
        }

        #[test]
        fn elementary_functions_agree_but_for_the_last_places() -> dualview::Result<()> {
            let numbers = numbers(&[0.0, -0.0, 0.3, -0.6, 2.0, $real::INFINITY, $real::NEG_INFINITY, $real::NAN]);
            let (z, mut results) = (view(numbers.clone()), DualView::zeros("results", [numbers.len()])?);
            parallel_for!(&Exec::from_env()?, z.range(), read(z), write(results), |i| results[i] = elementary(z[i]))?;
            let is_close = |found: $real, wanted: $real| {
                format!("{found:?}") == format!("{wanted:?}") || (found / wanted - 1.0).abs() < 200.0 * $real::EPSILON
            };
            for (z, found) in numbers.into_iter().zip(results.to_vec()?) {
                for (function, (found, wanted)) in found.into_iter().zip(elementary(z)).enumerate() {
                    let agrees = is_close(found.re, wanted.re) && is_close(found.im, wanted.im);
                    assert!(agrees, "function {function} of {z:?} is {wanted:?}, not {found:?}");
                }
            }
            Ok(())
        }
    })*};
}

in_precision!(f32: single, f64: double);
