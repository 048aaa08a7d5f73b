use dualview::profile::Report;
use serde_json::Value;

const VERSION_1: &str = include_str!("version_1.json");

#[test]
fn a_stored_report_opens_whole_and_prints_its_tables() {
    let report: Report = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(serde_json::to_value(&report).unwrap(), serde_json::from_str::<Value>(VERSION_1).unwrap());
    let tables = "\
dualview profile of rank 2: 1.50 s in all, 128 ms in loops, 10.0 ms in transfers, 250 ms compiling

loop     on      launches     time    each  GB/s  line
a.rs:20  serial         1   125 ms  125 ms     -
flux     cuda:0        12  3.00 ms  250 µs  1000  a.rs:7

view            count     size     time  GB/s  needed at  made stale at
u     download      4  80.0 MB  4.00 ms  20.0  a.rs:9     a.rs:7
u     upload        3  60.0 MB  6.00 ms  10.0  a.rs:7     -

region   count    time  in loops    moved
step         4  1.00 s   3.00 ms   140 MB
  solve      8  500 ms   2.00 ms  60.0 MB

ping-pong: view \"u\" came down 3 times, and 60.0 MB went up again. Look at:
  a.rs:9 needs it on the host
  a.rs:10 writes it there
  a.rs:7 needs it on the device
";
    assert_eq!(report.to_string(), tables);
}

#[test]
fn a_region_that_has_not_ended_has_a_row_above_what_it_holds() {
    let mut report: Report = serde_json::from_str(VERSION_1).unwrap();
    report.regions.retain(|entry| entry.region != ["step"]);
    let rows = "\nstep      open       -   3.00 ms   140 MB\n  solve      8  500 ms   2.00 ms  60.0 MB\n";
    assert!(report.to_string().contains(rows), "{report}");
}

#[test]
fn a_report_of_a_later_version_is_refused_by_its_number() {
    let error = serde_json::from_str::<Report>(&VERSION_1.replace("\"version\": 1", "\"version\": 2")).unwrap_err();
    assert!(error.to_string().starts_with("this profile has version 2, "), "{error}");
}
