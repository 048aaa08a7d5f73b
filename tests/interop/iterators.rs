//! Iterators, Rust's slices and `Debug`.

use super::*;

#[test]
fn every_way_of_iterating_a_slice_gives_its_cells_in_row_major_order() -> Result<()> {
    for layout in LAYOUTS {
        let u = written_by_a_loop(&Exec::from_env()?, layout)?;
        for ranges in boxes() {
            let [i, j, k] = ranges.clone();
            let expected = i.flat_map(|i| j.clone().map(move |j| (i, j)));
            let expected = Vec::from_iter(expected.flat_map(|(i, j)| k.clone().map(move |k| digits([i, j, k]))));
            let part = u.slice(ranges)?;
            let host = part.host()?;
            assert!(host.iter().eq(&expected) && (&host).into_iter().eq(host), "{part:?}");
            assert!(host.indexed_iter().map(|(index, _)| &host[index]).eq(&expected));
            assert!(host.indexed_iter().map(|(_, cell)| cell).eq(&expected));
            // `for_each` takes a path of its own, and can take over in the middle of a row.
            for skipped in 0..=expected.len().min(7) {
                let (mut cells, mut rest) = (host.iter(), Vec::new());
                (0..skipped).for_each(|_| _ = cells.next());
                assert_eq!(cells.len(), expected.len() - skipped);
                cells.for_each(|&cell| rest.push(cell));
                assert_eq!(rest, expected[skipped..]);
            }
        }
    }
    Ok(())
}

#[test]
fn writes_through_iterators_reach_the_next_loop_and_no_other_cell() -> Result<()> {
    let exec = Exec::from_env()?;
    for layout in LAYOUTS {
        let mut u = written_by_a_loop(&exec, layout)?;
        let mut part = u.slice_mut([1..3, 0..4, 2..4])?;
        let mut host = part.host_mut()?;
        host.indexed_iter_mut().for_each(|(index, cell)| *cell -= digits(index));
        assert!(host.iter().all(|&cell| cell == 102) && host.indexed_iter().len() == 16);
        // All of the references can be held at once.
        Vec::from_iter(host.iter_mut()).into_iter().for_each(|cell| *cell -= 100);
        for cell in &mut host {
            *cell += 1;
        }
        assert_eq!((&host).into_iter().sum::<i32>(), 3 * 16);
        host.into_iter().for_each(|cell| *cell = -*cell);
        let wrong = parallel_reduce!(&exec, u.range(), Sum, read(u), |[i, j, k]| {
            let expected = if i >= 1 && (k == 2 || k == 3) { -3 } else { (100 * i + 10 * j + k) as i32 };
            (u[[i, j, k]] != expected) as i32
        })?;
        assert_eq!(wrong, 0);
    }
    Ok(())
}

#[test]
fn cells_are_a_rust_slice_in_memory_order_just_when_they_have_no_gaps() -> Result<()> {
    for layout in LAYOUTS {
        let mut u = written_by_a_loop(&Exec::from_env()?, layout)?;
        for ranges in boxes() {
            let mut part = u.slice_mut(ranges)?;
            let mut host = part.host_mut()?;
            let mut places = Vec::from_iter(host.iter().map(|cell| (std::ptr::from_ref(cell).addr(), *cell)));
            places.sort();
            let has_no_gaps = places.windows(2).all(|pair| pair[1].0 - pair[0].0 == size_of::<i32>());
            let expected = has_no_gaps.then(|| Vec::from_iter(places.iter().map(|place| place.1)));
            assert_eq!(host.as_slice(), expected.as_deref());
            assert_eq!(host.as_slice_mut().as_deref(), expected.as_deref());
        }
        u.host_mut()?.as_slice_mut().unwrap()[1] = -1;
        assert_eq!(u.host()?[if layout == Layout::RowMajor { [0, 0, 1] } else { [1, 0, 0] }], -1);
    }
    Ok(())
}

#[test]
fn a_view_of_rank_0_has_one_cell_and_an_ended_iterator_stays_ended() -> Result<()> {
    let one = DualView::from_vec("one", [], vec![7])?;
    let (host, mut cells) = (one.host()?, one.host()?.iter());
    assert_eq!([cells.next(), cells.next(), cells.next()], [Some(&7), None, None]);
    assert_eq!((Vec::from_iter(host.indexed_iter()), host.as_slice()), (vec![([], &7)], Some(&[7][..])));
    Ok(())
}

#[test]
fn debug_shows_label_shape_and_flags_without_moving_data() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let mut u = written_by_a_loop(&exec, Layout::ColumnMajor)?;
    let expected = |shape: &str, on_host: bool, on_device: bool| {
        let flags = format!("need_sync_host: {on_host}, need_sync_device: {on_device}");
        format!(r#"DualView {{ label: "u", shape: {shape}, layout: ColumnMajor, {flags} }}"#)
    };
    let is_stale = u.need_sync_host();
    assert_eq!(format!("{u:?}"), expected("[3, 4, 5]", is_stale, false));
    assert_eq!(format!("{:?}", u.slice_axis(0, 0..2)?), expected("[2, 4, 5]", is_stale, false));
    assert_eq!((u.transfers(), u.need_sync_host()), (Transfers::default(), is_stale));

    u.sync_device(&exec)?;
    assert_eq!(format!("{:?}", u.host_mut()?), r#"ViewMut { label: "u", shape: [3, 4, 5] }"#);
    let before = u.transfers();
    assert_eq!(format!("{u:?}"), expected("[3, 4, 5]", false, exec.is_device()));
    assert_eq!(u.transfers(), before);
    Ok(())
}
