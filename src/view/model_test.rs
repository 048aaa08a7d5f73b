//! Random programs on a device that can fail, against plain `Vec`s.
//!
//! The model knows each cell's value and where it is current. The device checks every copied cell against that, so a
//! cell that moves while it is current fails the test, as does one that is read while stale.

use crate::coherence::Side;
use crate::device::{Device, DevicePtr, Emulated, StridedBytes};
use crate::prelude::*;
use crate::{Error, ErrorKind, Result, SliceMut};
use parking_lot::Mutex;
use proptest::prelude::{Just, Strategy, any, prop, prop_oneof, proptest};
use std::ops::Range;

/// An emulated device that logs the cells that it copies, and fails one request when told to.
#[derive(Default)]
struct Flaky {
    inner: Emulated,
    /// The number of requests to let through before failing one.
    fail_after: Mutex<Option<usize>>,
    /// The destination, and the position in memory, of each `i64` copied.
    copied: Mutex<Vec<(usize, usize)>>,
}

const HOST: usize = 0;
const DEVICE: usize = 1;

impl Flaky {
    fn leaked() -> &'static Self {
        Box::leak(Box::default())
    }

    fn request(&self) -> Result<()> {
        let mut fail_after = self.fail_after.lock();
        let fails = *fail_after == Some(0);
        *fail_after = fail_after.and_then(|left| left.checked_sub(1));
        if fails { Err(Error::new(ErrorKind::Device, "injected")) } else { Ok(()) }
    }

    /// A failing transfer is carried out for half of its blocks, as a real one may be.
    fn transfer(&self, to: usize, blocks: &[StridedBytes], copy: impl Fn(&[StridedBytes]) -> Result<()>) -> Result<()> {
        self.request().or_else(|error| copy(&blocks[..blocks.len() / 2]).and(Err(error)))?;
        for block in blocks {
            block.for_each_run(0..block.bytes(), |at, len| {
                self.copied.lock().extend((at / 8..(at + len) / 8).map(|cell| (to, cell)))
            });
        }
        copy(blocks)
    }
}

impl std::fmt::Display for Flaky {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("flaky")
    }
}

impl Device for Flaky {
    fn allocate(&self, bytes: usize) -> Result<DevicePtr> {
        self.request().and_then(|()| self.inner.allocate(bytes))
    }

    unsafe fn free(&self, memory: DevicePtr, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.inner.free(memory, bytes) }
    }

    unsafe fn upload(&self, host: *const u8, device: DevicePtr, blocks: &[StridedBytes]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.transfer(DEVICE, blocks, |blocks| unsafe { self.inner.upload(host, device, blocks) })
    }

    unsafe fn download(&self, device: DevicePtr, host: *mut u8, blocks: &[StridedBytes]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.transfer(HOST, blocks, |blocks| unsafe { self.inner.download(device, host, blocks) })
    }

    unsafe fn copy(&self, from: (DevicePtr, &StridedBytes), to: (DevicePtr, &StridedBytes)) -> Result<()> {
        // SAFETY: the caller's promise.
        self.request().and_then(|()| unsafe { self.inner.copy(from, to) })
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn card_id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn stream(&self) -> *mut std::ffi::c_void {
        self.inner.stream()
    }

    fn stream_number(&self) -> usize {
        0
    }

    fn with_stream(&'static self, _number: usize) -> Result<&'static dyn Device> {
        Ok(self)
    }

    fn follow(&self, stream: usize) -> Result<()> {
        self.inner.follow(stream)
    }

    fn concurrency(&self) -> usize {
        self.inner.concurrency()
    }

    fn description(&self) -> String {
        self.to_string()
    }
}

#[derive(Clone, Debug)]
enum Action {
    HostWrite,
    HostRead,
    Overwrite(usize),
    Add(usize),
    WriteSome(usize),
    AtomicAdd(usize),
    Sum(usize),
    /// Sums each cell and its neighbour along axis 1.
    Stencil(usize),
    Prefetch,
    Resize([usize; 3]),
    Clone,
    Release,
}

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    /// Two corners of the box to act on, as fractions of 6.
    corners: [[usize; 3]; 2],
    through_slice: bool,
    fail_after: Option<usize>,
}

