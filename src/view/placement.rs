//! Where a slice's cells lie in its view's storage.

use crate::error::{Error, Result};
use crate::range::{Layout, MAX_RANK, PerAxis, Region};
use smallvec::SmallVec;
use std::ops::Range;

/// A few boxes, without allocating.
pub(crate) type Regions = SmallVec<[Region; 8]>;

/// The shape, strides and offset of a slice within its view's storage. Axes past the rank have extent 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Placement {
    pub(crate) rank: usize,
    pub(crate) shape: PerAxis<usize>,
    /// In cells.
    pub(crate) strides: PerAxis<usize>,
    /// In cells, from the start of the storage.
    pub(crate) offset: usize,
    pub(crate) layout: Layout,
    /// `None` after a reshape, when a box of the slice need not be a box of the storage.
    in_storage: Option<BoxInStorage>,
}

#[derive(Clone, Debug, PartialEq)]
struct BoxInStorage {
    /// The storage's index of the slice's first cell.
    origin: PerAxis<usize>,
    /// The storage's axis for each of the slice's.
    axes: PerAxis<u8>,
}

/// How a storage's cells lie in each mirror, with the axes in memory order, slowest first.
#[derive(Clone, Copy)]
pub(super) struct StorageShape {
    pub(super) extents: PerAxis<usize>,
    /// In cells.
    pub(super) strides: PerAxis<usize>,
    /// Only another's memory can have any.
    has_gaps: bool,
}

impl StorageShape {
    /// The number of cells before the one at this offset.
    #[inline]
    fn position(&self, mut offset: usize) -> usize {
        if !self.has_gaps {
            return offset;
        }
        let axes = self.extents.iter().zip(&self.strides).filter(|&(&extent, _)| extent > 1);
        axes.fold(0, |position, (extent, stride)| {
            let index = offset / stride;
            offset %= stride;
            position * extent + index
        })
    }
}

impl Placement {
    /// The placement of a whole storage. Fails if the cells, or their bytes at `cell_bytes` each, would not fit in an
    /// `isize`.
    pub(super) fn dense(shape: &[usize], layout: Layout, cell_bytes: usize) -> Result<Self> {
        let rank = shape.len();
        let mut in_storage = BoxInStorage { origin: [0; MAX_RANK], axes: [0; MAX_RANK] };
        let mut dense =
            Self { rank, shape: [1; MAX_RANK], strides: [0; MAX_RANK], offset: 0, layout, in_storage: None };
        let mut stride = 1_usize;
        for axis in layout.axes(rank).rev() {
            (dense.shape[axis], dense.strides[axis]) = (shape[axis], stride);
            in_storage.axes[axis] = layout.axis(axis, rank) as u8;
            let next = stride.checked_mul(shape[axis].max(1));
            let next = next.filter(|&cells| cells <= isize::MAX as usize / cell_bytes.max(1));
            stride = next.ok_or_else(|| Error::invalid(format!("the shape {shape:?} is too large to address")))?;
        }
        Ok(Self { in_storage: Some(in_storage), ..dense })
    }

    /// The placement of a whole storage in another's memory. Each axis must step over all cells of the faster ones.
    pub(super) fn strided(shape: &[usize], strides: &[usize], cell_bytes: usize) -> Result<Self> {
        let with_layout = |layout: Layout| {
            let (mut placement, mut span) = (Self::dense(shape, layout, cell_bytes)?, 1_usize);
            for axis in layout.axes(shape.len()).rev().filter(|_| !shape.contains(&0)) {
                // The stride of a single cell means nothing, and other libraries leave anything there.
                let stride = if shape[axis] == 1 { span } else { strides[axis] };
                if stride < span {
                    let long = |axis: &usize| shape[*axis] > 1;
                    let steps = Vec::from_iter((0..shape.len()).filter(long).map(|axis| strides[axis]));
                    let cause = match steps.contains(&0) || steps.is_sorted() || steps.iter().rev().is_sorted() {
                        true => "overlap",
                        false => "are in neither row-major nor column-major order",
                    };
                    return Err(Error::invalid(format!("with the shape {shape:?}, the strides {strides:?} {cause}")));
                }
                let wider = stride.checked_mul(shape[axis] - 1).and_then(|last| last.checked_add(span));
                span = (wider.filter(|&cells| cells <= isize::MAX as usize / cell_bytes))
                    .ok_or_else(|| Error::invalid(format!("the strides {strides:?} are too large to address")))?;
                placement.strides[axis] = stride;
            }
            Ok(placement)
        };
        let [likely, other] = match strides.first() < strides.last() {
            true => [Layout::ColumnMajor, Layout::RowMajor],
            false => [Layout::RowMajor, Layout::ColumnMajor],
        };
        with_layout(likely).or_else(|_| with_layout(other))
    }

