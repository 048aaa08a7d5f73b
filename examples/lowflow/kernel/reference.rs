//! The original's serial program on plain vectors. It shares no arithmetic with the loops that it checks.

use super::arrays::{Inputs, Outputs};
use dualview::Result;

/// The largest absolute difference from the serial program, for each output.
pub fn differences(inputs: &Inputs, outputs: &Outputs) -> Result<[f64; 4]> {
    let mut largest = [0.0; 4];
    for ((largest, output), expected) in largest.iter_mut().zip(outputs.fields()).zip(serial(inputs)?) {
        *largest = output.to_vec()?.into_iter().zip(expected).map(difference).fold(0.0, f64::max);
    }
    Ok(largest)
}

/// Two stacked layers of no thickness give NaN in the original too. A NaN on one side alone is a failure.
fn difference((a, b): (f64, f64)) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0.0,
        (false, false) => (a - b).abs(),
        _ => f64::INFINITY,
    }
}

/// `fp`, `vx`, `vy` and `vz` in row-major order.
fn serial(inputs: &Inputs) -> Result<[Vec<f64>; 4]> {
    let [nx, ny, nz] = inputs.dp.shape();
    let fields = inputs.fields().into_iter().map(|field| field.to_vec()).collect::<Result<Vec<_>>>()?;
    let [dp, et, odp, opp, osp, permx, permy, permz, pop, pp, rpp, sp, ss, zm] = std::array::from_fn(|n| &fields[n]);
    let (sx, sy) = (inputs.sx.to_vec()?, inputs.sy.to_vec()?);
    let [mut fp, mut vx, mut vy, mut vz] = [(); 4].map(|()| vec![0.0; dp.len()]);

    let columns = (1..nx - 1).flat_map(|x| (1..ny - 1).map(move |y| x * ny + y));
    let interior = columns.flat_map(|column| (1..nz - 1).map(move |z| (column, column * nz + z)));
    for (_, i) in interior.clone() {
        fp[i] = (sp[i] * dp[i] - osp[i] * odp[i]) * pop[i] * zm[i];
        fp[i] += ss[i] * zm[i] * (pp[i] * sp[i] * dp[i] - opp[i] * osp[i] * odp[i]);
        fp[i] -= zm[i] * sp[i] * et[i];
    }

    let ratio = |above: f64, below: f64| if below == 0.0 { 0.0 } else { above / below };
    let h = |a: f64, b: f64| ratio(2.0 * a * b, a + b);
    let hz = |a: f64, b: f64, c: f64, d: f64| ratio((c + d) * a * b, b * c + a * d);
    let up = |t: f64, a: usize, b: usize| if t >= 0.0 { rpp[a] * dp[a] } else { rpp[b] * dp[b] };
    for (column, i) in interior {
        let (x, y, z) = (i + ny * nz, i + nz, i + 1);
        let (gx, gy) = ((sx[column] + sx[column + ny]) / 2.0, (sy[column] + sy[column + 1]) / 2.0);
        let w = zm[i] + zm[z];
        let a = (pp[i] - pp[x]) * gx - gx;
        let b = (pp[i] - pp[y]) * gx - gx;
        let t = (pp[i] - pp[y]) * gy - gy;
        let c = (pp[i] / (w / 2.0) - zm[i] / w * dp[i]) - (pp[z] / (w / 2.0) + zm[z] / w * dp[z]);
        vx[i] = zm[i] * h(permx[i], permx[x]) * a * up(a, i, x);
        vy[i] = zm[i] * h(permy[i], permy[x]) * b * up(t, i, x);
        vz[i] = hz(permz[i], permz[z], zm[i], zm[z]) * c * up(c, i, z);
        fp[i] += vx[i] * vy[i] * vz[i];
        fp[x] += vx[i];
        fp[y] -= vy[i];
        fp[z] -= vz[i];
    }
    Ok([fp, vx, vy, vz])
}
