//! Choosing a back end.

use dualview::prelude::*;
use dualview::{ErrorKind, Result};
use std::process::Command;
use std::sync::Arc;

#[test]
fn a_name_parses_in_any_case_and_prints_as_itself() -> Result<()> {
    for (text, name) in [
        ("SERIAL", "serial"),
        (" threads : 3 ", "threads:3"),
        ("Emulated", "emulated"),
        ("emulated/0", "emulated"),
        ("emulated / 7", "emulated/7"),
        ("Rayon", "rayon"),
        ("emulated + threads:2", "threads:2+emulated"),
        ("Auto : serial+emulated/1", "auto:serial+emulated/1"),
    ] {
        assert_eq!(
            [text, name].map(|text| text.parse::<Exec>().map(|exec| exec.to_string())),
            [Ok(name.into()), Ok(name.into())]
        );
    }
    let malformed =
        ["", "threads:0", "threads:-1", "threads:99999999", "serial:1", "cuda:x", "serial/1", "emulated/8", "auto:"];
    let mismatched = [
        "serial+threads",
        "emulated+emulated/1",
        "serial+",
        "auto+emulated",
        "auto:serial",
        "serial+emulated+emulated",
    ];
    for text in malformed.into_iter().chain(mismatched) {
        assert_eq!(text.parse::<Exec>().unwrap_err().kind(), ErrorKind::InvalidArgument, "{text}");
    }
    for text in ["cuda:9999", "serial+cuda:9999", "auto:serial+cuda:9999"] {
        assert_eq!(text.parse::<Exec>().unwrap_err().kind(), ErrorKind::Unavailable);
    }
    Ok(())
}

#[test]
fn a_configuration_holds_the_name() {
    #[derive(serde::Serialize, serde::Deserialize, Debug)]
    struct Settings {
        exec: Exec,
    }
    let text = "exec = \"threads:2+emulated\"\n";
    assert_eq!(toml::to_string(&toml::from_str::<Settings>(text).unwrap()).unwrap(), text);
    let error = toml::from_str::<Settings>("exec = \"gpu\"").unwrap_err().to_string();
    assert!(error.contains("\"gpu\" is not a back end"), "{error}");
}

/// The answers to every query, after a loop has run there.
fn profile(exec: &impl Executor) -> Result<(bool, bool, usize, String, Layout)> {
    let mut x = DualView::<usize, 1>::zeros("x", [100_000])?;
    let sum = parallel_reduce!(exec, 0..x.len(), Sum, write(x), |i| {
        x[i] = i;
        i
    })?;
    exec.fence()?;
    assert_eq!((sum, x.to_vec()?), (4_999_950_000, Vec::from_iter(0..100_000)));
    Ok((exec.is_device(), exec.is_parallel(), exec.concurrency(), exec.description(), exec.preferred_layout()))
}

#[test]
fn every_way_of_naming_one_place_answers_alike() -> Result<()> {
    let parsed = |text: &str| profile(&text.parse::<Exec>()?);
    let serial = profile(&Serial)?;
    assert!(matches!(serial, (false, false, 1, ..)));
    for other in [profile(&Exec::serial())?, parsed("serial")?, parsed("threads:1")?] {
        assert_eq!(other, serial);
    }

    let all = profile(&Threads)?;
    assert_eq!(all.2, std::thread::available_parallelism().unwrap().get());
    for other in [profile(&Exec::threads())?, profile(&Exec::host())?, parsed("host")?, parsed(&Threads.to_string())?] {
        assert_eq!(other, all);
    }

    let (three, pool) =
        (parsed("threads:3")?, Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap()));
    assert!(matches!(three, (false, true, 3, ..)));
    let in_pool = pool.install(|| parsed("rayon"))?;
    for other in [profile(&Exec::with_threads(3)?)?, profile(&pool)?, profile(&Exec::from(pool.clone()))?, in_pool] {
        assert_eq!(other, three);
    }

    let (device, split) = (profile(&Exec::emulated())?, parsed("threads:3+emulated")?);
    assert_eq!(parsed("emulated/2")?, device);
    assert_eq!(profile(&Exec::split_between(&Exec::emulated(), &Exec::with_threads(3)?)?)?, split);
    assert!(split.0 && split.1 && split.2 == 3 + device.2 && split.3.contains(&three.3) && split.3.contains(&device.3));
    assert_eq!(parsed("auto")?, profile(&Exec::auto())?);
    match Exec::device() {
        Ok(gpu) => assert_eq!([parsed("device")?, parsed(&gpu.to_string())?], [profile(&gpu)?, profile(&gpu)?]),
        Err(error) => assert_eq!((error.kind(), parsed("auto")?), (ErrorKind::Unavailable, all)),
    }
    Ok(())
}

#[test]
fn a_loop_in_a_pool_faults_cleanly_and_can_be_launched_from_its_tasks() -> Result<()> {
    use rayon::prelude::*;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let x = DualView::from_fn("x", [200_000], |[i]| i)?;
    let sum = |shift: usize| parallel_reduce!(pool, 0..199_990_usize, Max, read(x), |i| x[i + shift]);
    let outcomes: Vec<_> =
        pool.install(|| (0..20_usize).into_par_iter().map(|shift| sum(shift).map_err(|error| error.kind())).collect());
    assert_eq!(
        outcomes,
        Vec::from_iter((0..20).map(|shift| if shift <= 10 { Ok(199_989 + shift) } else { Err(ErrorKind::Fault) }))
    );
    Ok(())
}

/// The test below runs this one again, in a process with another environment.
#[test]
fn the_environment_gives_a_back_end_or_a_reason() {
    let choice = Exec::from_env().map_or_else(|error| error.to_string(), |exec| exec.to_string());
    println!("choice: {choice}");
    assert!(
        ["serial", "threads:", "rayon", "emulated", "cuda:", "hip:", "auto:", "fused:", "DUALVIEW_EXEC: "]
            .iter()
            .any(|start| choice.starts_with(start))
    );
}

#[test]
fn with_no_gpu_the_default_is_threads_and_naming_one_is_an_error() {
    for (value, expected) in [
        ("", "choice: threads:"),
        ("cuda", "choice: DUALVIEW_EXEC: cuda"),
        ("hip", "choice: DUALVIEW_EXEC: hip"),
        ("gpu", "is not a back end"),
        ("auto", "choice: threads:"),
        ("device", "no usable GPU"),
        ("threads:2+emulated", "choice: threads:2+emulated"),
    ] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["the_environment_gives", "--nocapture"]).env("DUALVIEW_EXEC", value);
        let output = child.env("CUDA_VISIBLE_DEVICES", "-1").env("HIP_VISIBLE_DEVICES", "-1").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains(expected), "{printed}");
    }
}

#[test]
fn handles_and_views_can_cross_threads() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let (exec, view) = (shared(Exec::serial()), shared(DualView::<f64, 1>::zeros("v", [2])));
    assert_eq!(
        std::thread::spawn(move || (exec.is_device(), view.map(|view| view.len()))).join().unwrap(),
        (false, Ok(2))
    );
}
