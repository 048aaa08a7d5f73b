//! Views and DLPack's tensors.

use super::*;
use dualview::dlpack::dlpark::ffi::{DLDevice, DLDeviceType, DLManagedTensor, DLTensor};
use dualview::dlpack::dlpark::{Managed, ManagedTensorBase};
use dualview::dlpack::{Export, Tensor, import, import_mut};
use std::sync::Arc;

/// A legacy tensor of the export, changed as another producer might have made it.
fn changed<const N: usize>(
    export: &Export<i32, N>,
    change: impl FnOnce(&mut DLTensor),
) -> Result<Managed<DLManagedTensor>> {
    let raw = export.tensor::<DLManagedTensor>()?.into_raw();
    // SAFETY: this is the tensor's only pointer.
    unsafe {
        change(&mut (*raw).dl_tensor);
        Ok(Managed::from_raw(raw).unwrap())
    }
}

#[test]
fn a_tensor_shares_its_views_memory_in_either_form() -> Result<()> {
    fn double<M: ManagedTensorBase + 'static>(exec: &Exec, tensor: Managed<M>) -> Result<()> {
        // SAFETY: nothing else uses the cells meanwhile.
        let mut u = unsafe { import_mut::<i32, 3>("u", tensor) }?;
        parallel_for!(exec, u.range(), write(u), |at| u[at] *= 2)?;
        assert!(u.transfers() == Transfers::default() || exec.to_string().contains("emulated"));
        u.finish()
    }

    let exec = Exec::from_env()?.unshared();
    for layout in LAYOUTS {
        let export = Export::new(&exec, written_by_a_loop(&exec, layout)?)?;
        double(&exec, export.tensor::<DLManagedTensor>()?)?;
        let held: Tensor = export.tensor()?;
        let export = export.into_view().unwrap_err();
        double(&exec, held)?;
        let u = export.into_view().unwrap();
        assert_eq!((u.layout(), u.host()?[[2, 1, 3]]), (layout, 4 * 213));
    }
    Ok(())
}

#[test]
fn a_view_lives_until_its_last_tensor_is_deleted() -> Result<()> {
    let (exec, x) = (Exec::from_env()?, Arc::new(DualView::from_vec("x", [2], vec![7, 8])?));
    let (alive, tensor): (_, Tensor) = (Arc::downgrade(&x), Export::read_only(&exec, x)?.tensor()?);
    // SAFETY: nobody can change a read-only export.
    let imported = unsafe { import::<i32, 1>("x", tensor) }?;
    assert_eq!((imported.to_vec()?, alive.strong_count()), (vec![7, 8], 1));
    drop(imported);
    assert_eq!(alive.strong_count(), 0);
    Ok(())
}

#[test]
fn a_read_only_tensor_is_never_writable() -> Result<()> {
    let export = Export::read_only(&Serial, Arc::new(DualView::from_vec("x", [1], vec![7])?))?;
    let tensor: Tensor = export.tensor()?;
    // SAFETY: it is refused.
    let refusal = unsafe { import_mut::<i32, 1>("x", tensor) }.unwrap_err();
    assert_eq!(refusal.to_string(), "view \"x\": its tensor is read-only");
    assert!(export.tensor::<DLManagedTensor>().is_err() && export.into_view().is_ok());
    Ok(())
}

#[test]
fn offsets_steps_and_missing_strides_are_honoured_and_a_wrong_tensor_is_refused() -> Result<()> {
    let export = Export::new(&Serial, DualView::from_fn("x", [3, 4], |[i, j]| digits([0, i, j]))?)?;
    // SAFETY: each tensor lies within the export's cells, or is refused.
    let read = |change: &dyn Fn(&mut DLTensor)| unsafe { import::<i32, 2>("x", changed(&export, change)?) }?.to_vec();
    let part = |shape: &[i64; 2], strides: &[i64; 2], byte_offset| {
        read(&|tensor| {
            (tensor.shape, tensor.strides, tensor.byte_offset) =
                (shape.as_ptr().cast_mut(), strides.as_ptr().cast_mut(), byte_offset)
        })
    };
    assert_eq!(read(&|tensor| tensor.strides = std::ptr::null_mut())?[3..5], [3, 10]);
    assert_eq!(part(&[2, 2], &[4, 2], 20)?, [11, 13, 21, 23]);
    for (refused, cause) in [
        (part(&[2, 2], &[-4, 1], 16), "run backwards"),
        (part(&[2, 2], &[0, 1], 0), "overlap"),
        (part(&[2, 2], &[4, 1], 2), "not aligned"),
        (part(&[2, -2], &[4, 1], 0), "malformed"),
        (read(&|tensor| tensor.dtype.bits = 16), "its cells are int16, not int32"),
        (read(&|tensor| tensor.ndim = 1), "has 1 axes, not 2"),
        (read(&|tensor| tensor.device = DLDevice { device_type: DLDeviceType::METAL, device_id: 0 }), "no back end"),
    ] {
        assert!(refused.as_ref().is_err_and(|error| error.to_string().contains(cause)), "{refused:?}");
    }
    assert!(export.into_view().is_ok(), "a refused tensor was not deleted");
    Ok(())
}
