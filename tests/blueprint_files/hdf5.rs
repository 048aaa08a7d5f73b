//! HDF5, and what is said of it without the feature. `tests/blueprint/oracle.rs` holds it against real Conduit.

use super::*;

#[cfg(not(feature = "hdf5"))]
#[test]
fn the_error_names_the_feature() {
    assert_refused(load_text("root", b"\x89HDF\r\n\x1a\n"), ErrorKind::InvalidData, &["feature `hdf5`"]);
    assert_refused(save(&Node::List(Vec::new()), scratch().path().join("a.h5")), ErrorKind::Io, &["feature `hdf5`"]);
}

#[test]
fn a_silo_file_is_refused_as_silo() {
    assert_refused(load_text("silo", "!<<PDB:II>>!"), ErrorKind::InvalidData, &["case.silo", "Silo file"]);
    assert_refused(load_text("root", "!<<PDB:II>>!"), ErrorKind::InvalidData, &["case.root", "Silo file"]);
}

#[cfg(feature = "hdf5")]
mod with_the_feature {
    use super::*;

    fn tree() -> Node<'static> {
        let list = Node::List(
            (0..12).map(Node::from).chain([Node::Empty, "é".into(), "".into(), Node::List(Vec::new())]).collect(),
        );
        Node::from_iter([
            (
                "z",
                Node::from_iter([
                    ("b", Node::from([-0.0_f32, f32::NAN])),
                    ("a", [u64::MAX].into()),
                    ("dtype", Vec::<i8>::new().into()),
                ]),
            ),
            ("list", list),
            ("nothing", Object::default().into()),
            ("compressed", Vec::from_iter((0..600_001).map(|n| n / 1000)).into()),
        ])
    }

    #[test]
    fn a_tree_comes_back_whole_or_in_part() -> Result<()> {
        let folder = scratch();
        let path = folder.path().join("tree.hdf5");
        save(&tree(), &path)?;
        assert!(fs::metadata(&path).unwrap().len() < 100_000);
        for part in ["", "z", "/z/a/", "list/10", "list"] {
            assert_same(&load_subtree(&path, part)?, tree().get(part).unwrap());
        }
        for part in ["y", "z/a/b", "list/16"] {
            assert_refused(load_subtree(&path, part), ErrorKind::InvalidArgument, &["nothing at", part]);
        }
        assert_refused(save(&Node::from_iter([("m/s", 1)]), &path), ErrorKind::InvalidData, &["\"m/s\""]);
        assert_eq!((listing(folder.path()), load(&path)?.diff(&tree())?), (vec!["tree.hdf5".into()], None));
        Ok(())
    }

    #[test]
    fn one_domain_of_a_root_set_is_read_without_the_others() -> Result<()> {
        let domain = |number: i32| {
            let mut domain = load_text(
                "yaml",
                "{coordsets: {c: {type: uniform, dims: {i: 3}}}, topologies: {t: {type: uniform, coordset: c}}}",
            )?;
            domain.set("state/domain_id", number).map(|()| (format!("domain_{number:06}"), domain))
        };
        let (folder, mesh) = (scratch(), (0..3).map(domain).collect::<Result<Node>>()?);
        for layout in [RootLayout::RootOnly, RootLayout::Files(2), RootLayout::FilePerDomain] {
            let root = save_root(
                &mesh,
                folder.path().join("run"),
                RootOptions::default().with_protocol(Protocol::Hdf5).with_layout(layout),
            )?;
            assert_same(&load(&root)?, &mesh);
            _ = fs::remove_file(folder.path().join("run/domain_000000.hdf5"));
            assert_same(&load_subtree(&root, "domain_000002")?, &domain(2)?.1);
        }
        Ok(())
    }

    #[test]
    fn links_out_of_the_file_and_data_beyond_its_size_are_refused() -> rust_hdf5::Result<()> {
        type Change = fn(&rust_hdf5::H5File) -> rust_hdf5::Result<()>;
        let cases: [(Change, &str); 4] = [
            (
                |file| file.new_dataset::<f64>().shape([1 << 40]).chunk(&[1024]).deflate(5).create("x").map(drop),
                "x: the datasets pass the limit",
            ),
            (|file| file.create_external_link("x", "other.hdf5", "/x"), "not followed"),
            (|file| file.create_group("x")?.link("again", "/x"), "nesting passes the limit"),
            (|file| file.create_group(".silo").map(drop), "Silo file"),
        ];
        for (change, cause) in cases {
            let folder = scratch();
            let (path, file) = (folder.path().join("a.h5"), rust_hdf5::H5File::create(folder.path().join("a.h5"))?);
            change(&file).and_then(|()| file.close())?;
            assert_refused(load(path), ErrorKind::InvalidData, &["a.h5", cause]);
        }
        Ok(())
    }

    #[test]
    fn a_damaged_file_is_an_error() -> Result<()> {
        let (folder, mut tree) = (scratch(), tree());
        tree.remove("compressed");
        save(&tree, folder.path().join("a.h5"))?;
        let whole = fs::read(folder.path().join("a.h5")).unwrap();
        for at in (0..whole.len()).step_by(97) {
            let mut changed = whole.clone();
            changed[at] ^= 0x55;
            assert!(load_text("h5", changed).map_or(true, |loaded| loaded.diff(&tree) == Ok(None)), "byte {at}");
            assert!(load_text("h5", &whole[..at]).is_err(), "{at} bytes");
        }
        Ok(())
    }
}
