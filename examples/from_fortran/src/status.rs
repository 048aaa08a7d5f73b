//! Errors and panics as a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Outcome = Result<(), Box<dyn std::error::Error>>;

const HEAT_OK: c_int = 0;
const HEAT_ERROR: c_int = 1;
const HEAT_PANIC: c_int = 2;

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// Runs the body of an exported function. A panic that reached the caller would abort the process.
pub(crate) fn report(work: impl FnOnce() -> Outcome) -> c_int {
    let (status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return HEAT_OK,
        Ok(Err(error)) => (HEAT_ERROR, error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            (HEAT_PANIC, text.unwrap_or("a panic").into())
        }
    };
    MESSAGE.set(CString::new(message.replace('\0', " ")).unwrap_or_default());
    status
}

#[unsafe(no_mangle)]
extern "C" fn heat_message() -> *const c_char {
    MESSAGE.with_borrow(|message| message.as_ptr())
}
