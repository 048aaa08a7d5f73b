//! The loops that LowFlow took from ParFlow's residual.

use super::args::Form;
use super::arrays::{Inputs, Outputs};
use dualview::Result;
use dualview::prelude::*;

pub struct Loop {
    pub name: &'static str,
    /// The least traffic for a cell: each array that is read or written counts once.
    pub bytes: usize,
    pub run: fn(&Exec, &Inputs, &mut Outputs) -> Result<()>,
}

const ACCUMULATION: Loop = Loop { name: "accumulation", bytes: 56, run: accumulation };
const STORAGE: Loop = Loop { name: "storage", bytes: 80, run: storage };
const SOURCE: Loop = Loop { name: "source", bytes: 40, run: source };
const ATOMIC_FLUX: Loop = Loop { name: "atomic flux", bytes: 96, run: atomic_flux };
const FLUX: Loop = Loop { name: "flux", bytes: 80, run: flux };
const GATHER: Loop = Loop { name: "gather", bytes: 40, run: gather };

/// The least traffic of a whole pass. The gather form gets no credit for reading its fluxes back.
pub const PASS_BYTES: usize = ACCUMULATION.bytes + STORAGE.bytes + SOURCE.bytes + ATOMIC_FLUX.bytes;

pub fn of(form: Form) -> &'static [Loop] {
    match form {
        Form::Gather => &[ACCUMULATION, STORAGE, SOURCE, FLUX, GATHER],
        Form::Atomic => &[ACCUMULATION, STORAGE, SOURCE, ATOMIC_FLUX],
    }
}

fn accumulation(exec: &Exec, inputs: &Inputs, Outputs { fp, .. }: &mut Outputs) -> Result<()> {
    let Inputs { sp, dp, osp, odp, pop, zm, .. } = inputs;
    parallel_for!(exec, fp.interior(1), name("accumulation"), read(sp, dp, osp, odp, pop, zm), write(fp), |c| {
        fp[c] = (sp[c] * dp[c] - osp[c] * odp[c]) * pop[c] * zm[c];
    })
}

fn storage(exec: &Exec, inputs: &Inputs, Outputs { fp, .. }: &mut Outputs) -> Result<()> {
    let Inputs { ss, zm, pp, sp, dp, opp, osp, odp, .. } = inputs;
    parallel_for!(exec, fp.interior(1), name("storage"), read(ss, zm, pp, sp, dp, opp, osp, odp), write(fp), |c| {
        fp[c] += ss[c] * zm[c] * (pp[c] * sp[c] * dp[c] - opp[c] * osp[c] * odp[c]);
    })
}

fn source(exec: &Exec, Inputs { zm, sp, et, .. }: &Inputs, Outputs { fp, .. }: &mut Outputs) -> Result<()> {
    parallel_for!(exec, fp.interior(1), name("source"), read(zm, sp, et), write(fp), |c| {
        fp[c] -= zm[c] * sp[c] * et[c];
    })
}

fn atomic_flux(exec: &Exec, inputs: &Inputs, Outputs { fp, vx, vy, vz }: &mut Outputs) -> Result<()> {
    let Inputs { pp, dp, rpp, zm, permx, permy, permz, sx, sy, .. } = inputs;
    parallel_for!(
        exec,
        fp.interior(1),
        name("atomic flux"),
        read(pp, dp, rpp, zm, permx, permy, permz, sx, sy),
        write(vx, vy, vz),
        atomic(fp),
        |[x, y, z]| {
            let (qx, qy, qz) = fluxes(Stencil {
                pp: [pp[[x, y, z]], pp[[x + 1, y, z]], pp[[x, y + 1, z]], pp[[x, y, z + 1]]],
                dp: [dp[[x, y, z]], dp[[x + 1, y, z]], dp[[x, y, z + 1]]],
                rpp: [rpp[[x, y, z]], rpp[[x + 1, y, z]], rpp[[x, y, z + 1]]],
                zm: [zm[[x, y, z]], zm[[x, y, z + 1]]],
                permx: [permx[[x, y, z]], permx[[x + 1, y, z]]],
                permy: [permy[[x, y, z]], permy[[x + 1, y, z]]],
                permz: [permz[[x, y, z]], permz[[x, y, z + 1]]],
                sx: [sx[[x, y]], sx[[x + 1, y]]],
                sy: [sy[[x, y]], sy[[x, y + 1]]],
            });
            vx[[x, y, z]] = qx;
            vy[[x, y, z]] = qy;
            vz[[x, y, z]] = qz;
            fp[[x, y, z]] += qx * qy * qz;
            fp[[x + 1, y, z]] += qx;
            fp[[x, y + 1, z]] -= qy;
            fp[[x, y, z + 1]] -= qz;
        }
    )
}

