//! The elements that DLPack has too.

use crate::element::Element;
use dlpark::ffi::{DLDataType, DLDataTypeCode as Code};

/// What a tensor's cells can be: `bool`, the primitive integers, `f32` and `f64`, and with the feature `num-complex` a
/// `Complex` of either float. The trait is sealed.
///
/// ```
/// # use dualview::{dlpack, prelude::*};
/// fn share<T: dlpack::DlpackElement>(view: DualView<T, 1>) -> dualview::Result<dlpack::Tensor> {
///     dlpack::Export::new(&Serial, view)?.tensor()
/// }
///
/// share(DualView::from_vec("ids", [2], vec![7_u32, 8])?)?;
/// # Ok::<(), dualview::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a DLPack tensor cannot hold `{Self}`",
    label = "not `bool`, a primitive number or a complex float"
)]
pub trait DlpackElement: Element + sealed::Sealed + 'static {}

mod sealed {
    pub trait Sealed {
        const DTYPE: super::DLDataType;
    }
}

macro_rules! elements {
    ($($code:ident: $($type:ty),*;)*) => {$($(
        impl DlpackElement for $type {}

        impl sealed::Sealed for $type {
            const DTYPE: DLDataType = DLDataType::scalar(Code::$code, 8 * size_of::<Self>() as u8);
        }
    )*)*};
}

elements! {
    BOOL: bool;
    INT: i8, i16, i32, i64, isize;
    UINT: u8, u16, u32, u64, usize;
    FLOAT: f32, f64;
}

#[cfg(feature = "num-complex")]
elements! {
    COMPLEX: num_complex::Complex<f32>, num_complex::Complex<f64>;
}

/// The type's name, as NumPy would spell it.
pub(super) fn name_of(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let family = match code {
        Code::BOOL => return "bool".into(),
        Code::INT => "int",
        Code::UINT => "uint",
        Code::FLOAT => "float",
        Code::BFLOAT => "bfloat",
        Code::COMPLEX => "complex",
        _ => return format!("of DLPack's type {}, with {bits} bits", code.0),
    };
    if lanes == 1 { format!("{family}{bits}") } else { format!("{family}{bits}x{lanes}") }
}
