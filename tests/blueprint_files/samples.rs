//! The trees that the tests write.

use super::*;

pub fn tree<const N: usize>(entries: [(&str, Node<'static>); N]) -> Node<'static> {
    let mut tree = Node::default();
    for (path, value) in entries {
        tree.set(path, value).unwrap();
    }
    tree
}

/// SplitMix64, from a fixed seed.
pub fn random_bits(count: u64) -> impl Iterator<Item = u64> {
    (1..=count).map(|n| {
        let bits = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    })
}

/// Every type at its limits, and floats of every magnitude.
pub fn numbers() -> Node<'static> {
    tree([
        ("i8", [i8::MIN, i8::MAX].into()),
        ("i16", [i16::MIN, i16::MAX].into()),
        ("i32", [i32::MIN, i32::MAX].into()),
        ("i64", [i64::MIN, i64::MAX, (1 << 53) + 1].into()),
        ("u8", [0, u8::MAX].into()),
        ("u16", [0, u16::MAX].into()),
        ("u32", [0, u32::MAX].into()),
        ("u64", [0, u64::MAX, u64::MAX - 1].into()),
        // The shortest digits of 7.038531e-26 give another float32 when they are read through float64.
        ("f32", [0.1, -0.0, 1e-45, f32::MAX, 7.038531e-26].into()),
        ("f64", [1.0, -0.0, 5e-324, f64::MAX, 1e22, 1e15, 1e16, 0.1 + 0.2].into()),
        ("non_finite", [f64::NAN, 1.0, f64::INFINITY, f64::NEG_INFINITY].into()),
        ("scalars/nan", f32::NAN.into()),
        ("scalars/whole", 2.0.into()),
        ("scalars/integer", 7_i16.into()),
        ("random/f64", random_bits(2000).map(f64::from_bits).collect::<Vec<_>>().into()),
        ("random/f32", random_bits(2000).map(|bits| f32::from_bits(bits as u32)).collect::<Vec<_>>().into()),
    ])
}

/// Two triangles, with every part that a root indexes and one that it does not.
pub fn domain(id: i64) -> Node<'static> {
    let x = id as f64 / 3.0;
    tree([
        ("state/cycle", 12.into()),
        ("state/time", (0.1 + 0.2).into()),
        ("state/domain_id", id.into()),
        ("coordsets/coords/type", "explicit".into()),
        ("coordsets/coords/values/x", [x, x + 1.0 / 3.0, x, x + 1.0 / 3.0].into()),
        ("coordsets/coords/values/y", [0.0, 0.0, 1.0, 1.0].into()),
        ("topologies/topo/type", "unstructured".into()),
        ("topologies/topo/coordset", "coords".into()),
        ("topologies/topo/elements/shape", "tri".into()),
        ("topologies/topo/elements/connectivity", [0, 1, 2, 1, 3, 2].into()),
        ("matsets/rock/topology", "topo".into()),
        ("matsets/rock/volume_fractions/sand", [0.25, 1.0].into()),
        ("matsets/rock/volume_fractions/clay", [0.75, 0.0].into()),
        ("specsets/salts/matset", "rock".into()),
        ("specsets/salts/matset_values/sand/brine", [1.0, 1.0].into()),
        ("specsets/salts/matset_values/clay/brine", [1.0, 0.0].into()),
        ("fields/flow rate/association", "element".into()),
        ("fields/flow rate/topology", "topo".into()),
        ("fields/flow rate/values/u", [0.1_f32, -0.0].into()),
        ("fields/flow rate/values/v", [1e-45_f32, 3.0].into()),
        ("adjsets/seam/association", "vertex".into()),
        ("adjsets/seam/topology", "topo".into()),
        ("adjsets/seam/groups/next/neighbors", (id ^ 1).into()),
        ("adjsets/seam/groups/next/values", [1, 3].into()),
        ("notes", "not indexed".into()),
    ])
}

/// Named as a root set loads.
pub fn domains(count: i64) -> Node<'static> {
    (0..count).map(|id| (format!("domain_{id:06}"), domain(id))).collect()
}

/// The four layouts, each with a number of domains that shows it.
pub const LAYOUTS: [(RootLayout, i64); 4] =
    [(RootLayout::RootOnly, 1), (RootLayout::RootOnly, 3), (RootLayout::FilePerDomain, 3), (RootLayout::Files(3), 5)];

/// Each layout with each protocol that it takes.
pub fn root_sets() -> impl Iterator<Item = (RootLayout, i64, Protocol)> {
    let all = LAYOUTS.into_iter().flat_map(|(layout, count)| PROTOCOLS.map(|protocol| (layout, count, protocol)));
    all.filter(|&(layout, _, protocol)| layout != RootLayout::RootOnly || protocol == Protocol::Json)
}
