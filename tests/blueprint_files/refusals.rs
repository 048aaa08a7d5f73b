//! Bad files get an error that names the file and the place.

use super::*;
use ErrorKind::{InvalidArgument, InvalidData, Io};

#[test]
fn bad_text_is_refused_with_its_line_or_path() {
    let cases = [
        ("json", "{\n\"a\": 1,\n\"a\": 2}", "duplicate key \"a\" at line 3"),
        ("yaml", "a: 1\n\"a\": 2", "duplicate key \"a\" at line 2"),
        ("json", "{\"a\":\n[1, 2", "line 2"),
        ("yaml", "b: 1\na: [1, 2", "line"),
        ("json", "{} {}", "trailing"),
        ("yaml", "a: 1\n---\nb: 2", "second document"),
        ("json", "", "line 1"),
        ("yaml", "", "no document"),
        ("json", "[1e999]", "out of range"),
        ("yaml", "[1e999]", "out of range"),
        ("yaml", "a: &a [*a]", "alias"),
        ("yaml", "a: &a {k: 1}\nb: {<<: *a}", "merge keys"),
        ("yaml", "a: !!binary AA==", "tag !!binary"),
        ("yaml", "[1]: 2", "a key is not text"),
        ("json", r#"{"a": {"b": [-1, 18446744073709551615]}}"#, "a/b: entry 0 does not fit uint64"),
        ("conduit_json", r#"{"a": {"dtype": "int8", "value": [1, 128]}}"#, "a: entry 1 does not fit int8"),
        ("conduit_json", r#"{"a": {"dtype": "int32", "value": 0.5}}"#, "does not fit int32"),
        ("conduit_json", r#"{"a": {"dtype": "float32", "value": 1e39}}"#, "does not fit float32"),
        ("conduit_json", r#"{"a": {"dtype": "int8", "length": 3, "value": [1]}}"#, "is 3, but its value has 1"),
        ("conduit_json", r#"{"a": {"dtype": "int8", "length": 99999999999}}"#, "a: its value must be"),
        ("conduit_json", r#"{"a": [1, 2]}"#, "a: expected a schema"),
        ("conduit_base64_json", r#"{"schema": "int8"}"#, "data/base64"),
        ("conduit_base64_json", r#"{"schema": "int8", "data": {"base64": "!!!!"}}"#, "data/base64"),
        ("conduit_base64_json", r#"{"schema": {"a": "int16"}, "data": {"base64": "AA=="}}"#, "outside the 1 bytes"),
    ];
    for (extension, text, reason) in cases {
        assert_refused(load_text(extension, text), InvalidData, &[&format!("case.{extension}"), reason]);
    }
    assert_refused(load_text("yaml", b"a: 1\nb: caf\xe9"), InvalidData, &["line 2 is not UTF-8"]);
}

#[test]
fn a_schema_must_fit_its_data() {
    let cases = [
        (r#""length": 5"#, "outside the 16 bytes"),
        (r#""offset": 13"#, "outside"),
        (r#""length": 2, "stride": 13"#, "outside"),
        (r#""length": 4611686018427387905"#, "outside"),
        (r#""offset": 18446744073709551615"#, "outside"),
        (r#""length": 3, "stride": 9223372036854775808"#, "outside"),
        (r#""length": 1000000000000, "stride": 0"#, "a stride of 0"),
        (r#""offset": -4"#, "offset must be a whole number"),
        (r#""length": 1.5"#, "length must be a whole number"),
        (r#""element_bytes": 8"#, "element_bytes is 8"),
        (r#""endianness": "middle""#, "endianness"),
        (r#""lenght": 2"#, "unknown key \"lenght\""),
    ];
    for (keys, reason) in cases {
        let schema = format!(r#"{{"a": [{{"dtype": "int32", {keys}}}]}}"#);
        assert_refused(load_binary(&schema, &[0; 16]), InvalidData, &["case.conduit_bin_json: a/0", reason]);
    }
    assert_refused(load_binary(r#""float16""#, &[0; 16]), InvalidData, &["unknown dtype \"float16\""]);
    assert_refused(load_binary(r#""char8_str""#, &[0xff]), InvalidData, &["not UTF-8"]);
}

#[test]
fn leaves_may_share_bytes_only_up_to_a_limit() -> Result<()> {
    let copies = |count| format!("[{}]", vec![r#"{"dtype": "int32", "length": 4, "offset": 0}"#; count].join(","));
    assert_eq!(load_binary(&copies(4), &[0; 16])?.leaves().len(), 4);
    assert_refused(load_binary(&copies(5), &[0; 16]), InvalidData, &["limit of 4 times"]);
    Ok(())
}

#[test]
fn nesting_has_a_limit() {
    for extension in ["json", "yaml"] {
        assert!(load_text(extension, "[".repeat(100) + &"]".repeat(100)).is_ok());
        assert_refused(load_text(extension, "[".repeat(101) + &"]".repeat(101)), InvalidData, &["limit of 100"]);
        assert_refused(load_text(extension, "[".repeat(100_000)), InvalidData, &["limit"]);
    }
    assert_refused(load_text("yaml", "- ".repeat(100_000)), InvalidData, &["limit"]);
}

#[test]
fn the_number_of_nodes_has_a_limit() {
    let text = format!("[{}null]", "0,".repeat(2_000_000));
    assert_refused(load_text("json", text), InvalidData, &["2000002 nodes pass the limit of 2000000"]);
}

#[test]
fn aliases_cannot_make_a_tree_huge_or_deep() {
    let chain = |levels, copies| {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); copies].join(","));
        format!("a0: &a0 x\n{}", (1..levels).map(level).collect::<String>())
    };
    assert_refused(load_text("yaml", chain(30, 9)), InvalidData, &["aliases pass the limit"]);
    assert_refused(load_text("yaml", chain(200, 1)), InvalidData, &["limit of 100 levels"]);
}

#[test]
fn a_bad_path_is_named() {
    let folder = scratch();
    let path = |name| folder.path().join(name);
    assert_refused(load(path("absent.json")), Io, &["cannot read", "absent.json"]);
    assert_refused(save(&Node::Empty, path("absent/a.json")), Io, &["cannot write", "absent/a.json"]);
    assert_refused(load(path("a.vtk")), InvalidArgument, &["a.vtk", "conduit_bin"]);
    assert_refused(save(&Node::Empty, path("a")), InvalidArgument, &["extension"]);
    assert_refused(load_text("conduit_bin", "data"), Io, &["case.conduit_bin_json"]);
}
