//! What a view remembers of the lines that wrote it and fetched it.

use super::call::{Line, current_line};
use super::listeners::is_on;
use super::session::SESSION;
use crate::range::Region;

/// The most writes and downloads that are told apart by their cells.
const MOST_BOXES: usize = 32;

/// Arrays of two have the host first, and then the device.
#[derive(Default)]
pub(crate) struct Trail {
    /// The last writes that `boxes` does not know of.
    writers: [Option<Line>; 2],
    /// Kept only while something listens.
    boxes: Option<Box<Boxes>>,
}

#[derive(Default)]
struct Boxes {
    writes: [Visits; 2],
    /// Those whose cells have not gone up again.
    downloads: Visits,
}

/// Lines and the boxes that they touched, oldest first.
#[derive(Default)]
struct Visits(Vec<(Line, Region)>);

impl Visits {
    /// Returns a line that had to be forgotten.
    fn add(&mut self, line: Line, cells: &[Region]) -> Option<Line> {
        for cells in cells.iter().filter(|cells| !cells.is_empty()) {
            self.0.retain(|(_, older)| !cells.contains(older));
            self.0.push((line, *cells));
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_BOXES)).next_back().map(|(line, _)| line)
    }

    fn last_at(&self, cells: &[Region]) -> Option<Line> {
        self.0.iter().rfind(|(_, touched)| cells.iter().any(|cells| cells.overlaps(touched))).map(|&(line, _)| line)
    }
}

impl Trail {
    /// Notes that the current line has written these cells of the mirror at `address`.
    #[inline]
    pub(crate) fn write(&mut self, view: &str, address: usize, cells: &[Region], on_device: bool) {
        if cells.is_empty() {
        } else if is_on() {
            self.write_boxes(view, address, cells, on_device);
        } else {
            self.writers[usize::from(on_device)] = Some(current_line());
            if let Some(boxes) = &mut self.boxes {
                boxes.writes[usize::from(on_device)].0.clear();
            }
        }
    }

    #[cold]
    fn write_boxes(&mut self, view: &str, address: usize, cells: &[Region], on_device: bool) {
        let side = usize::from(on_device);
        let forgotten = self.boxes.get_or_insert_default().writes[side].add(current_line(), cells);
        self.writers[side] = forgotten.or(self.writers[side]);
        SESSION.tools.iter().for_each(|tools| tools.modify(view, address, on_device));
    }

    /// The last line to write any of these cells on that side.
    pub(super) fn writer_of(&self, cells: &[Region], on_device: bool) -> Option<Line> {
        let side = usize::from(on_device);
        self.boxes.as_ref().and_then(|boxes| boxes.writes[side].last_at(cells)).or(self.writers[side])
    }

    /// Notes a transfer. If it takes cells up again, it returns the line that brought them down.
    pub(super) fn follow(&mut self, cells: &[Region], uploads: bool, line: Line) -> Option<Line> {
        let downloads = &mut self.boxes.get_or_insert_default().downloads;
        if !uploads {
            downloads.add(line, cells);
            return None;
        }
        let came_down_at = downloads.last_at(cells);
        downloads.0.retain(|(_, fetched)| !cells.iter().any(|cells| cells.overlaps(fetched)));
        came_down_at
    }
}
