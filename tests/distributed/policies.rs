//! What the example's two algorithms move under each offload policy, on sizes that divide evenly among no ranks.

#[path = "../../examples/summa/cholesky_qr.rs"]
mod cholesky_qr;
#[path = "../../examples/summa/cyclic.rs"]
mod cyclic;
#[path = "../../examples/summa/product.rs"]
mod product;

use crate::*;
use dualview::linalg::{Offload, Policy};

tests![
    summa_moves_only_its_panels_when_resident_and_every_operand_when_not,
    cholesky_qr_moves_only_a_triangle_when_resident
];

/// The cells that all ranks together uploaded and downloaded.
fn cells(world: &Communicator, moved: Transfers) -> Result<[u64; 2]> {
    world.all_reduce_value([moved.bytes_uploaded / 8, moved.bytes_downloaded / 8], Sum)
}

fn summa_moves_only_its_panels_when_resident_and_every_operand_when_not(
    world: &Communicator,
    device: &Exec,
) -> Result<()> {
    let ([m, k, n], size) = ([23, 29, 17], world.size());
    let width = (1..=size.isqrt()).rfind(|&width| size.is_multiple_of(width)).unwrap();
    let height = size / width;
    for &policy in Policy::ALL {
        let exec = &Offload::new(device, policy);
        // With panels of one column, there are k products.
        let mut product = product::Product::new(world, exec, [m, k, n], 1)?;
        let buffer = world.traffic().buffer_bytes;
        product.multiply(exec)?;
        let [up, down] = cells(world, product.transfers())?;
        let received = m * k * (width - 1) + k * n * (height - 1);
        let sent = m * k * usize::from(width > 1) + k * n * usize::from(height > 1);
        let (operands, regrouped) = (m * k * width + k * n * height, m * k + k * n);
        let wanted = match policy {
            Policy::OffloadKeepDataResident => [received, sent],
            Policy::OffloadTransferData => [regrouped + operands + (k - 1) * m * n, 2 * regrouped + k * m * n],
            _ => [0, 0],
        };
        assert_eq!([up, down], wanted.map(|count| on_device(device, count)), "{policy}");
        assert!(product.residual(exec)? < 1e-15);
        assert!(buffer <= 8 * m as u64 && world.traffic().buffer_bytes == buffer);
    }
    Ok(())
}

fn cholesky_qr_moves_only_a_triangle_when_resident(world: &Communicator, device: &Exec) -> Result<()> {
    for &policy in Policy::ALL {
        let exec = &Offload::new(device, policy);
        let mut qr = cholesky_qr::CholeskyQr::new(world, exec, [101, 7])?;
        qr.factor(exec)?;
        let (moved, triangles) =
            (cells(world, qr.transfers())?, if world.size() > 1 { 2 * 28 * world.size() } else { 0 });
        match policy {
            Policy::OffloadKeepDataResident => assert_eq!(moved, [on_device(device, triangles); 2]),
            Policy::OffloadTransferData => {
                assert!(moved[0] >= on_device(device, 4 * 101 * 7) && moved[1] >= on_device(device, 2 * 101 * 7))
            }
            _ => assert_eq!(moved, [0, 0]),
        }
        let residuals = qr.residuals(exec)?;
        assert!(residuals.iter().all(|&residual| residual < 2e-15), "{policy}: {residuals:?}");
    }
    Ok(())
}
