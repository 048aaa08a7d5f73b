//! What a launch works out from its range and the geometry of its views, kept for the next launch that is like it.
//!
//! Each thread keeps its own. A recipe that is used again is not written, so it also stays in the helpers' caches.

use super::Launch;
use super::arguments::Template;
use super::clauses::Declared;
use super::footprint::Footprint;
use super::gpu::Call;
use super::host::Cover;
use super::site::CaptureKind;
use super::spare::{lend, with_words};
use super::{scratch, tiles};
use crate::error::Result;
use crate::range::Bounds;
use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

/// Enough for the faces of a box, or the levels of a multigrid.
const RECIPES_PER_LOOP: usize = 8;

pub(super) struct Recipe {
    /// All that the rest depends on, apart from the loop itself. It is empty if there is no recipe yet.
    key: Vec<u64>,
    pub(super) iterations: usize,
    pub(super) footprint: Footprint,
    pub(super) cover: OnceCell<Cover>,
    pub(super) call: OnceCell<Call>,
    /// Filled when `call` is.
    pub(super) arguments: RefCell<Template>,
}

/// One loop's recipes. All their memory is taken at the first launch, so that no later one allocates.
struct Shelf {
    recipes: Box<[Recipe]>,
    oldest: usize,
}

thread_local! {
    static SHELVES: Cell<BTreeMap<TypeId, Shelf>> = const { Cell::new(BTreeMap::new()) };
}

/// Lends the recipe for this launch of the loop `body`. Making one checks all that can be checked beforehand.
pub(super) fn with_recipe<T>(
    launch: &Launch<'_>,
    body: TypeId,
    bounds: &Bounds,
    views: &[Declared<'_>],
    work: impl FnOnce(&Recipe) -> Result<T>,
) -> Result<T> {
    lend(&SHELVES, |shelves| {
        let found = with_words(|key| {
            write_key(launch, bounds, views, key);
            let shelf = shelves.entry(body).or_insert_with(|| Shelf::new(launch, key.len()));
            let known = shelf.recipes.iter().position(|recipe| recipe.key == *key);
            let number = known.map_or_else(|| shelf.add(launch, bounds, views, key), Ok)?;
            Ok(&shelf.recipes[number])
        });
        work(found.map_err(|error| launch.blame(error))?)
    })
}

fn write_key(launch: &Launch<'_>, bounds: &Bounds, views: &[Declared<'_>], key: &mut Vec<u64>) {
    for axis in 0..bounds.rank {
        key.extend([bounds.start[axis] as u64, bounds.shape[axis] as u64]);
        key.push(bounds.tiles.map_or(0, |tiles| tiles[axis] as u64));
    }
    key.extend([launch.exec.kind_id(), bounds.layout as u64, launch.team_size.is_some().into()]);
    key.push(launch.team_size.unwrap_or(0) as u64);
    for place in views.iter().map(|view| &view.window.place) {
        key.push(place.layout as u64);
        (0..place.rank).for_each(|axis| key.extend([place.shape[axis] as u64, place.strides[axis] as u64]));
    }
    key.extend(launch.scratch.iter().flat_map(|array| array.shape).map(|&extent| extent as u64));
    for (&(_, kind), value) in launch.site.captures.iter().zip(launch.captures) {
        if kind == CaptureKind::Unknown {
            key.extend(value.as_integer(None).map(|(value, _)| value as u64));
        }
    }
    launch.site.index_captures.iter().for_each(|&number| launch.captures[number].encode_into(key));
}

impl Shelf {
    #[cold]
    fn new(launch: &Launch<'_>, key_len: usize) -> Self {
        let blank = |_| Recipe {
            key: Vec::with_capacity(key_len),
            iterations: 0,
            footprint: Footprint::for_site(launch.site),
            cover: OnceCell::new(),
            call: OnceCell::new(),
            arguments: RefCell::new(if launch.exec.is_device() {
                Template::for_site(launch.site)
            } else {
                Template::default()
            }),
        };
        Self { recipes: (0..RECIPES_PER_LOOP).map(blank).collect(), oldest: 0 }
    }

    /// Replaces the oldest recipe, and returns its number.
    fn add(&mut self, launch: &Launch<'_>, bounds: &Bounds, views: &[Declared<'_>], key: &[u64]) -> Result<usize> {
        let (number, iterations) = (self.oldest, bounds.len()?);
        scratch::check_size(launch.scratch)?;
        if iterations > 0 {
            tiles::check(launch, bounds, views)?;
        }
        let recipe = &mut self.recipes[number];
        key.clone_into(&mut recipe.key);
        recipe.footprint.trace(launch, bounds, views);
        (recipe.iterations, recipe.cover, recipe.call) = (iterations, OnceCell::new(), OnceCell::new());
        self.oldest = (number + 1) % RECIPES_PER_LOOP;
        Ok(number)
    }
}
