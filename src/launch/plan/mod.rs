//! Step 1 of a launch: what follows from its range, its views' geometry and its captures, on any back end.

mod coordinates;
mod footprint;
mod overwrite;
mod ownership;
mod proofs;
mod team_size;
mod view_use;

pub(crate) use coordinates::with_coordinates;
pub(super) use footprint::{AccessFootprint, Footprint, SplitAxis};
pub(super) use proofs::{margin, proven_iterations};
pub(crate) use view_use::ViewUse;

use super::request::{ClauseKind, DeclaredView, Launch};
use super::site::Floats;
use crate::body::scratch;
use crate::error::{Error, Result};
use crate::range::Region;
use dualview_compiler::analysis::{Analysis, Subject, SubjectView, ViewKind};
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::cell::OnceCell;
use std::rc::Rc;

/// A launch that has passed every check that can be made before it runs.
pub(super) struct Plan {
    pub(super) analysis: &'static Analysis,
    pub(super) iterations: usize,
    pub(super) footprint: Footprint,
    pub(super) team_size: team_size::TeamSize,
    traffic: OnceCell<usize>,
    hash_of_written_boxes: OnceCell<u64>,
}

/// Each body is analysed once, for all threads.
#[cold]
pub(super) fn analysis_of(launch: &Launch<'_>) -> &'static Analysis {
    static ANALYSES: RwLock<FxHashMap<TypeId, &Analysis>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
    if let Some(known) = ANALYSES.read().get(&launch.body_id) {
        return known;
    }
    let view = |view: &DeclaredView<'_>| SubjectView {
        kind: match view.kind {
            ClauseKind::Read => ViewKind::Read,
            ClauseKind::Write | ClauseKind::Disjoint => ViewKind::Write,
            ClauseKind::Atomic => ViewKind::Atomic,
        },
        contents: view.verified.map(|verified| verified.contents),
        is_subdomain: view.distribution.is_some(),
    };
    let analysis = Analysis::of(&Subject {
        body: Rc::new(launch.function()),
        views: launch.clause_views().iter().map(view).collect(),
        first_copied_field: launch.site.captures.len(),
        has_teams: launch.site.has_teams,
        is_scan: launch.scan.is_some(),
        has_exact_floats: launch.site.floats == Floats::Exact,
    });
    ANALYSES.write().entry(launch.body_id).or_insert_with(|| Box::leak(Box::new(analysis)))
}

impl Plan {
    /// A plan of nothing, which can be [remade](Self::remake) for any launch of this body without allocating.
    pub(super) fn with_room_for(analysis: &'static Analysis) -> Self {
        Self {
            analysis,
            iterations: 0,
            footprint: Footprint::with_room_for(analysis),
            team_size: Default::default(),
            traffic: OnceCell::new(),
            hash_of_written_boxes: OnceCell::new(),
        }
    }

    pub(super) fn remake(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.analysis.refusal.iter().try_for_each(|reason| Err(Error::invalid(reason)))?;
        check_scan_output(launch)?;
        self.iterations = launch.range.len()?;
        scratch::check_size(launch.scratch)?;
        (self.traffic, self.hash_of_written_boxes) = Default::default();
        self.footprint.clear();
        if self.iterations == 0 {
            self.team_size = team_size::choose(launch, None);
            return Ok(());
        }
        with_coordinates(self.analysis, launch, |coordinates| {
            self.footprint.evaluate(coordinates);
            self.team_size = team_size::choose(launch, Some(coordinates));
            ownership::check(coordinates, &self.footprint)
        })
    }

    pub(super) fn accesses_of(&self, view: usize) -> impl Iterator<Item = &AccessFootprint> {
        self.footprint.accesses.iter().filter(move |access| access.view == view)
    }

    /// What the launch does with each view. One that is read under two names comes once.
    pub(super) fn view_uses<'a>(&self, launch: &Launch<'a>) -> impl Iterator<Item = ViewUse<'a>> {
        let (views, clauses) = (launch.views, launch.clause_views().len());
        let is_first = move |&(number, view): &(usize, &DeclaredView<'_>)| {
            !views[..number].iter().any(|earlier| std::ptr::eq(earlier.slice, view.slice))
        };
        views.iter().enumerate().filter(is_first).map(move |(number, view)| {
            let hull = |wanted: fn(&AccessFootprint) -> bool| {
                let accesses = self.accesses_of(number).filter(|access| wanted(access) && !access.cells.is_empty());
                accesses.map(|access| access.cells).reduce(|a, b| a.hull(&b))
            };
            let target = (number == clauses).then(|| Region::whole(view.slice.placement.shape));
            let written = target.or_else(|| hull(|access| access.writes));
            ViewUse { slice: view.slice, read: hull(|access| !access.overwrites), written }
        })
    }

    /// Tells apart the launches of one loop that write different cells of the same views.
    pub(super) fn hash_of_written_cells(&self, launch: &Launch<'_>) -> u64 {
        let mix = |hash: u64, word: usize| xxhash_rust::xxh3::xxh3_64_with_seed(&word.to_le_bytes(), hash);
        let boxes = *self.hash_of_written_boxes.get_or_init(|| {
            let written = self.footprint.accesses.iter().filter(|access| access.writes);
            written.flat_map(|access| [access.cells.start, access.cells.end]).flatten().fold(0, mix)
        });
        launch.views.iter().filter(|view| view.is_writable()).map(|view| view.slice.placement.offset).fold(boxes, mix)
    }

    /// The bytes that the launch reads and writes, roughly.
    pub(super) fn traffic(&self, launch: &Launch<'_>) -> usize {
        *self.traffic.get_or_init(|| {
            // An index that could be anything declares far more than a short loop can touch.
            let most = self.iterations.saturating_mul(self.analysis.weight).saturating_mul(size_of::<f64>());
            self.view_uses(launch).map(|used| used.bytes().min(most)).fold(0, usize::saturating_add)
        })
    }
}

/// A scan writes its output without checking each index.
fn check_scan_output(launch: &Launch<'_>) -> Result<()> {
    let Some(output) = launch.scan.map(|_| launch.views[0].slice) else { return Ok(()) };
    let (start, len) = (launch.range.start[0], output.placement.len());
    let end = start + launch.range.shape[0] as i128;
    if start < end && (start < 0 || end > len as i128) {
        let label = output.id();
        return Err(Error::invalid(format!("the range {start}..{end} does not fit view {label:?} of shape [{len}]")));
    }
    Ok(())
}