fn step() -> impl Strategy<Value = Step> {
    let side = || prop_oneof![1 => Just(HOST), 3 => Just(DEVICE)];
    let action = prop_oneof![
        4 => Just(Action::HostWrite),
        2 => Just(Action::HostRead),
        3 => side().prop_map(Action::Overwrite),
        3 => side().prop_map(Action::Add),
        2 => side().prop_map(Action::WriteSome),
        1 => side().prop_map(Action::AtomicAdd),
        2 => side().prop_map(Action::Sum),
        2 => side().prop_map(Action::Stencil),
        1 => Just(Action::Prefetch),
        1 => [0..7_usize, 1..7, 1..7].prop_map(Action::Resize),
        1 => Just(Action::Clone),
        1 => Just(Action::Release),
    ];
    let corner = || [0..=6_usize, 0..=6, 0..=6];
    (action, [corner(), corner()], any::<bool>(), prop::option::weighted(0.2, 0..3_usize))
        .prop_map(|(action, corners, through_slice, fail_after)| Step { action, corners, through_slice, fail_after })
}

#[derive(Clone, Copy)]
struct Cell {
    value: i64,
    current: [bool; 2],
}

const ZERO: Cell = Cell { value: 0, current: [true; 2] };

struct Model {
    shape: [usize; 3],
    layout: Layout,
    /// The unused cells after each row along the fastest axis.
    padding: usize,
    /// In memory order, with the padding.
    cells: Vec<Cell>,
}

fn indices([a, b, c]: [Range<usize>; 3]) -> Vec<[usize; 3]> {
    a.flat_map(|i| b.clone().map(move |j| (i, j))).flat_map(|(i, j)| c.clone().map(move |k| [i, j, k])).collect()
}

impl Model {
    fn new(shape: [usize; 3], layout: Layout, padding: usize) -> Self {
        let mut model = Self { shape, layout, padding, cells: Vec::new() };
        model.cells = vec![ZERO; (0..3).map(|axis| model.pitch(axis)).product()];
        model
    }

    fn pitch(&self, axis: usize) -> usize {
        self.shape[axis] + if axis == self.layout.axis(2, 3) { self.padding } else { 0 }
    }

    fn position(&self, index: [usize; 3]) -> usize {
        self.layout.axes(3).fold(0, |position, axis| position * self.pitch(axis) + index[axis])
    }

    fn all(&self) -> Vec<[usize; 3]> {
        indices(self.shape.map(|extent| 0..extent))
    }

    fn at(&mut self, index: [usize; 3]) -> &mut Cell {
        let position = self.position(index);
        &mut self.cells[position]
    }

    fn read(&mut self, side: usize, index: [usize; 3]) -> i64 {
        assert!(self.at(index).current[side], "{index:?} was read while stale");
        self.at(index).value
    }

    fn write(&mut self, side: usize, index: [usize; 3], value: i64) {
        *self.at(index) = Cell { value, current: [side == HOST, side == DEVICE] };
    }

    fn take_copies(&mut self, device: &Flaky) {
        for (to, position) in device.copied.lock().drain(..) {
            assert!(
                !std::mem::replace(&mut self.cells[position].current[to], true),
                "cell {position} was copied while current"
            );
        }
    }
}

enum Subject<'a> {
    Owned(DualView<i64, 3>),
    Borrowed(SliceMut<'a, i64, 3>),
}

impl Subject<'_> {
    fn cells(&mut self) -> &mut DualSlice<i64, 3> {
        match self {
            Self::Owned(view) => view,
            Self::Borrowed(view) => view,
        }
    }
}

/// Runs one step on the view, and returns the sum that it read, if any.
fn act(
    view: &mut Subject<'_>,
    execs: &[Exec; 2],
    step: &Step,
    cells: [Range<usize>; 3],
    x: i64,
) -> Result<Option<i64>> {
    match (&step.action, &mut *view) {
        (&Action::Resize(shape), Subject::Owned(view)) => return view.resize(shape).map(|()| None),
        (Action::Clone, Subject::Owned(view)) => return view.try_clone().map(|copy| *view = copy).map(|()| None),
        (Action::Release, Subject::Owned(view)) => return view.release_device().map(|()| None),
        _ => {}
    }
    let view = view.cells();
    let whole = view.shape().map(|extent| 0..extent);
    let sliced = step.through_slice || matches!(step.action, Action::HostWrite | Action::HostRead | Action::Prefetch);
    let [i0, ..] = if sliced { cells.clone().map(|axis| axis.start) } else { [0; 3] };
    let mut v = view.slice_mut(if sliced { cells.clone() } else { whole })?;
    let range = if sliced { v.range() } else { IndexRange::new(cells) };
    match step.action {
        Action::HostWrite => {
            let mut host = v.host_mut()?;
            indices(range.axes()).into_iter().for_each(|index| host[index] += x);
        }
        Action::HostRead => return Ok(Some(v.to_vec()?.iter().sum())),
        Action::Overwrite(side) => parallel_for!(&execs[side], range, write(v), |cell| v[cell] = x)?,
        Action::Add(side) => parallel_for!(&execs[side], range, write(v), |cell| v[cell] += x)?,
        Action::AtomicAdd(side) => parallel_for!(&execs[side], range, atomic(v), |cell| v[cell] += x)?,
        Action::WriteSome(side) => parallel_for!(&execs[side], range, write(v), |[i, j, k]| {
            if (i + i0) & 1 == 0 {
                v[[i, j, k]] = x;
            }
        })?,
        Action::Sum(side) => return parallel_reduce!(&execs[side], range, Sum, read(v), |cell| v[cell]).map(Some),
        Action::Stencil(side) => {
            let end = range.axes()[1].end;
            let sum = parallel_reduce!(&execs[side], range, Sum, read(v), |[i, j, k]| {
                v[[i, j, k]] + if j + 1 < end { 3 * v[[i, j + 1, k]] } else { 0 }
            });
            return sum.map(Some);
        }
        _ => v.sync_device(&execs[DEVICE])?,
    }
    Ok(None)
}

