//! A kernel in which each thread runs every loop at its own index.
//!
//! Threads cannot wait for each other. So a loop that needs an earlier one's neighbouring cells has that loop run again at
//! each of them, into a *window*: a thread's own copy of a few cells of the view.

use super::Boundary;
use super::dependences::{Access, Loop, OUTSIDE_REDUCTION};
use crate::range::{PerAxis, Region};

/// From one index to another, by depth.
type Shift = PerAxis<i32>;

/// These limit the time to compile, and the registers.
const MOST_SHIFTS: usize = 27;
const MOST_WEIGHT: usize = 2048;
const LARGEST_WINDOW_CELL: usize = 64;
/// Fused kernels have 32-bit indices.
const MOST_ITERATIONS: usize = 1 << 30;
/// Up to here a kernel's time is that of its launch, however many threads idle.
const FEW_ITERATIONS: usize = 1 << 16;

pub(in crate::launch::fusion) struct Stages {
    /// For each loop, where it runs. The thread's own index comes first.
    pub(in crate::launch::fusion) shifts: Vec<Vec<Shift>>,
    pub(in crate::launch::fusion) windows: Vec<Window>,
    /// The threads' indices, and those at which every loop's range holds all its shifts.
    pub(in crate::launch::fusion) hull: Region,
    pub(in crate::launch::fusion) inside: Region,
    /// That of all that a thread runs at one index.
    pub(in crate::launch::fusion) weight: usize,
}

pub(in crate::launch::fusion) struct Window {
    pub(in crate::launch::fusion) view: usize,
    /// The loop that writes it, counted from the group's first.
    pub(in crate::launch::fusion) producer: usize,
    /// Whether anything after the group reads its cells.
    pub(in crate::launch::fusion) is_stored: bool,
    /// Whether the group reads cells that the producer does not write.
    pub(in crate::launch::fusion) is_fetched: bool,
}

pub(super) fn accesses(loops: &[Loop]) -> impl Iterator<Item = (usize, &Access)> + Clone {
    loops.iter().enumerate().flat_map(|(number, it)| it.accesses.iter().map(move |access| (number, access)))
}

impl Stages {
    /// All but the last of the loops can be fused. `is_dead` says whether nothing after them reads what an access stores.
    pub(super) fn new(loops: &[Loop], is_dead: &dyn Fn(&Access) -> bool) -> Result<Self, Boundary> {
        const APART: Boundary = Boundary::Because("the ranges lie apart, or are too large");
        let [.., previous, last] = loops else { unreachable!("there are several") };
        last.check_after(previous)?;
        let mut views = Vec::new();
        accesses(loops).for_each(|(_, access)| views.extend(Some(access.view).filter(|view| !views.contains(view))));
        if previous.has_own_mapping || last.has_own_mapping {
            return Err(Boundary::Because("a loop maps threads to its range in its own way"));
        }
        let len = loops.iter().fold(last.range, |all, it| all.hull(&it.range)).checked_len();
        if len.is_none_or(|len| len > MOST_ITERATIONS) {
            return Err(APART);
        }
        let windows = Vec::from_iter(views.iter().filter_map(|&view| Window::of(loops, view, is_dead)));
        // A loop that leaves nothing behind runs only where others need it.
        let is_lost = |access: &Access| windows.iter().any(|window| window.view == access.view && !window.is_stored);
        let has_effects =
            |it: &&Loop| it.can_fault || it.accesses.iter().any(|access| access.writes && !is_lost(access));
        let hull = loops.iter().filter(has_effects).fold(last.range, |hull, it| hull.hull(&it.range));
        if last.reduces && hull != last.range {
            return Err(OUTSIDE_REDUCTION);
        }
        let mut stages =
            Self { shifts: vec![Vec::from([[0; _]]); loops.len()], windows, hull, inside: hull, weight: 0 };
        for number in (0..loops.len()).rev() {
            stages.add_shifts(number, &loops[number]).ok_or(Boundary::TOO_LARGE)?;
        }
        stages.check_races(loops)?;
        if stages.weight > MOST_WEIGHT {
            return Err(Boundary::TOO_LARGE);
        }
        (hull.len() <= FEW_ITERATIONS || hull.len() / 2 <= stages.inside.len()).then_some(stages).ok_or(APART)
    }

