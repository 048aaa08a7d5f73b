//! Python's side of the DLPack protocol, in both directions.

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::python::consumer::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg, stream};
use dlpark::python::producer::ExportRequest;
use dualview::{ErrorKind, Exec, Unmanaged, UnmanagedMut, dlpack};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::ffi::c_void;

pub(crate) fn raise(error: dualview::Error) -> PyErr {
    match error.kind() {
        ErrorKind::InvalidArgument => PyValueError::new_err(error.to_string()),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// The stream that dualview's loops run on. The producer makes it wait for its own current stream.
struct LoopStream(*mut c_void);

// SAFETY: the stream belongs to the device that was asked for, and lives as long as the process.
unsafe impl DlpackStream for LoopStream {
    fn as_python_arg(&self, _: Python<'_>, device: DLDevice) -> PyResult<StreamArg> {
        if device.device_type == DLDeviceType::ROCM { stream::rocm(self.0) } else { Ok(stream::cuda(self.0)) }
    }
}

fn tensor_of(array: &Bound<'_, PyAny>) -> PyResult<(Exec, ImportedDlpack)> {
    if !array.hasattr("__dlpack__")? {
        return Err(PyTypeError::new_err(format!("expected an array, found {}", array.get_type().name()?)));
    }
    let request = ImportRequest::new(array.as_borrowed())?;
    let device = request.device()?;
    let stream = dlpack::stream_on(device).map_err(raise)?.map(LoopStream);
    let tensor = request.import(stream.as_ref().map(|stream| stream as _), Some(false))?;
    Ok((dlpack::exec_on(device).map_err(raise)?, tensor))
}

pub(crate) fn import(array: &Bound<'_, PyAny>) -> PyResult<(Exec, Unmanaged<f64, 2>)> {
    let (exec, tensor) = tensor_of(array)?;
    // SAFETY: the producer was given the stream. As in NumPy itself, other threads must leave the array alone during a call.
    let view = unsafe {
        match tensor {
            ImportedDlpack::Legacy(tensor) => dlpack::import("array", tensor),
            ImportedDlpack::Versioned(tensor) => dlpack::import("array", tensor),
        }
    };
    Ok((exec, view.map_err(raise)?))
}

pub(crate) fn import_mut(array: &Bound<'_, PyAny>) -> PyResult<(Exec, UnmanagedMut<f64, 2>)> {
    let (exec, tensor) = tensor_of(array)?;
    // SAFETY: as in `import`.
    let view = unsafe {
        match tensor {
            ImportedDlpack::Legacy(tensor) => dlpack::import_mut("array", tensor),
            ImportedDlpack::Versioned(tensor) => dlpack::import_mut("array", tensor),
        }
    };
    Ok((exec, view.map_err(raise)?))
}

/// A matrix that dualview has allocated. It lives for as long as any array that was made from it.
#[pyclass(frozen)]
pub(crate) struct Field(pub(crate) dlpack::Export<f64, 2>);

#[pymethods]
impl Field {
    fn __dlpack_device__(&self) -> (u32, i32) {
        let DLDevice { device_type, device_id } = self.0.device();
        (device_type.0, device_id)
    }

    /// The export has waited for its loops, so the cells are ready on any stream.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let (legacy, versioned) = (|| self.0.tensor().map_err(raise), || self.0.tensor().map_err(raise));
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        request.export_zero_copy(py, self.0.device(), DlpackFlags::empty(), legacy, versioned)
    }
}
