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

#[kernel]
impl Soil {
    pub fn at(self, p: f64) -> Wetness {
        let h = -self.alpha * p;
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
