//! Patterns of use that could make `auto` move data to and fro. A test counts their bytes, and the table times them.

use dualview::Result;
use dualview::prelude::*;

type Cells = DualView<u64, 1>;

/// The faster fixed choice on a typical node, for large data.
#[derive(Clone, Copy, PartialEq)]
pub enum Better {
    Host,
    Device,
}

pub struct Pattern {
    pub name: &'static str,
    pub better: Better,
    /// For a timing: enough to pay for a transfer many times over, where one is due.
    pub rounds: usize,
    starts_on_device: bool,
    /// One round. It gives a value that depends on what it did.
    round: fn(&Exec, &mut Cells) -> Result<u64>,
}

pub struct Outcome {
    pub result: u64,
    pub moved: Transfers,
    pub ends_on_device: bool,
    pub time: std::time::Duration,
}

pub const PATTERNS: &[Pattern] = &[
    Pattern {
        name: "small host use, large loops",
        better: Better::Device,
        rounds: 1000,
        starts_on_device: false,
        round: |exec, x| {
            x.slice_mut([0..8])?.host_mut()?[3] += 1;
            sweep(exec, x, x.len())?;
            Ok(x.slice([0..8])?.host()?[3])
        },
    },
    Pattern {
        name: "tiny and large loops, resident",
        better: Better::Device,
        rounds: 1000,
        starts_on_device: true,
        round: |exec, x| (0..10).try_for_each(|_| sweep(exec, x, 8)).and_then(|()| sweep(exec, x, x.len())).map(|()| 0),
    },
    Pattern {
        name: "only tiny loops, resident",
        better: Better::Host,
        rounds: 1000,
        starts_on_device: true,
        round: |exec, x| (0..100).try_for_each(|_| sweep(exec, x, 8)).map(|()| 0),
    },
    Pattern {
        name: "cold data, used once",
        better: Better::Host,
        rounds: 10,
        starts_on_device: false,
        round: |exec, x| {
            // As if it had been read from a file.
            x.host_mut()?[0] += 1;
            parallel_reduce!(exec, x.range(), Sum, read(x), |at| x[at])
        },
    },
    Pattern {
        name: "cold data, used often",
        better: Better::Device,
        rounds: 1000,
        starts_on_device: false,
        round: |exec, x| sweep(exec, x, x.len()).map(|()| 0),
    },
    Pattern {
        name: "each result read on the host",
        better: Better::Host,
        rounds: 10,
        starts_on_device: false,
        round: |exec, x| sweep(exec, x, x.len()).and_then(|()| Ok(x.host()?[5])),
    },
];

fn sweep(exec: &Exec, x: &mut Cells, len: usize) -> Result<()> {
    parallel_for!(exec, 0..len, write(x), |i| x[i] = x[i].wrapping_mul(3) ^ i as u64)
}

impl Pattern {
    pub fn run(&self, exec: &Exec, device: &Exec, len: usize, rounds: usize) -> Result<Outcome> {
        let mut x = Cells::zeros("x", [len])?;
        sweep(&Exec::threads(), &mut x, len)?;
        if self.starts_on_device {
            sweep(device, &mut x, len)?;
        }
        device.fence()?;
        let (before, start) = (x.transfers(), std::time::Instant::now());
        let result =
            (0..rounds).try_fold(0_u64, |sum, _| (self.round)(exec, &mut x).map(|value| sum.wrapping_add(value)))?;
        exec.fence()?;
        let (time, moved) = (start.elapsed(), x.transfers() - before);
        // A cell that the loops write, and the host leaves alone.
        let probe = if self.better == Better::Device { len - 1 } else { 5 };
        let ends_on_device = x.slice([probe..probe + 1])?.need_sync_host();
        let result = result ^ parallel_reduce!(device, x.range(), Sum, read(x), |at| x[at])?;
        Ok(Outcome { result, moved, ends_on_device, time })
    }
}
