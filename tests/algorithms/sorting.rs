//! Sorting.

use crate::cases::{Case, assert_refused, for_all, vector};
use dualview::Result;
use dualview::algorithms::{Order, Scalar, argsort, fill_uniform, is_sorted, sort, sort_by_key};
use dualview::prelude::*;
use std::cmp::Ordering;

const ORDERS: [Order; 2] = [Order::Ascending, Order::Descending];

/// The standard library's stable order of the positions.
fn stable_order<K: Copy>(keys: &[K], order: Order, compare: impl Fn(&K, &K) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..keys.len());
    positions.sort_by(|&a, &b| {
        if order == Order::Ascending { compare(&keys[a], &keys[b]) } else { compare(&keys[b], &keys[a]) }
    });
    positions
}

fn check_sort<K: Scalar>(
    exec: &Exec,
    case: Case,
    keys: &[K],
    bits: fn(K) -> u64,
    compare: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let (order, mut view) = (ORDERS[case.seed as usize % 2], case.view(keys)?);
    let expected = Vec::from_iter(stable_order(keys, order, compare).into_iter().map(|at| bits(keys[at])));
    assert_eq!(is_sorted(exec, &view.cells(), order)?, view.read_as(bits) == expected);
    sort(exec, &mut view.cells_mut(), order)?;
    assert!(view.read_as(bits) == expected, "{} {order:?}", std::any::type_name::<K>());
    assert!(is_sorted(exec, &view.cells(), order)?);
    Ok(())
}

macro_rules! integer_sorts {
    ($($name:ident: $type:ty),*) => {$(
        #[test]
        fn $name() -> Result<()> {
            for_all(8, |exec, case| {
                let mut keys = case.integers::<$type>();
                keys.iter_mut().step_by(97).zip([<$type>::MAX, <$type>::MIN]).for_each(|(key, extreme)| *key = extreme);
                check_sort(exec, case, &keys, |key| key as u64, Ord::cmp)
            })
        }
    )*};
}

integer_sorts!(sorts_i8: i8, sorts_u8: u8, sorts_i16: i16, sorts_u16: u16, sorts_i32: i32, sorts_u32: u32);
integer_sorts!(sorts_i64: i64, sorts_u64: u64, sorts_isize: isize, sorts_usize: usize);

#[test]
fn floats_sort_by_their_total_order() -> Result<()> {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, f64::MIN];
    for_all(8, |exec, case| {
        let mut keys = Vec::from_iter(case.words().map(f64::from_bits));
        keys.iter_mut().step_by(5).zip(special).for_each(|(key, value)| *key = value);
        check_sort(exec, case, &keys, f64::to_bits, f64::total_cmp)?;
        let finite = case.integers::<i64>().into_iter().map(|n| if n == 1 { -0.0 } else { n as f64 * 1e-7 });
        check_sort(exec, case, &Vec::from_iter(finite.clone()), f64::to_bits, f64::total_cmp)?;
        check_sort(exec, case, &Vec::from_iter(finite.map(|x| x as f32)), |key| key.to_bits().into(), f32::total_cmp)?;
        let mut keys = Vec::from_iter(case.integers().into_iter().map(f32::from_bits));
        keys.iter_mut().step_by(5).zip(special).for_each(|(key, value)| *key = value as f32);
        check_sort(exec, case, &keys, |key| key.to_bits().into(), f32::total_cmp)
    })
}

fn check_pairs<K: Scalar + Ord, V: Element + PartialEq>(exec: &Exec, case: Case, value: fn(usize) -> V) -> Result<()> {
    let (keys, order) = (case.integers::<K>(), ORDERS[case.seed as usize % 2]);
    let (mut by, mut values) = (case.view(&keys)?, case.view(&Vec::from_iter((0..case.len).map(value)))?);
    sort_by_key(exec, &mut by.cells_mut(), &mut values.cells_mut(), order)?;
    let expected = stable_order(&keys, order, Ord::cmp).into_iter().map(|at| (keys[at], value(at)));
    assert!((by.read(), values.read()) == expected.unzip(), "{}", std::any::type_name::<(K, V)>());
    Ok(())
}

#[test]
fn values_of_any_size_follow_their_keys_and_ties_keep_their_order() -> Result<()> {
    for_all(6, |exec, case| {
        check_pairs::<u64, u32>(exec, case, |at| at as u32)?;
        check_pairs::<i8, [u8; 3]>(exec, case, |at| [at as u8, (at >> 8) as u8, 7])?;
        check_pairs::<i16, (f64, u16)>(exec, case, |at| (at as f64, 9))?;
        check_pairs::<u16, [usize; 9]>(exec, case, |at| [at; 9])
    })
}

