//! ParFlow binary files: a big-endian header, then one block of values for each subgrid.

use crate::field::Ranks;
use crate::files;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

const HEADER_BYTES: u128 = 64;
const SUBGRID_HEADER_BYTES: u128 = 36;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub origin: [f64; 3],
    pub cells: [usize; 3],
    pub spacing: [f64; 3],
}

/// Every `[x, y, z]` of a shape, in the order of a file: x fastest.
pub fn cells_in_order([nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}

/// Reads a file's grid and its values, x fastest.
pub fn read(path: &Path) -> Result<(Grid, Vec<f64>)> {
    let open = || -> Result<_> {
        let file = File::open(path)?;
        decode(file.metadata()?.len().into(), &mut BufReader::new(file))
    };
    open().with_context(|| format!("cannot read {}", path.display()))
}

/// Writes one file with the other ranks, each of which gives a subgrid's start and size. An empty one is left out.
pub fn write_subgrid(
    ranks: &Ranks,
    path: &Path,
    grid: &Grid,
    [start, size]: [[usize; 3]; 2],
    value: impl Fn([usize; 3]) -> f64,
) -> Result<()> {
    let cells = size.iter().product::<usize>() as u64;
    let lengths = ranks.collect(if cells == 0 { 0 } else { SUBGRID_HEADER_BYTES as u64 + 8 * cells })?;
    files::replace_together(ranks, path, |file| {
        if ranks.rank() == 0 {
            put_header(file, grid, lengths.iter().filter(|&&length| length > 0).count())?;
        }
        file.seek(SeekFrom::Start(HEADER_BYTES as u64 + lengths[..ranks.rank()].iter().sum::<u64>()))?;
        if cells == 0 { Ok(()) } else { put_subgrid(file, start, size, value) }
    })
}

#[cfg(test)]
pub fn write(path: &Path, grid: &Grid, value: impl Fn([usize; 3]) -> f64) -> Result<()> {
    write_subgrid(&Ranks, path, grid, [[0; 3], grid.cells], value)
}

fn decode(length: u128, file: &mut impl Read) -> Result<(Grid, Vec<f64>)> {
    ensure!(length >= HEADER_BYTES, "truncated: {length} bytes are too few for a .pfb header");
    let grid = Grid { origin: floats(file)?, cells: sizes(file)?, spacing: floats(file)? };
    let [subgrids] = sizes(file)?;
    let [nx, ny, nz] = grid.cells;

    // The header is believed only as far as the file's length bears it out.
    let cells = nx as u128 * ny as u128 * nz as u128;
    let needed = HEADER_BYTES + SUBGRID_HEADER_BYTES * subgrids as u128 + 8 * cells;
    ensure!(
        length >= needed,
        "truncated or not a .pfb file: it has {length} bytes, but {nx} x {ny} x {nz} cells in {subgrids} subgrid(s) take {needed}"
    );

    let mut values = vec![0.0; usize::try_from(cells)?];
    let mut seen = vec![false; values.len()];
    for subgrid in 0..subgrids {
        let (start, size): ([usize; 3], [usize; 3]) = (sizes(file)?, sizes(file)?);
        let _refinement: [u8; 12] = bytes(file)?;
        ensure!((0..3).all(|a| start[a] + size[a] <= grid.cells[a]), "subgrid {subgrid} reaches outside the grid");
        if size.contains(&0) {
            continue;
        }
        for [x, y, z] in cells_in_order(size) {
            let at = start[0] + x + nx * (start[1] + y + ny * (start[2] + z));
            // The subgrids of a velocity both hold the face between them. Each rank computed it, so the last bits may differ.
            let (value, earlier) = (f64::from_be_bytes(bytes(file)?), values[at]);
            let differs = seen[at] && (value - earlier).abs() > 1e-9 * value.abs().max(earlier.abs());
            ensure!(
                !differs,
                "subgrid {subgrid} overlaps an earlier one, and has {value:?} where that has {earlier:?}"
            );
            (seen[at], values[at]) = (true, value);
        }
    }
    ensure!(!seen.contains(&false), "the subgrids do not cover the grid");
    ensure!(file.read(&mut [0])? == 0, "too long or not a .pfb file: bytes follow its {subgrids} subgrid(s)");
    Ok((grid, values))
}

fn bytes<const N: usize>(file: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).context("truncated within a subgrid")?;
    Ok(bytes)
}

fn floats(file: &mut impl Read) -> Result<[f64; 3]> {
    Ok([bytes(file)?, bytes(file)?, bytes(file)?].map(f64::from_be_bytes))
}