    pub(in crate::launch::fusion) fn window_of(&self, view: usize) -> Option<&Window> {
        self.windows.iter().find(|window| window.view == view)
    }

    /// Takes a loop whose own shifts are complete, and has its producers run wherever it reads their windows. It fails if
    /// that is too often.
    fn add_shifts(&mut self, number: usize, consumer: &Loop) -> Option<()> {
        let own = self.shifts[number].clone();
        self.weight = self.weight.saturating_add(consumer.weight.saturating_mul(own.len()));
        for shift in &own {
            let moved = |corner: PerAxis<usize>| {
                std::array::from_fn(|depth| corner[depth].wrapping_add_signed(-shift[depth] as isize))
            };
            self.inside = self
                .inside
                .intersection(&Region { start: moved(consumer.range.start), end: moved(consumer.range.end) });
        }
        for access in &consumer.accesses {
            let Some(&Window { producer, .. }) = self.window_of(access.view) else { continue };
            let mut needed = own.clone();
            for (depth, offsets) in access.offsets.iter().flatten().enumerate() {
                for shift in std::mem::take(&mut needed) {
                    for offset in offsets.low..=offsets.high {
                        needed
                            .push(std::array::from_fn(|other| shift[other] + if other == depth { offset } else { 0 }));
                        (needed.len() <= MOST_SHIFTS).then_some(())?;
                    }
                }
            }
            let shifts = &mut self.shifts[producer];
            needed.iter().for_each(|shift| shifts.extend(Some(shift).filter(|shift| !shifts.contains(shift))));
            (shifts.len() <= MOST_SHIFTS).then_some(())?;
        }
        Some(())
    }

    /// A cell in memory that is written may be used by one thread alone.
    fn check_races(&self, loops: &[Loop]) -> Result<(), Boundary> {
        let (is_in_memory, is_repeated) =
            (|access: &Access| self.window_of(access.view).is_none(), |number: usize| self.shifts[number].len() > 1);
        for (number, later) in loops.iter().enumerate() {
            if let Some(store) = later.accesses.iter().find(|it| is_repeated(number) && it.writes && is_in_memory(it)) {
                return Err(Boundary::Race(store.view));
            }
            for (other, earlier) in loops[..number].iter().enumerate() {
                let is_own =
                    |a: &Access, b| a.is_pointwise_with(b, later.rank) && !is_repeated(number) && !is_repeated(other);
                if let Some((access, _)) = later.dependences_on(earlier).find(|(a, b)| is_in_memory(a) && !is_own(a, b))
                {
                    return Err(Boundary::Race(access.view));
                }
            }
        }
        Ok(())
    }
}

impl Window {
    /// A view can have one if the first loop to use it assigns each iteration's own cell, and the others read cells near theirs.
    fn of(loops: &[Loop], view: usize, is_dead: &dyn Fn(&Access) -> bool) -> Option<Self> {
        const FURTHEST: i32 = 4;
        let (producer, store) = accesses(loops).find(|(_, access)| access.view == view)?;
        let uses = accesses(loops).filter(|(_, access)| access.storage == store.storage);
        let fits = |(number, access): (usize, &Access)| {
            let reach = if number == producer { 0 } else { FURTHEST };
            let is_near = access.offsets.iter().flatten().all(|offsets| -reach <= offsets.low && offsets.high <= reach);
            let has_its_role = if number == producer { access.overwrites } else { !access.writes };
            access.view == view && access.is_aligned && is_near && has_its_role
        };
        // The kernel stores a window without checking the index.
        let is_in_bounds = store.cells.len() == loops[producer].range.len();
        (is_in_bounds && store.cell_bytes <= LARGEST_WINDOW_CELL && uses.clone().all(fits)).then(|| Self {
            view,
            producer,
            is_stored: !is_dead(store),
            is_fetched: !{ uses }.all(|(_, access)| store.cells.contains(&access.cells)),
        })
    }
}