    /// That of the storage, if this is the whole of it.
    pub(super) fn storage_shape(&self) -> StorageShape {
        let in_memory_order = |values: &PerAxis<usize>| {
            std::array::from_fn(|depth| if depth < self.rank { values[self.layout.axis(depth, self.rank)] } else { 1 })
        };
        StorageShape {
            extents: in_memory_order(&self.shape),
            strides: in_memory_order(&self.strides),
            has_gaps: !self.is_contiguous(),
        }
    }

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// The number of cells from the first to the last, gaps included.
    #[inline]
    pub(crate) fn span(&self) -> usize {
        self.run_around(&Region::whole(self.shape)).len()
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        self.span() == self.len()
    }

    /// Whether neighbours along the axis that is fastest in `layout` are neighbours in memory.
    #[inline]
    pub(crate) fn has_unit_stride(&self, layout: Layout) -> bool {
        layout.axes(self.rank).next_back().is_none_or(|axis| self.strides[axis] == 1 || self.shape[axis] <= 1)
    }

    /// Appends where it lies. Its shape and strides are left to the caller.
    pub(super) fn write_key(&self, key: &mut Vec<u64>) {
        key.extend([self.offset as u64, self.in_storage.as_ref().map_or(u64::MAX, |it| u64::from_le_bytes(it.axes))]);
    }

    fn check_axis(&self, axis: usize) -> Result<()> {
        let missing = || Error::invalid(format!("the shape {:?} has no axis {axis}", self.shape()));
        (axis < self.rank).then_some(()).ok_or_else(missing)
    }

    pub(super) fn narrowed(mut self, axis: usize, range: Range<usize>) -> Result<Self> {
        self.check_axis(axis)?;
        if range.start > range.end || range.end > self.shape[axis] {
            return Err(Error::invalid(format!("{range:?} is not within axis {axis} of the shape {:?}", self.shape())));
        }
        self.shape[axis] = range.len();
        // An empty slice keeps its offset, so that the offset never leaves the storage.
        if self.len() > 0 {
            self.offset += range.start * self.strides[axis];
        }
        if let Some(in_storage) = &mut self.in_storage {
            in_storage.origin[usize::from(in_storage.axes[axis])] += range.start;
        }
        Ok(self)
    }

    pub(crate) fn without_axis(self, axis: usize, index: usize) -> Result<Self> {
        self.check_axis(axis)?;
        if index >= self.shape[axis] {
            return Err(Error::invalid(format!("{index} is not within axis {axis} of the shape {:?}", self.shape())));
        }
        let mut part = self.narrowed(axis, index..index + 1)?;
        part.shape[axis..].rotate_left(1);
        part.strides[axis..].rotate_left(1);
        part.in_storage.iter_mut().for_each(|in_storage| in_storage.axes[axis..].rotate_left(1));
        part.rank -= 1;
        Ok(part)
    }

    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let reshaped = Self { offset: self.offset, in_storage: None, ..Self::dense(shape, self.layout, 1)? };
        let reason = match (reshaped.len() == self.len(), self.is_contiguous()) {
            (true, true) => return Ok(reshaped),
            (false, _) => "the numbers of cells differ",
            (_, false) => "the cells are not contiguous",
        };
        Err(Error::invalid(format!("cannot reshape {:?} to {shape:?}: {reason}", self.shape())))
    }

    /// Whether the storage boxes that [`Self::locate`] gives for the whole slice hold no other cell.
    pub(super) fn is_located_exactly(&self) -> bool {
        self.in_storage.is_some() || self.is_contiguous()
    }

    /// Converts a box of this slice to storage boxes, and appends them to `found`. Returns whether they hold exactly
    /// those cells. After a reshape they cover the whole run of memory from the first cell to the last.
    #[inline]
    pub(super) fn locate(&self, cells: &Region, storage: &StorageShape, found: &mut Regions) -> bool {
        if cells.is_empty() {
            return true;
        }
        let Some(in_storage) = &self.in_storage else {
            let run = self.run_around(cells);
            let first = storage.position(run.start);
            Region::cover_run(&storage.extents, first..first + run.len(), |piece| found.push(piece));
            return run.len() == cells.len();
        };
        let mut region = Region { start: in_storage.origin, end: in_storage.origin.map(|start| start + 1) };
        for (axis, &target) in in_storage.axes[..self.rank].iter().enumerate() {
            let target = usize::from(target);
            region.start[target] = in_storage.origin[target] + cells.start[axis];
            region.end[target] = in_storage.origin[target] + cells.end[axis];
        }
        found.push(region);
        true
    }

    #[inline]
    fn run_around(&self, cells: &Region) -> Range<usize> {
        if cells.is_empty() {
            return 0..0;
        }
        let offset =
            |index: &PerAxis<usize>, back| (0..self.rank).map(|a| (index[a] - back) * self.strides[a]).sum::<usize>();
        self.offset + offset(&cells.start, 0)..self.offset + offset(&cells.end, 1) + 1
    }
}
