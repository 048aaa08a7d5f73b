use super::*;

const SEED: u32 = 123_456_789;
const FORMS: [Form; 2] = [Form::Gather, Form::Atomic];

/// `expected` holds the sums of the original serial program's four outputs.
fn assert_checksums(shape: [usize; 3], expected: [f64; 4]) -> Result<()> {
    let exec = Exec::from_env()?;
    for form in FORMS {
        let mut bench = Benchmark::new(&exec, shape, SEED)?;
        for pass in 0..2 {
            bench.pass(form)?;
            for (output, expected) in bench.outputs.fields().into_iter().zip(expected) {
                let found = sum(&exec, output)?;
                assert!((found / expected - 1.0).abs() < 1e-10, "{} is {found} in {form:?} {pass}", output.label());
            }
        }
    }
    Ok(())
}

#[test]
fn a_small_grid_has_the_originals_checksums() -> Result<()> {
    assert_checksums([6, 5, 4], [-0.54175566844827, -0.0165311812335032, -0.0137693662869849, -0.0431407561066792])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow in debug builds")]
fn the_default_grid_has_the_originals_checksums() -> Result<()> {
    assert_checksums([100; 3], [-11145.3231275704, -760.444141770164, -761.36126158168, -3571.86766832128])
}

#[test]
fn every_cell_agrees_with_the_serial_reference_even_without_an_interior() -> Result<()> {
    let exec = Exec::from_env()?;
    for shape in [[37, 9, 11], [3, 3, 3], [2, 5, 5], [1, 1, 1]] {
        for form in FORMS {
            let mut bench = Benchmark::new(&exec, shape, 7)?;
            bench.pass(form)?;
            let differences = reference::differences(&bench.inputs, &bench.outputs)?;
            assert!(differences.iter().all(|&d| d < 1e-12), "{differences:?} on {shape:?} in {form:?}");
        }
    }
    Ok(())
}

#[test]
fn verification_notices_one_wrong_cell() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut bench = Benchmark::new(&exec, [6, 5, 4], SEED)?;
    bench.pass(Form::Gather)?;
    bench.outputs.fp.host_mut()?[[5, 2, 2]] += 1e-3;
    bench.outputs.vz.host_mut()?[[1, 1, 1]] = f64::NAN;
    let failed = reference::differences(&bench.inputs, &bench.outputs)?.map(|difference| difference > 1e-5);
    assert_eq!(failed, [true, false, false, true]);
    Ok(())
}

#[test]
fn each_input_goes_up_once_and_nothing_moves_between_loops() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    for form in FORMS {
        let mut bench = Benchmark::new(&exec, [12, 10, 8], SEED)?;
        bench.inputs.checksum(&exec)?;
        let before = bench.transfers();
        bench.pass(form)?;
        bench.pass(form)?;
        assert_eq!(bench.transfers(), before);
        let counts: Vec<_> = bench.inputs.transfers().map(|moved| (moved.uploads, moved.downloads)).collect();
        assert_eq!(counts, [(u64::from(exec.is_device()), 0); 16]);
    }
    Ok(())
}
