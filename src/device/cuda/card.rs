//! What an NVIDIA card is, and whether it can be used.

use super::api::Api;
use super::sys::*;
use crate::device::gpu::driver::Properties;
use crate::error::{Error, ErrorKind, Result};
use std::ffi::{CStr, c_int};

/// Pascal, the first architecture with an atomic addition for `f64`.
pub(in crate::device) const OLDEST_CAPABILITY: usize = 60;

pub(super) struct CudaDevice {
    pub(super) device: CUdevice,
    /// The compute capability, as in 90 for sm_90.
    pub(super) capability: usize,
    pub(super) properties: Properties,
}

impl CudaDevice {
    /// Queries a card's properties. The driver must have been initialised.
    pub(super) fn describe(api: &Api, ordinal: usize, name: String) -> Result<Self> {
        let (mut device, mut memory_bytes, mut model) = (0, 0, [0; 256]);
        // SAFETY: the outputs are locals, and the name's last byte stays zero.
        let model = unsafe {
            api.cuDeviceGet(&mut device, ordinal as c_int)?;
            api.cuDeviceTotalMem_v2(&mut memory_bytes, device)?;
            api.cuDeviceGetName(model.as_mut_ptr(), model.len() as c_int - 1, device)?;
            CStr::from_ptr(model.as_ptr()).to_string_lossy().into()
        };
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the output is a local.
            unsafe { api.cuDeviceGetAttribute(&mut value, which, device) }.map(|()| value as usize)
        };
        let capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let properties = Properties {
            name,
            ordinal,
            cards: super::count()?,
            model,
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            threads_per_multiprocessor: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            wave_threads: attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            max_blocks: attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            memory_bytes,
            architecture: format!("sm_{capability}"),
        };
        Ok(Self { device, capability, properties })
    }

    pub(super) fn check_age(&self) -> Result<()> {
        // A stand-in for the driver may report 0, which no card does.
        if (1..OLDEST_CAPABILITY).contains(&self.capability) {
            let message =
                format!("the card is too old: the oldest that is supported is Pascal (sm_{OLDEST_CAPABILITY})");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(())
    }
}
