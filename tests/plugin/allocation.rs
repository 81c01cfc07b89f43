//! Counts the audio thread's calls to the allocator.
//!
//! The bundle has its own Rust allocator, so this replaces the C library's functions beneath it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use super::*;

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

macro_rules! count_calls {
    ($($name:ident = $real:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            unsafe extern "C" {
                fn $real($($argument: $type),*) -> $result;
            }
            CALLS.set(CALLS.get() + 1);
            // SAFETY: It is the same function under the C library's other name for it.
            unsafe { $real($($argument),*) }
        }
    )*};
}

count_calls! {
    malloc = __libc_malloc(size: usize) -> *mut c_void;
    calloc = __libc_calloc(count: usize, size: usize) -> *mut c_void;
    realloc = __libc_realloc(memory: *mut c_void, size: usize) -> *mut c_void;
    free = __libc_free(memory: *mut c_void) -> ();
    memalign = __libc_memalign(alignment: usize, size: usize) -> *mut c_void;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(
    memory: *mut *mut c_void,
    alignment: usize,
    size: usize,
) -> c_int {
    const OUT_OF_MEMORY: c_int = 12;
    // SAFETY: The caller passes a valid alignment and a place for the result.
    unsafe {
        *memory = memalign(alignment, size);
        if (*memory).is_null() {
            OUT_OF_MEMORY
        } else {
            0
        }
    }
}

fn calls_during(work: impl FnOnce()) -> usize {
    let before = CALLS.get();
    work();
    CALLS.get() - before
}

fn processing_neither_allocates_nor_frees(api: Api) {
    let mut host = bouncing(api, &[]);
    assert!(
        calls_during(|| _ = host.save()) > 20,
        "the bundle's calls are not being counted"
    );
    let mut random = fastrand::Rng::with_seed(4);
    let mut events = vec![Event::NoteOn(1), Event::NoteOff(1), Event::NoteOff(1)];
    for (name, values) in [
        ("Mark", ["On", "Off"]),
        ("Mark Timing", ["Input", "Output"]),
        ("Detect", ["On", "Off"]),
        ("Bypass", ["On", "Off"]),
        ("Listen", ["Output", "Difference"]),
        ("Method", ["auto", "a-spain-mod"]),
        ("Lookahead", ["500", "400"]),
    ] {
        events.extend(values.map(|value| host.change(name, value)));
    }
    let input = damaged([3000..3100, 9001..9321]);
    for pass in 0..8 {
        let mut audio = input.clone();
        host.list(5000 + pass..5100, "repair");
        host.set_offline(pass % 2 == 0);
        host.transport.as_mut().unwrap().playing = pass != 5;
        host.seek(0);
        for start in (0..LENGTH).step_by(500) {
            host.queue(random.usize(..500), events[random.usize(..events.len())]);
            assert_eq!(
                calls_during(|| host.process(&mut audio, start..start + 500)),
                0
            );
        }
        if pass % 3 == 0 {
            assert_eq!(calls_during(|| host.reset()), 0);
        }
    }
}

in_both_formats!(processing_neither_allocates_nor_frees,);
