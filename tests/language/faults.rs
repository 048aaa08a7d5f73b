//! What panics in Rust is an error that says the same, and `println!` prints as Rust does.

use crate::{exec, view};
use dualview::prelude::*;

#[derive(Clone, Copy, Debug, Element)]
struct Probe {
    depth: f32,
    layer: Option<i8>,
}

#[kernel]
fn attempt(case: u32, zero: i32) -> i32 {
    let (lowest, probe) = (i32::MIN + zero, Probe { depth: 1.5, layer: Some(-2) });
    match case {
        0 => 1 / zero,
        1 => 1 % zero,
        2 => lowest / (zero - 1),
        3 => [1, 2][zero as usize + 2],
        4 => (zero > 0).then_some(1).unwrap(),
        5 => panic!("{probe:?} at {:.2} {{{zero:>3}}} {}", probe.depth, "m"),
        6 => unreachable!(),
        7 => {
            assert!(zero > 0);
            0
        }
        8 => {
            assert_eq!(zero, 1, "in case {}", case);
            0
        }
        9 => lowest - 1,
        10 => (zero as u8 + 200 + 100).into(),
        11 => (zero as i16 + 300).pow(2).into(),
        12 => -lowest,
        13 => 1 << (zero + 33),
        14 => lowest.abs(),
        _ => {
            debug_assert_ne!(zero, 0);
            0
        }
    }
}

fn outcome(case: u32) -> Result<i32, String> {
    let zero = view(vec![0]);
    parallel_reduce!(&exec(), 0..1, Sum, read(zero), name("trial"), |i| attempt(case, zero[i]))
        .map_err(|error| error.to_string())
}

#[test]
fn a_fault_names_its_loop_and_its_cause() {
    let causes = [
        "attempt to divide by zero",
        "remainder with a divisor of zero",
        "attempt to divide with overflow",
        "the len is 2 but the index is 2",
        "`None` value",
        "Probe { depth: 1.5, layer: Some(-2) } at 1.50 {  0} m",
        "unreachable",
        "assertion failed: zero > 0",
        "in case 8 (left: 0, right: 1)",
    ];
    for (case, cause) in (0..).zip(causes) {
        let error = outcome(case).unwrap_err();
        assert!(error.contains("trial") && error.contains(cause), "case {case}: {error}");
    }
}

#[test]
fn overflow_follows_the_build_profile() {
    for case in 9..15 {
        match outcome(case) {
            Ok(found) => assert!(!cfg!(debug_assertions) && found == attempt(case, 0), "case {case}: {found}"),
            Err(error) => assert!(cfg!(debug_assertions) && error.contains("overflow"), "case {case}: {error}"),
        }
    }
    assert_eq!(outcome(15).is_err(), cfg!(debug_assertions));
}

#[derive(Clone, Copy, Element)]
struct Count(u32);

#[kernel]
impl Count {
    fn is_even(self) -> bool {
        self.0 == 0 || !Count(self.0 - 1).is_even()
    }
}

#[test]
fn recursion_that_only_types_show_is_refused_by_a_device() {
    match parallel_reduce!(exec().unshared(), 0..3_u32, All, |n| Count(2 * n).is_even()) {
        Ok(all) => assert!(all && !exec().is_device()),
        Err(error) => assert!(exec().is_device() && error.to_string().contains("`is_even` is recursive"), "{error}"),
    }
}

/// Runs itself as a child, whose output it can read.
#[test]
fn println_formats_as_rust_does() -> dualview::Result<()> {
    const CHILD: &str = "LANGUAGE_TEST_PRINTS";
    if std::env::var_os(CHILD).is_some() {
        let (exec, x, width) = (exec(), view(vec![0.1_f32, -2.0]), 6_usize);
        parallel_for!(&exec, 0..2, read(x), |i| println!("<{i} {:width$.2} {:?}>", x[i], (i == 0, [x[i]; 2])))?;
        parallel_for!(&exec, 7..8, |team| {
            println!("<team {team}>");
            team_for!(0..2, |j| println!("<inner {j}>"));
        })?;
        return exec.fence();
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["println_formats_as_rust_does", "--nocapture"]).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    for line in [
        "<0   0.10 (true, [0.1, 0.1])>\n",
        "<1  -2.00 (false, [-2.0, -2.0])>\n",
        "<team 7>\n",
        "<inner 0>\n",
        "<inner 1>\n",
    ] {
        assert_eq!(printed.matches(line).count(), 1, "{printed}");
    }
    Ok(())
}
