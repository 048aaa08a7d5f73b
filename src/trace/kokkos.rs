//! Libraries that are written for the C interface of Kokkos Tools.

use super::listeners::is_on;
use super::record::Pattern;
use super::session::SESSION;
use super::span::Transfer;
use super::{c_text, cannot_load};
use crate::device::{Device, ViewId, kokkos_space};
use crate::error::Result;
use libloading::Library;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ffi::{OsString, c_char, c_int};
use std::ptr::null_mut;

const INTERFACE_VERSION: u64 = 20_211_015;

type Text = *const c_char;

#[derive(Clone, Copy)]
#[repr(C)]
struct Space([u8; 64]);

impl Space {
    fn of(device: Option<&dyn Device>) -> Self {
        let (mut name, (text, _)) = ([0; 64], kokkos_space(device));
        name[..text.len()].copy_from_slice(text.as_bytes());
        Self(name)
    }
}

/// The first says whether the tool needs the device to be waited for around each loop.
#[repr(C)]
struct Settings([bool; 256]);

/// The first waits for a device.
#[repr(C)]
struct Actions([Option<extern "C" fn(u32)>; 32]);

macro_rules! tool {
    ($($name:ident($($parameter:ty),*);)*) => {
        /// A tool has whichever of these it cares for. Addresses are passed as integers.
        struct Tool {
            $($name: Option<unsafe extern "C" fn($($parameter),*)>,)*
        }

        impl Tool {
            fn of(library: &'static Library) -> Self {
                // SAFETY: the interface fixes these types, and the library is never unloaded.
                unsafe { Self { $($name: library.get(concat!("kokkosp_", stringify!($name))).ok().map(|found| *found),)* } }
            }
        }
    };
}

tool! {
    init_library(c_int, u64, u32, *mut usize);
    finalize_library();
    parse_args(c_int, *mut *mut c_char);
    request_tool_settings(u32, *mut Settings);
    provide_tool_programming_interface(u32, Actions);
    begin_parallel_for(Text, u32, *mut u64);
    begin_parallel_reduce(Text, u32, *mut u64);
    begin_parallel_scan(Text, u32, *mut u64);
    end_parallel_for(u64);
    end_parallel_reduce(u64);
    end_parallel_scan(u64);
    push_profile_region(Text);
    pop_profile_region();
    allocate_data(Space, Text, usize, u64);
    deallocate_data(Space, Text, usize, u64);
    begin_deep_copy(Space, Text, usize, Space, Text, usize, u64);
    end_deep_copy();
    dual_view_sync(Text, usize, bool);
    dual_view_modify(Text, usize, bool);
}

/// What the tools must be told the end of.
pub(super) enum Pending {
    /// With the number that each tool gave it.
    Loop(Pattern, SmallVec<[u64; 2]>),
    Region,
    Copy,
}

pub(super) struct Tools {
    /// Tools are not written for threads, so they get one call at a time. It is empty once they are finalised.
    all: Mutex<Vec<Tool>>,
    need_fences: bool,
}

/// The streams that have had work since they were last waited for.
static BUSY: Mutex<Vec<&'static dyn Device>> = Mutex::new(Vec::new());

/// Waits for all of them, whichever a tool names.
extern "C" fn fence(_device: u32) {
    // A failure comes again from the program's own next wait.
    std::mem::take(&mut *BUSY.lock()).into_iter().for_each(|device| _ = device.wait());
}

impl Tools {
    pub(super) fn load(list: OsString) -> Result<Self> {
        let list = list.to_string_lossy();
        let (mut all, mut need_fences) = (Vec::new(), false);
        let paths = Vec::from_iter(list.split(';').map(str::trim).filter(|path| !path.is_empty()));
        for (number, path) in paths.into_iter().enumerate() {
            // A filter or a sampler loads the tools after it, and calls them itself.
            if number > 0 && is_loaded(path) {
                break;
            }
            // SAFETY: whoever set the variable vouches for the library.
            match unsafe { Library::new(path) } {
                Ok(library) => all.push(Tool::of(Box::leak(Box::new(library)))),
                Err(error) => {
                    finalize(all);
                    return Err(cannot_load(error));
                }
            }
            need_fences |= all[number].start(number);
        }
        Ok(Self { all: Mutex::new(all), need_fences })
    }

    pub(super) fn finalize(&self) {
        fence(0);
        finalize(std::mem::take(&mut *self.all.lock()));
    }

    fn fence_if_needed(&self) {
        if self.need_fences {
            fence(0);
        }
    }

    fn each(&self, call: impl FnMut(&Tool)) {
        self.all.lock().iter().for_each(call);
    }

    pub(super) fn begin_loop(&self, name: &str, pattern: Pattern, device: Option<&'static dyn Device>) -> Pending {
        let (name, (_, device_id), mut numbers) = (c_text(name), kokkos_space(device), SmallVec::new());
        self.fence_if_needed();
        self.each(|tool| {
            let (mut number, (begin, _)) = (0, tool.around(pattern));
            // SAFETY: the name and the number outlive the call.
            begin.inspect(|begin| unsafe { begin(name.as_ptr(), device_id, &raw mut number) });
            numbers.push(number);
        });
        Pending::Loop(pattern, numbers)
    }

    pub(super) fn push_region(&self, name: &str) -> Pending {
        let name = c_text(name);
        self.fence_if_needed();
        // SAFETY: the name outlives the call.
        self.each(|tool| _ = tool.push_profile_region.map(|push| unsafe { push(name.as_ptr()) }));
        Pending::Region
    }

