//! Choosing a back end.

use dualview::prelude::*;
use dualview::{ErrorKind, Result};
use std::process::Command;

#[test]
fn a_name_parses_in_any_case_and_prints_as_itself() -> Result<()> {
    for (text, name) in [("SERIAL", "serial"), (" threads : 3 ", "threads:3"), ("Emulated", "emulated")] {
        assert_eq!(text.parse::<Exec>()?.to_string(), name);
    }
    for text in ["", "threads:0", "threads:-1", "threads:99999999", "serial:1", "cuda:x"] {
        assert_eq!(text.parse::<Exec>().unwrap_err().kind(), ErrorKind::InvalidArgument, "{text}");
    }
    assert_eq!("cuda:9999".parse::<Exec>().unwrap_err().kind(), ErrorKind::Unavailable);
    Ok(())
}

/// The test below runs this one again, in a process with another environment.
#[test]
fn the_environment_gives_a_back_end_or_a_reason() {
    let choice = Exec::from_env().map_or_else(|error| error.to_string(), |exec| exec.to_string());
    println!("choice: {choice}");
    assert!(
        ["serial", "threads:", "emulated", "cuda:", "DUALVIEW_EXEC: "].iter().any(|start| choice.starts_with(start))
    );
}

#[test]
fn with_no_gpu_the_default_is_threads_and_cuda_is_an_error() {
    for (value, expected) in
        [("", "choice: threads:"), ("cuda", "choice: DUALVIEW_EXEC: cuda"), ("gpu", "is not a back end")]
    {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["the_environment_gives", "--nocapture"]).env("DUALVIEW_EXEC", value);
        let output = child.env("CUDA_VISIBLE_DEVICES", "").env_remove("LD_LIBRARY_PATH").output().unwrap();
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