fn predict(model: &mut Model, action: &Action, cells: [Range<usize>; 3], x: i64) -> Option<i64> {
    let (end, cells) = (cells[1].end, indices(cells).into_iter());
    let mut update = |side, next: &dyn Fn([usize; 3], i64) -> i64| {
        for index in cells.clone() {
            let value = next(index, model.read(side, index));
            model.write(side, index, value);
        }
    };
    match *action {
        Action::HostWrite => update(HOST, &|_, old| old + x),
        Action::Add(side) | Action::AtomicAdd(side) => update(side, &|_, old| old + x),
        Action::WriteSome(side) => update(side, &|[i, ..], old| if i & 1 == 0 { x } else { old }),
        Action::Overwrite(side) => cells.for_each(|index| model.write(side, index, x)),
        Action::HostRead => return Some(cells.map(|index| model.read(HOST, index)).sum()),
        Action::Sum(side) => return Some(cells.map(|index| model.read(side, index)).sum()),
        Action::Stencil(side) => {
            let term = |[i, j, k]: [usize; 3]| {
                model.read(side, [i, j, k]) + if j + 1 < end { 3 * model.read(side, [i, j + 1, k]) } else { 0 }
            };
            return Some(cells.map(term).sum());
        }
        Action::Prefetch => cells.for_each(|index| _ = model.read(DEVICE, index)),
        Action::Resize(shape) => {
            let mut resized = Model::new(shape, model.layout, 0);
            for index in indices([0, 1, 2].map(|axis| 0..shape[axis].min(model.shape[axis]))) {
                *resized.at(index) = *model.at(index);
            }
            *model = resized;
        }
        Action::Clone => {}
        Action::Release => {
            assert!(model.cells.iter().all(|cell| cell.current[HOST]), "a cell was lost with the mirror");
            model.cells.iter_mut().for_each(|cell| cell.current[DEVICE] = false);
        }
    }
    None
}

fn play(view: &mut Subject<'_>, model: &mut Model, device: &'static Flaky, steps: &[Step]) {
    let execs = [Exec::serial(), Exec::on(device)];
    for (x, step) in (1..).zip(steps) {
        let needs_owner = matches!(step.action, Action::Resize(_) | Action::Clone | Action::Release);
        if needs_owner && matches!(view, Subject::Borrowed(_)) {
            continue;
        }
        let [a, b] = step.corners.map(|corner| [0, 1, 2].map(|axis| corner[axis] * model.shape[axis] / 6));
        let cells = [0, 1, 2].map(|axis| a[axis].min(b[axis])..a[axis].max(b[axis]));
        let (before, had_mirror) = (view.cells().transfers(), view.cells().erased().storage.lock().device().is_some());
        *device.fail_after.lock() = step.fail_after;
        let (outcome, view) = (act(view, &execs, step, cells.clone(), x), view.cells());
        let copies = device.copied.lock().len() as u64;
        model.take_copies(device);
        if !matches!(step.action, Action::Clone) {
            let moved = view.transfers() - before;
            assert_eq!(moved.bytes_uploaded + moved.bytes_downloaded, 8 * copies);
        }
        match outcome {
            Ok(_) if matches!(step.action, Action::Release) && !had_mirror => {}
            Ok(sum) => assert_eq!(sum, predict(model, &step.action, cells, x)),
            Err(error) => assert!(error.to_string().contains("injected"), "{error}"),
        }
        // A view that was never written is zeros on both sides again.
        if matches!(step.action, Action::Release) && !view.erased().storage.lock().has_mirror(Side::Host) {
            model.cells.fill(ZERO);
        }
    }
    *device.fail_after.lock() = None;
}

