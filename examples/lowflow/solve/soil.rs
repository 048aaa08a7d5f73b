//! How saturation and relative permeability depend on pressure.

use dualview::prelude::*;

#[derive(Clone, Copy, Debug, Element)]
pub enum Model {
    VanGenuchten { n: f64 },
    Gardner,
}

#[derive(Clone, Copy, Debug, Element)]
pub struct Soil {
    pub model: Model,
    pub alpha: f64,
    pub residual_saturation: f64,
    pub full_saturation: f64,
}

/// Saturation and relative permeability at one pressure, and their derivatives by it.
#[derive(Clone, Copy, Element)]
pub struct Wetness {
    pub s: f64,
    pub ds: f64,
    pub kr: f64,
    pub dkr: f64,
}

/// With van Genuchten's n below 2, Mualem's permeability has an infinite slope at saturation. Within this suction, in units of
/// 1/alpha, the curves are straight lines instead. That moves a pressure by about as much: micrometres.
const NEAR_SATURATION: f64 = 1e-6;

#[kernel]
impl Soil {
    pub fn at(self, p: f64) -> Wetness {
        let h = -self.alpha * p;
        let is_near = self.steep_power() < 1.0 && 0.0 < h && h < NEAR_SATURATION;
        let curve = self.at_suction(if is_near { NEAR_SATURATION } else { h });
        if !is_near {
            return curve;
        }
        let (s, kr) = ((self.full_saturation - curve.s) / NEAR_SATURATION, (1.0 - curve.kr) / NEAR_SATURATION);
        Wetness { s: self.full_saturation - s * h, ds: s * self.alpha, kr: 1.0 - kr * h, dkr: kr * self.alpha }
    }

    /// Applies Newton's change to a pressure. Where the permeability is steep, it is made in a variable in which that is almost
    /// linear, and a cell that would pass saturation stops there for one iteration.
    pub fn moved(self, p: f64, change: f64) -> f64 {
        let (power, h) = (self.steep_power(), -self.alpha * p);
        if power >= 1.0 || change.abs() < 1e-3 * p.abs() {
            return p + change;
        }
        let knee = NEAR_SATURATION.powf(power);
        let (u, slope) = match h {
            _ if h <= 0.0 => (h, 1.0),
            _ if h < NEAR_SATURATION => (h * knee / NEAR_SATURATION, knee / NEAR_SATURATION),
            _ if h < 1.0 => (h.powf(power), power * h.powf(power) / h),
            _ => (1.0 + power * (h - 1.0), power),
        };
        let suction = match u - slope * self.alpha * change {
            next if next <= 0.0 => {
                if u > 0.0 {
                    0.0
                } else {
                    next
                }
            }
            next if next < knee => next * NEAR_SATURATION / knee,
            next if next < 1.0 => next.powf(1.0 / power),
            next => 1.0 + (next - 1.0) / power,
        };
        -suction / self.alpha
    }

    /// Near saturation the permeability falls as the suction to this power.
    fn steep_power(self) -> f64 {
        match self.model {
            Model::VanGenuchten { n } => n - 1.0,
            Model::Gardner => 1.0,
        }
    }

    fn at_suction(self, h: f64) -> Wetness {
        if h <= 0.0 {
            return Wetness { s: self.full_saturation, ds: 0.0, kr: 1.0, dkr: 0.0 };
        }
        let span = self.full_saturation - self.residual_saturation;
        match self.model {
            Model::Gardner => {
                let kr = (-h).exp();
                let dkr = self.alpha * kr;
                Wetness { s: self.residual_saturation + span * kr, ds: span * dkr, kr, dkr }
            }
            Model::VanGenuchten { n } => {
                // With A = 1 + hⁿ and m = 1 − 1/n, two powers give all the others.
                let h_n1 = h.powf(n - 1.0);
                let a = 1.0 + h * h_n1;
                let effective = a.powf(1.0 / n - 1.0);
                let (w, root) = (1.0 - h_n1 * effective, effective.sqrt());
                let rate = self.alpha * (n - 1.0) * h_n1 / a;
                Wetness {
                    s: self.residual_saturation + span * effective,
                    ds: span * effective * rate,
                    kr: w * w * root,
                    dkr: w * root * rate * (2.0 * effective / h + 0.5 * w),
                }
            }
        }
    }
}