    pub(super) fn begin_copy(&self, transfer: &Transfer<'_>) -> Pending {
        let (label, uploads, bytes) = (c_text(transfer.view), transfer.uploads, transfer.bytes as u64);
        let [host, device] = [(None, transfer.buffers[0]), (Some(transfer.device), transfer.buffers[1])];
        let [(from, source), (to, target)] = if uploads { [host, device] } else { [device, host] };
        let (from, to, label) = (Space::of(from), Space::of(to), label.as_ptr());
        self.fence_if_needed();
        // SAFETY: the label outlives the calls.
        self.each(|tool| unsafe {
            tool.dual_view_sync.filter(|_| !transfer.is_message).inspect(|sync| sync(label, host.1, uploads));
            tool.begin_deep_copy.inspect(|begin| begin(to, label, target, from, label, source, bytes));
        });
        Pending::Copy
    }

    /// `device` has been given the work.
    pub(super) fn end(&self, pending: Pending, device: Option<&'static dyn Device>) {
        if let Some(device) = device {
            let mut busy = BUSY.lock();
            busy.retain(|other| !std::ptr::addr_eq(*other, device));
            busy.push(device);
        }
        self.fence_if_needed();
        for (position, tool) in self.all.lock().iter().enumerate() {
            // SAFETY: each ends what this tool was told had begun.
            unsafe {
                match &pending {
                    Pending::Loop(pattern, numbers) => tool.around(*pattern).1.map(|end| end(numbers[position])),
                    Pending::Region => tool.pop_profile_region.map(|pop| pop()),
                    Pending::Copy => tool.end_deep_copy.map(|end| end()),
                }
            };
        }
    }

    pub(super) fn modify(&self, view: &str, address: usize, on_device: bool) {
        let label = c_text(view);
        // SAFETY: the label outlives the call.
        self.each(|tool| _ = tool.dual_view_modify.map(|modify| unsafe { modify(label.as_ptr(), address, on_device) }));
    }
}

type Begin = Option<unsafe extern "C" fn(Text, u32, *mut u64)>;
type End = Option<unsafe extern "C" fn(u64)>;

impl Tool {
    /// Makes the calls that Kokkos does, in its order, and says whether the tool needs fences.
    fn start(&self, number: usize) -> bool {
        let given = std::env::var("KOKKOS_TOOLS_ARGS").unwrap_or_default();
        let program = std::env::args_os().next().unwrap_or_default();
        let program = program.to_string_lossy();
        // A tool may keep its arguments.
        let words = [&*program].into_iter().chain(given.split_whitespace()).map(|word| c_text(word).into_raw());
        let arguments = Vec::from_iter(words.chain([null_mut()])).leak();
        let (mut settings, mut actions) = (Settings([false; 256]), Actions([None; 32]));
        settings.0[0] = true;
        actions.0[0] = Some(fence);
        // SAFETY: the arguments are as the interface describes them.
        unsafe {
            self.init_library.inspect(|init| init(number as c_int, INTERFACE_VERSION, 0, null_mut()));
            self.provide_tool_programming_interface.map(|provide| provide(1, actions));
            self.request_tool_settings.map(|request| request(1, &raw mut settings));
            self.parse_args.map(|parse| parse(arguments.len() as c_int - 1, arguments.as_mut_ptr()));
        }
        settings.0[0]
    }

    fn around(&self, pattern: Pattern) -> (Begin, End) {
        match pattern {
            Pattern::For => (self.begin_parallel_for, self.end_parallel_for),
            Pattern::Reduce => (self.begin_parallel_reduce, self.end_parallel_reduce),
            Pattern::Scan => (self.begin_parallel_scan, self.end_parallel_scan),
        }
    }
}

fn finalize(tools: Vec<Tool>) {
    // SAFETY: each has been started, and gets no call after this one.
    tools.into_iter().filter_map(|tool| tool.finalize_library).for_each(|finalize| unsafe { finalize() });
}

fn is_loaded(path: &str) -> bool {
    // SAFETY: with this flag nothing is loaded, so no code runs.
    #[cfg(unix)]
    return unsafe { libloading::os::unix::Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok();
    #[cfg(not(unix))]
    return libloading::os::windows::Library::open_already_loaded(path).is_ok();
}

/// A mirror that the tools know of, until this is dropped.
pub(crate) struct Allocation {
    view: ViewId,
    space: Space,
    address: usize,
    bytes: u64,
}

impl Allocation {
    #[inline]
    pub(crate) fn announce(
        view: &ViewId,
        device: Option<&dyn Device>,
        address: usize,
        bytes: usize,
    ) -> Option<Box<Self>> {
        if !is_on() || SESSION.tools.is_none() {
            return None;
        }
        let allocation = Box::new(Self { view: view.clone(), space: Space::of(device), address, bytes: bytes as u64 });
        allocation.tell(|tool| tool.allocate_data);
        Some(allocation)
    }

    fn tell(&self, function: fn(&Tool) -> Option<unsafe extern "C" fn(Space, Text, usize, u64)>) {
        let label = c_text(&self.view);
        // SAFETY: the label outlives the call.
        let tell = |tool: &Tool| {
            _ = function(tool).map(|tell| unsafe { tell(self.space, label.as_ptr(), self.address, self.bytes) })
        };
        SESSION.tools.iter().for_each(|tools| tools.each(tell));
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.tell(|tool| tool.deallocate_data);
    }
}
