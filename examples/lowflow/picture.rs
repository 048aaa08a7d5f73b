//! A PNG of a vertical slice of pressure.

use crate::files;
use anyhow::Result;
use std::path::Path;

const LONG_SIDE: f64 = 900.0;
const SHORTEST_SIDE: f64 = 240.0;

// From zero pressure outwards. The jump in colour at zero draws the water table.
const UNSATURATED: [[f64; 3]; 3] = [[199.0, 234.0, 229.0], [223.0, 194.0, 125.0], [140.0, 81.0, 10.0]];
const SATURATED: [[f64; 3]; 3] = [[107.0, 174.0, 214.0], [33.0, 113.0, 181.0], [8.0, 48.0, 107.0]];

/// Draws `pressure([x, z])` with z upwards, and returns the pressures of the darkest brown and the darkest blue.
pub fn draw(
    path: &Path,
    cells: [usize; 2],
    spacing: [f64; 2],
    pressure: impl Fn([usize; 2]) -> f64,
) -> Result<[f64; 2]> {
    let [nx, nz] = cells;
    let values = (0..nz).flat_map(|z| (0..nx).map(move |x| [x, z])).map(&pressure);
    let [low, high] = values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], p| [low.min(p), high.max(p)]);

    // True to scale, unless that would leave a sliver.
    let extent = [nx as f64 * spacing[0], nz as f64 * spacing[1]];
    let [width, height] = extent.map(|side| (side / extent[0].max(extent[1]) * LONG_SIDE).max(SHORTEST_SIDE) as usize);

    let mut pixels = Vec::with_capacity(3 * width * height);
    for row in (0..height).rev() {
        for column in 0..width {
            let p = pressure([column * nx / width, row * nz / height]);
            pixels.extend(if p < 0.0 { blend(&UNSATURATED, p / low) } else { blend(&SATURATED, p / high) });
        }
    }
    files::replace(path, |file| {
        let mut encoder = png::Encoder::new(file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    })?;
    Ok([low, high])
}

fn blend(colours: &[[f64; 3]; 3], fraction: f64) -> [u8; 3] {
    // `max` also turns the NaN of 0/0 into 0.
    let position = 2.0 * fraction.max(0.0);
    let from = usize::from(position > 1.0);
    let weight = position - from as f64;
    std::array::from_fn(|rgb| (colours[from][rgb] * (1.0 - weight) + colours[from + 1][rgb] * weight).round() as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dry_soil_is_brown_at_the_top_and_groundwater_blue_at_the_bottom() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("slice.png");
        assert_eq!(draw(&path, [8, 4], [1.0, 1.0], |[_, z]| 1.0 - z as f64)?, [-2.0, 1.0]);
        let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path)?)).read_info()?;
        assert_eq!(reader.info().size(), (900, 450));
        let mut pixels = vec![0; 3 * 900 * 450];
        reader.next_frame(&mut pixels)?;
        assert_eq!((pixels.first_chunk(), pixels.last_chunk()), (Some(&[140, 81, 10]), Some(&[8, 48, 107])));
        Ok(())
    }
}
