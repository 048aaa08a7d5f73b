//! Files that others write.

use super::samples::tree;
use super::*;

#[test]
fn a_sequence_of_numbers_is_one_leaf_of_the_type_that_holds_them_all() -> Result<()> {
    let cases: [(_, Node); 7] = [
        ("[1, 2.5]", [1.0, 2.5].into()),
        (r#"["nan", 0, 1]"#, [f64::NAN, 0.0, 1.0].into()),
        (r#""-inf""#, f64::NEG_INFINITY.into()),
        ("[-1, 9007199254740993]", [-1, 9007199254740993_i64].into()),
        ("[1, 18446744073709551615]", [1, u64::MAX].into()),
        (r#""123""#, "123".into()),
        (r#"[1, 2.5, "3", 4]"#, Node::List(vec![1_i64.into(), 2.5.into(), "3".into(), 4_i64.into()])),
    ];
    for (text, expected) in cases {
        assert_same(&load_text("json", text)?, &expected);
        assert_same(&load_text("YML", text)?, &expected);
    }
    Ok(())
}

#[test]
fn yaml_may_be_written_by_hand() -> Result<()> {
    let text = "# a comment\ny: &row\n  - 1e3\n  - .inf\nn: *row\non: true\n1: ~\nword: infinity\nzip: !!str 010\n";
    let row = Node::from([1e3, f64::INFINITY]);
    let expected = [("y", row.clone()), ("n", row), ("on", "true".into()), ("1", Node::Empty)];
    let expected = expected.into_iter().chain([("word", "infinity".into()), ("zip", "010".into())]);
    assert_same(&load_text("yaml", text)?, &expected.collect());
    Ok(())
}

#[test]
fn data_may_be_big_endian_strided_and_unaligned() -> Result<()> {
    let record = |x: f64, id: i16| [&[0xff][..], &x.to_be_bytes(), &id.to_le_bytes()].concat();
    let schema = r#"{
        "x": {"dtype": "float64", "number_of_elements": 2, "offset": 1, "stride": 11, "endianness": "big"},
        "id": {"dtype": "short", "length": 2, "offset": 9, "stride": 11, "element_bytes": 2}
    }"#;
    let loaded = load_binary(schema, &[record(0.1, -2), record(-3.5, 300)].concat())?;
    assert_same(&loaded, &tree([("x", [0.1, -3.5].into()), ("id", [-2_i16, 300].into())]));
    Ok(())
}

#[test]
fn leaves_without_offsets_follow_each_other() -> Result<()> {
    let schema =
        r#"{"a": "uint8", "b": ["double", "empty"], "c": {"dtype": "char8_str", "length": 4}, "d": "unsigned int"}"#;
    let data = [&[7][..], &2.5_f64.to_le_bytes(), b"hi\0\0", &9_u32.to_le_bytes()].concat();
    let list = Node::List(vec![2.5.into(), Node::Empty]);
    let expected = tree([("a", 7_u8.into()), ("b", list), ("c", "hi".into()), ("d", 9_u32.into())]);
    assert_same(&load_binary(schema, &data)?, &expected);
    Ok(())
}

#[test]
fn inline_values_take_the_stated_type_and_ignore_offsets() -> Result<()> {
    let text = r#"{
        "a": {"value": [1, 2.5], "dtype": "float", "offset": 999},
        "b": {"dtype": "float64", "value": "nan"},
        "c": {"dtype": "char8_str", "value": "nan"},
        "d": {"dtype": {"dtype": "int8", "value": 3.0}}
    }"#;
    let expected =
        [("a", [1.0_f32, 2.5].into()), ("b", f64::NAN.into()), ("c", "nan".into()), ("d/dtype", 3_i8.into())];
    assert_same(&load_text("conduit_json", text)?, &tree(expected));
    Ok(())
}

#[test]
fn json_may_have_comments_and_bare_numbers_that_are_not_finite() -> Result<()> {
    let expected = Node::from_iter([("a", [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0])]);
    assert_same(&load_text("json", "// one\n{\"a\": /* two */ [NaN, Infinity, -Infinity, 1]} // three")?, &expected);
    for text in ["{} n", "{} {a:", "{} /*"] {
        assert_refused(load_text("json", text), ErrorKind::InvalidData, &["bad JSON"]);
    }
    Ok(())
}
