use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    parallel_for!(&Exec::serial(), 0..4, |_| {
        'search: loop {
            'search: loop {
                break 'search;
            }
        }
    })
}
