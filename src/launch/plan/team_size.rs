//! How a GPU's threads are grouped into teams.

use super::coordinates::Coordinates;
use crate::body::scratch;
use crate::device::Device;
use crate::device::gpu::BLOCK_THREADS;
use crate::launch::request::Launch;
use dualview_compiler::analysis::{InnerLoop, NodeId};

/// With this many teams, those of one wave fill a card.
const MANY_TEAMS: usize = 1 << 12;
/// With fewer of a sparse row's entries for each thread, merging their results takes longer than finding them.
const ENTRIES_PER_THREAD: usize = 8;

/// Numbers of threads, each a power of two.
#[derive(Clone, Copy, Default)]
pub(in crate::launch) struct TeamSize {
    /// Whole waves, which hold one team or several.
    pub(in crate::launch) block: usize,
    pub(in crate::launch) team: usize,
    /// Those that run one iteration of an inner loop that holds others.
    pub(in crate::launch) subteam: usize,
    /// Whether an inner loop's length is data, as that of a sparse matrix's row is.
    pub(in crate::launch) has_sparse_rows: bool,
}

/// Enough for the longest inner loops, as far as their lengths are known.
pub(super) fn choose(launch: &Launch<'_>, known: Option<&Coordinates<'_>>) -> TeamSize {
    // The emulated device prints kernels that any card can run.
    let [narrowest_wave, wave] =
        launch.backend.device().and_then(<dyn Device>::gpu).map_or([32, 64], |gpu| [gpu.wave_threads(); 2]);
    let has_many = !launch.range.len().is_ok_and(|teams| teams < MANY_TEAMS);
    let longest = |is_wanted: fn(&InnerLoop) -> bool, guess: usize| {
        let lengths = known.iter().flat_map(|coordinates| {
            let extent = |&counter| match (coordinates.most_steps(counter), mean_steps(coordinates, counter)) {
                (Some(steps), _) => steps as usize,
                (None, Some(mean)) if has_many => mean.div_ceil(ENTRIES_PER_THREAD).clamp(1, guess),
                (None, _) => guess,
            };
            let inner_loops = coordinates.analysis.inner_loops.iter().filter(|inner| is_wanted(inner));
            inner_loops.map(move |inner| inner.counters.iter().map(extent).fold(1, usize::saturating_mul))
        });
        lengths.max().unwrap_or(0).min(BLOCK_THREADS)
    };
    let subteam = longest(|inner| inner.is_nested, narrowest_wave).min(narrowest_wave).next_power_of_two();
    let guess = if has_many { wave } else { BLOCK_THREADS };
    let needed = longest(|inner| !inner.is_nested, guess).max(subteam * longest(|inner| inner.has_nested, guess));
    let most_teams = 1 << scratch::teams_that_fit(launch.scratch).min(BLOCK_THREADS).ilog2();
    let team = launch.team_size.unwrap_or(needed).min(BLOCK_THREADS).max(wave / most_teams).next_power_of_two();
    let has_sparse_rows = known.is_some_and(|coordinates| {
        let mut counters = coordinates.analysis.inner_loops.iter().flat_map(|inner| &inner.counters);
        counters.any(|&counter| coordinates.most_steps(counter).is_none())
    });
    let block = match team {
        _ if team > narrowest_wave => team,
        // A block stays on the card until its longest row is done.
        _ if has_many && has_sparse_rows => (team * most_teams).min(BLOCK_THREADS / 2),
        _ if has_many => (team * most_teams).min(BLOCK_THREADS),
        _ => wave,
    };
    TeamSize { block, team, subteam: subteam.min(team), has_sparse_rows }
}

/// A guess for a loop whose bounds are data: that the teams share out a view which its counter indexes.
fn mean_steps(coordinates: &Coordinates<'_>, counter: NodeId) -> Option<usize> {
    let own = coordinates.values[counter].0.terms();
    let indexed = coordinates.analysis.accesses.iter().filter(
        |access| matches!(access.coordinates[..], [only] if !own.is_empty() && coordinates.values[only].0.terms() == own),
    );
    let cells = indexed.map(|access| coordinates.launch.views[access.view].slice.placement.len()).min()?;
    cells.checked_div(coordinates.launch.range.len().ok()?)
}