fn play_owned(layout: Layout, steps: &[Step]) -> Result<()> {
    let (device, mut model) = (Flaky::leaked(), Model::new([5, 6, 4], layout, 0));
    let mut view = Subject::Owned(DualView::zeros("v", (model.shape, layout))?);
    play(&mut view, &mut model, device, steps);
    let values = view.cells().to_vec()?;
    model.take_copies(device);
    assert_eq!(values, Vec::from_iter(model.all().into_iter().map(|index| model.read(HOST, index))));
    Ok(())
}

/// The padding stays current on both sides, so copying it fails the test. If the last copy back fails, so must the scope.
fn play_borrowed(layout: Layout, padding: usize, steps: &[Step], last_copy_fails: bool) {
    let (device, mut model) = (Flaky::leaked(), Model::new([5, 6, 4], layout, padding));
    model.all().into_iter().zip(1000..).for_each(|(index, value)| model.write(HOST, index, value));
    let mut array = Vec::from_iter(model.cells.iter().map(|cell| cell.value));
    let strides = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|step| model.position(step));
    let ended = crate::scope(|scope| {
        let view = scope.borrow_mut("v", (model.shape, strides), &mut array)?;
        play(&mut Subject::Borrowed(view), &mut model, device, steps);
        *device.fail_after.lock() = last_copy_fails.then_some(0);
        Ok(())
    });
    model.take_copies(device);
    assert_eq!(ended.is_ok(), model.cells.iter().all(|cell| cell.current[HOST]), "{ended:?}");
    assert!(ended.is_err() && last_copy_fails || array.iter().eq(model.cells.iter().map(|cell| &cell.value)));
}

fn layout() -> impl Strategy<Value = Layout> {
    prop_oneof![Just(Layout::RowMajor), Just(Layout::ColumnMajor)]
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn values_agree_with_a_vec_and_no_current_cell_is_copied(layout in layout(), steps in prop::collection::vec(step(), 1..40)) {
        play_owned(layout, &steps).unwrap();
    }

    #[test]
    fn a_borrowed_array_gets_its_values_back_or_the_scope_fails(
        layout in layout(),
        padding in 0..3_usize,
        steps in prop::collection::vec(step(), 1..20),
        last_copy_fails in prop::bool::weighted(0.2),
    ) {
        play_borrowed(layout, padding, &steps, last_copy_fails);
    }
}

#[test]
fn a_failed_copy_or_allocation_leaves_the_state_as_it_was() -> Result<()> {
    let device = Flaky::leaked();
    let (exec, mut v) = (Exec::on(device), DualView::from_vec("v", [3], vec![1_i64, 2, 3])?);
    for request in [0, 1] {
        *device.fail_after.lock() = Some(request);
        assert!(parallel_for!(&exec, 0..3, write(v), |i| v[i] *= 2).is_err());
        assert_eq!((v.to_vec()?, v.transfers()), (vec![1, 2, 3], Transfers::default()));
    }
    parallel_for!(&exec, 0..3, write(v), |i| v[i] *= 2)?;
    *device.fail_after.lock() = Some(0);
    assert!(v.host().is_err() && v.need_sync_host());
    assert_eq!(v.to_vec()?, [2, 4, 6]);
    Ok(())
}

#[test]
fn a_second_device_is_refused_until_the_first_is_released() -> Result<()> {
    let (first, second) = (Exec::on(Flaky::leaked()), Exec::on(Flaky::leaked()));
    let mut v = DualView::<i64, 1>::zeros("v", [3])?;
    parallel_for!(&first, 0..3_i64, write(v), |i| v[i] = i)?;
    let refused = v.sync_device(&second).unwrap_err();
    assert!(refused.kind() == ErrorKind::Conflict && refused.to_string().contains("release_device"), "{refused}");
    v.release_device()?;
    assert_eq!(parallel_reduce!(&second, 0..3, Sum, read(v), |i| v[i])?, 3);
    Ok(())
}

#[test]
fn a_mirror_is_allocated_only_when_it_is_used() -> Result<()> {
    let mirrors = |v: &DualView<i64, 1>| {
        let mirrors = v.erased().storage.lock();
        (mirrors.has_mirror(Side::Host), mirrors.device().is_some())
    };
    for (exec, expected) in [(Exec::serial(), (true, false)), (Exec::emulated(), (false, true))] {
        let mut v = DualView::zeros("v", [3])?;
        assert_eq!(mirrors(&v), (false, false));
        parallel_for!(&exec, 0..3_i64, write(v), |i| v[i] += i)?;
        assert_eq!((mirrors(&v), mirrors(&v.try_clone()?)), (expected, expected));
    }
    Ok(())
}
