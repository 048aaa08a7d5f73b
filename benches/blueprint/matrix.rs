//! Every combination of where a transform runs, where its source starts, and where its result is wanted.

use crate::cube::{bytes, cube, results, transform};
use crate::{Args, GENERATORS, heading, seconds};
use anyhow::{Result, ensure};
use dualview::blueprint::{Node, Target};
use dualview::prelude::*;

const SIDES: [&str; 2] = ["host", "device"];

pub fn run(args: &Args, device: &Exec) -> Result<()> {
    let sides = [&args.host, device];
    let title = format!("{}³ points, in ms, with {} as the host and {}", args.points, args.host, device.description());
    let names = GENERATORS.map(|target| target.to_string().replace("generate_", ""));
    heading(
        &title,
        &Vec::from_iter(["runs on", "source on", "result on"].into_iter().chain(names.iter().map(|name| &**name))),
    );
    for case in 0..8 {
        let [runs, starts, ends] = [case >> 2, case >> 1 & 1, case & 1];
        let mut line = format!("| {} | {} | {} |", SIDES[runs], SIDES[starts], SIDES[ends]);
        for target in GENERATORS {
            let mut moved = 0;
            let time = args.median(|| {
                let source = cube(sides[starts], args.points.into())?;
                device.fence()?;
                let (time, made) = seconds(|| {
                    let made = results(transform(sides[runs], &source, target)?, target)?;
                    made.leaves().iter().try_for_each(|leaf| leaf.sync_device(sides[ends]))?;
                    Ok(device.fence().map(|()| made)?)
                })?;
                moved = check(&source, &made, target, [runs, starts, ends])?;
                Ok(time)
            })?;
            line += &format!(" {:.2} ({moved}) |", 1e3 * time);
        }
        println!("{line}");
    }
    println!("\nIn brackets are the transfers. Each is one that had to be made.");
    Ok(())
}

/// Each array that is read moves once if it starts on the other side, and each that is made if it is wanted there.
fn check(source: &Node<'_>, made: &Node<'_>, target: Target, [runs, starts, ends]: [usize; 3]) -> Result<u64> {
    let (mut read, mut made) = (source.clone(), made.clone());
    if made.get("coords").is_none() {
        read.remove("coordsets");
    }
    if target == Target::Centroids {
        // Both maps are one view.
        made.remove("d2smap");
    }
    let moving = |tree: &Node<'_>, from, to| {
        let (count, bytes) = (tree.leaves().len() as u64, bytes(tree) as u64);
        let mut moved = Transfers::default();
        match (from, to) {
            (0, 1) => (moved.uploads, moved.bytes_uploaded) = (count, bytes),
            (1, 0) => (moved.downloads, moved.bytes_downloaded) = (count, bytes),
            _ => {}
        }
        moved
    };
    let (found, wanted) =
        ([source.transfers(), made.transfers()], [moving(&read, starts, runs), moving(&made, runs, ends)]);
    ensure!(found == wanted, "{target} moved {found:?} of its source and result, not {wanted:?}");
    Ok(found.iter().map(|moved| moved.uploads + moved.downloads).sum())
}