fn sizes<const N: usize>(file: &mut impl Read) -> Result<[usize; N]> {
    let mut sizes = [0; N];
    for size in &mut sizes {
        let value = i32::from_be_bytes(bytes(file)?);
        *size = usize::try_from(value).ok().with_context(|| format!("not a .pfb file: it holds the size {value}"))?;
    }
    Ok(sizes)
}

fn put_header(file: &mut impl Write, grid: &Grid, subgrids: usize) -> Result<()> {
    file.write_all(grid.origin.map(f64::to_be_bytes).as_flattened())?;
    put_sizes(file, &grid.cells)?;
    file.write_all(grid.spacing.map(f64::to_be_bytes).as_flattened())?;
    put_sizes(file, &[subgrids])
}

fn put_subgrid(
    file: &mut impl Write,
    start: [usize; 3],
    size: [usize; 3],
    value: impl Fn([usize; 3]) -> f64,
) -> Result<()> {
    put_sizes(file, [start, size, [0; 3]].as_flattened())?;
    Ok(cells_in_order(size).try_for_each(|cell| file.write_all(&value(cell).to_be_bytes()))?)
}

fn put_sizes(file: &mut impl Write, sizes: &[usize]) -> Result<()> {
    sizes.iter().try_for_each(|&size| Ok(file.write_all(&i32::try_from(size)?.to_be_bytes())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: Grid = Grid { origin: [-10.0, 10.0, 1.0], cells: [5, 3, 2], spacing: [0.5, 2.0, 0.1] };

    fn value([x, y, z]: [usize; 3]) -> f64 {
        (x + 10 * y + 100 * z) as f64 - 0.25
    }

    fn encode(grid: &Grid, subgrids: &[([usize; 3], [usize; 3])]) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        put_header(&mut file, grid, subgrids.len())?;
        for &(start, size) in subgrids {
            put_subgrid(&mut file, start, size, |[x, y, z]| value([start[0] + x, start[1] + y, start[2] + z]))?;
        }
        Ok(file)
    }

    fn refusal(file: &[u8]) -> String {
        decode(file.len() as u128, &mut &*file).unwrap_err().to_string()
    }

    #[test]
    fn a_written_file_has_parflows_layout_and_reads_back() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("a.pfb");
        write(&path, &GRID, value)?;
        let file = std::fs::read(&path)?;
        assert_eq!(file[24..36], [0, 0, 0, 5, 0, 0, 0, 3, 0, 0, 0, 2]);
        assert_eq!(file[108..116], value([1, 0, 0]).to_be_bytes());
        assert_eq!(read(&path)?, (GRID, cells_in_order(GRID.cells).map(value).collect()));
        Ok(())
    }

    #[test]
    fn unequal_subgrids_are_placed_by_their_own_starts() -> Result<()> {
        let file = encode(&GRID, &[([3, 0, 0], [2, 3, 2]), ([0, 1, 0], [3, 2, 2]), ([0, 0, 0], [3, 1, 2])])?;
        let (_, values) = decode(file.len() as u128, &mut &*file)?;
        assert_eq!(values, cells_in_order(GRID.cells).map(value).collect::<Vec<_>>());
        Ok(())
    }

    #[test]
    fn damaged_files_are_refused() -> Result<()> {
        let whole = encode(&GRID, &[([0; 3], GRID.cells)])?;
        for length in 0..whole.len() {
            assert!(refusal(&whole[..length]).contains("truncated"));
        }
        assert!(refusal(&[&whole[..], &[0]].concat()).contains("too long"));
        assert!(refusal(&[0xff; 200]).contains("not a .pfb"));
        assert!(refusal(&encode(&Grid { cells: [i32::MAX as usize; 3], ..GRID }, &[])?).contains("truncated"));
        assert!(refusal(&encode(&GRID, &[([1, 0, 0], GRID.cells)])?).contains("outside"));
        assert!(refusal(&encode(&GRID, &[([0; 3], [5, 3, 1]); 2])?).contains("do not cover"));
        Ok(())
    }

    #[test]
    fn subgrids_may_share_a_face_if_they_agree_on_it() -> Result<()> {
        let mut file = encode(&GRID, &[([0; 3], [3, 3, 2]), ([2, 0, 0], [3, 3, 2])])?;
        assert_eq!(decode(file.len() as u128, &mut &*file)?.1, Vec::from_iter(cells_in_order(GRID.cells).map(value)));
        assert!(refusal(&file[..file.len() - 1]).contains("truncated"));
        file[116] ^= 1;
        assert!(refusal(&file).contains("overlaps"));
        Ok(())
    }
}