fn flux(exec: &Exec, inputs: &Inputs, Outputs { vx, vy, vz, .. }: &mut Outputs) -> Result<()> {
    let Inputs { pp, dp, rpp, zm, permx, permy, permz, sx, sy, .. } = inputs;
    parallel_for!(
        exec,
        vx.interior(1),
        name("flux"),
        read(pp, dp, rpp, zm, permx, permy, permz, sx, sy),
        write(vx, vy, vz),
        |[x, y, z]| {
            let (qx, qy, qz) = fluxes(Stencil {
                pp: [pp[[x, y, z]], pp[[x + 1, y, z]], pp[[x, y + 1, z]], pp[[x, y, z + 1]]],
                dp: [dp[[x, y, z]], dp[[x + 1, y, z]], dp[[x, y, z + 1]]],
                rpp: [rpp[[x, y, z]], rpp[[x + 1, y, z]], rpp[[x, y, z + 1]]],
                zm: [zm[[x, y, z]], zm[[x, y, z + 1]]],
                permx: [permx[[x, y, z]], permx[[x + 1, y, z]]],
                permy: [permy[[x, y, z]], permy[[x + 1, y, z]]],
                permz: [permz[[x, y, z]], permz[[x, y, z + 1]]],
                sx: [sx[[x, y]], sx[[x + 1, y]]],
                sy: [sy[[x, y]], sy[[x, y + 1]]],
            });
            vx[[x, y, z]] = qx;
            vy[[x, y, z]] = qy;
            vz[[x, y, z]] = qz;
        }
    )
}

/// Covers the high faces too. The cell's own term is added here, which saves `flux` a pass over `fp`.
fn gather(exec: &Exec, _: &Inputs, Outputs { fp, vx, vy, vz }: &mut Outputs) -> Result<()> {
    let range = IndexRange::new(fp.shape().map(|n| 1..n)).with_layout(Layout::ColumnMajor);
    parallel_for!(exec, range, name("gather"), read(vx, vy, vz), write(fp), |[x, y, z]| {
        let own = vx[[x, y, z]] * vy[[x, y, z]] * vz[[x, y, z]];
        fp[[x, y, z]] += own + vx[[x - 1, y, z]] - vy[[x, y - 1, z]] - vz[[x, y, z - 1]];
    })
}

/// The inputs at a cell, each followed by those of its +1 neighbours that the fluxes use.
#[derive(Clone, Copy, Element)]
struct Stencil {
    pp: [f64; 4],
    dp: [f64; 3],
    rpp: [f64; 3],
    zm: [f64; 2],
    permx: [f64; 2],
    permy: [f64; 2],
    permz: [f64; 2],
    sx: [f64; 2],
    sy: [f64; 2],
}

/// Not physics: that `vy` uses the x neighbour and the x slope is the original's oddity, and its checksums need it.
#[kernel]
#[inline(always)]
fn fluxes(at: Stencil) -> (f64, f64, f64) {
    let [pp, pp_x, pp_y, pp_z] = at.pp;
    let [dp, dp_x, dp_z] = at.dp;
    let [rpp, rpp_x, rpp_z] = at.rpp;
    let [zm, zm_z] = at.zm;
    let (m, m_x, m_z) = (rpp * dp, rpp_x * dp_x, rpp_z * dp_z);
    let gx = 0.5 * (at.sx[0] + at.sx[1]);
    let gy = 0.5 * (at.sy[0] + at.sy[1]);

    let a = (pp - pp_x) * gx - gx;
    let b = (pp - pp_y) * gx - gx;
    let t = (pp - pp_y) * gy - gy;
    let c = (2.0 * (pp - pp_z) - zm * dp - zm_z * dp_z) / (zm + zm_z);
    (
        zm * harmonic_mean(at.permx, [1.0, 1.0]) * a * upwind(a, m, m_x),
        zm * harmonic_mean(at.permy, [1.0, 1.0]) * b * upwind(t, m, m_x),
        harmonic_mean(at.permz, at.zm) * c * upwind(c, m, m_z),
    )
}

#[kernel]
#[inline(always)]
fn harmonic_mean(values: [f64; 2], lengths: [f64; 2]) -> f64 {
    let ([a, b], [c, d]) = (values, lengths);
    let denominator = b * c + a * d;
    if denominator == 0.0 { 0.0 } else { (c + d) * a * b / denominator }
}

#[kernel]
#[inline(always)]
fn upwind(direction: f64, here: f64, next: f64) -> f64 {
    if direction >= 0.0 { here } else { next }
}