#[test]
fn argsort_gives_the_stable_order_and_leaves_the_keys() -> Result<()> {
    for_all(6, |exec, case| {
        let (keys, order) = (case.integers::<i16>(), ORDERS[case.seed as usize % 2]);
        let (by, mut positions) = (case.view(&keys)?, case.view(&vec![0_u32; case.len])?);
        argsort(exec, &by.cells(), &mut positions.cells_mut(), order)?;
        assert!(positions.read_as(|at| at as usize) == stable_order(&keys, order, Ord::cmp) && by.read() == keys);
        Ok(())
    })
}

#[test]
fn extremes_equal_keys_and_no_keys_sort() -> Result<()> {
    let exec = Exec::from_env()?;
    for (keys, sorted) in
        [(&[i64::MIN, 0, 3, 2, 1, 3][..], &[i64::MIN, 0, 1, 2, 3, 3][..]), (&[0; 256], &[0; 256]), (&[], &[])]
    {
        let mut view = vector(keys);
        sort(&exec, &mut view, Order::Ascending)?;
        assert_eq!(view.to_vec()?, sorted);
    }
    Ok(())
}

#[test]
fn a_slice_is_sorted_alone_wherever_it_starts() -> Result<()> {
    let exec = Exec::from_env()?;
    for (start, end) in (0..=5).flat_map(|start| (start..=5).map(move |end| (start, end))) {
        let (mut keys, mut values) = (vector(&[9_u64, 8, 3, 1, 2]), vector(&[0_u32, 1, 2, 3, 4]));
        sort_by_key(
            &exec,
            &mut *keys.slice_mut([start..end])?,
            &mut *values.slice_mut([start..end])?,
            Order::Ascending,
        )?;
        let mut pairs = [(9, 0), (8, 1), (3, 2), (1, 3), (2, 4)];
        pairs[start..end].sort();
        assert_eq!((keys.to_vec()?, values.to_vec()?), pairs.into_iter().unzip());
        assert!(
            (start, end) != (2, 5) || (keys.to_vec()?, values.to_vec()?) == (vec![9, 8, 1, 2, 3], vec![0, 1, 3, 4, 2])
        );
    }
    Ok(())
}

#[test]
fn mismatched_views_are_refused_and_stay_as_they_were() -> Result<()> {
    let (exec, mut keys, mut values) = (Exec::from_env()?, vector(&[2_i16, 1, 0]), vector(&[5_u32, 6]));
    assert_refused(
        sort_by_key(&exec, &mut keys, &mut values, Order::Ascending),
        "has shape [3], but view \"x\" has shape [2]",
    );
    assert_refused(argsort(&exec, &keys, &mut values, Order::Ascending), "argsort: ");
    assert_refused(
        argsort(&exec, &vector(&[0_i16; 129]), &mut vector(&[0_i8; 129]), Order::Ascending),
        "too narrow for 128",
    );
    assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![2, 1, 0], vec![5, 6]));
    Ok(())
}

#[test]
fn a_sort_moves_nothing_across_the_bus() -> Result<()> {
    let (exec, mut keys) = (Exec::from_env()?.unshared(), DualView::<f32, 1>::zeros("keys", [5000])?);
    fill_uniform(&exec, &mut keys, dualview::algorithms::Random::new(1))?;
    sort(&exec, &mut keys, Order::Descending)?;
    assert!(is_sorted(&exec, &keys, Order::Descending)? && !is_sorted(&exec, &keys, Order::Ascending)?);
    assert_eq!(keys.transfers(), Transfers::default());
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 16 GiB"]
fn gpu_more_than_2_to_the_32_keys_sort_and_compact() -> Result<()> {
    const LEN: usize = (1 << 32) + 12_345;
    let (exec, mut keys) = (Exec::from_env()?.unshared(), DualView::<u8, 1>::zeros("keys", [LEN])?);
    parallel_for!(&exec, 0..LEN, write(keys), |i| keys[i] = (i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)?;
    let moments = |keys: &DualSlice<u8, 1>| {
        parallel_reduce!(&exec, 0..LEN, Sum, read(keys), |i| [u64::from(keys[i]), u64::from(keys[i]).pow(2)])
    };
    let before = moments(&keys)?;
    sort(&exec, &mut keys, Order::Ascending)?;
    assert!(is_sorted(&exec, &keys, Order::Ascending)? && moments(&keys)? == before);
    assert_eq!(dualview::algorithms::unique(&exec, &mut keys)?, 256);
    assert_eq!(keys.slice([0..256])?.to_vec()?, Vec::from_iter(0..=255));
    Ok(())
}
