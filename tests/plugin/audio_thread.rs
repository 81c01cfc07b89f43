//! Counts the audio thread's calls to allocate and to sleep.
//!
//! The bundle has its own copy of Rust's library, so this replaces the C functions beneath it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use super::*;
use crate::host::Mode;

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static SLEEPS: Cell<usize> = const { Cell::new(0) };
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

/// Rust's `sleep` gives a relative time, so the clock and the flags can go.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    _clock: c_int,
    _flags: c_int,
    time: *const c_void,
    left: *mut c_void,
) -> c_int {
    unsafe extern "C" {
        fn nanosleep(time: *const c_void, left: *mut c_void) -> c_int;
    }
    SLEEPS.set(SLEEPS.get() + 1);
    // SAFETY: The caller passes a valid time and a place for the rest.
    unsafe { nanosleep(time, left) };
    0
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
        let lookahead = json!({"f32": 300 + 50 * pass});
        let state = host.edited_state(|state| state["params"]["lookahead"] = lookahead);
        assert!(host.load(&state));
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

/// REAPER and Cubase refill their buffer in a burst like these whenever playback starts or jumps.
fn playback_that_is_rendered_ahead_never_waits(api: Api) {
    let sleeps = |mode, burst: usize, bursts: usize| {
        let (mut host, mut input) = (Host::new(api), tones(2, burst));
        for part in input
            .iter_mut()
            .flat_map(|samples| samples.as_chunks_mut::<4000>().0)
        {
            part[3000..3200].fill(0.0);
        }
        host.set_mode(mode);
        host.activate(RATE_HZ, 2);
        let before = SLEEPS.get();
        for index in 0..bursts {
            if index % 4 == 3 {
                host.reset();
            }
            host.seek(1000);
            host.feed(&input);
        }
        SLEEPS.get() - before
    };
    // A host that does not say that it renders ahead is believed to for a second.
    let deepest = LATENCY + RATE_HZ as usize;
    assert_eq!(sleeps(Mode::Realtime, deepest, 8), 0);
    if api == Api::Vst3 {
        assert_eq!(sleeps(Mode::Prefetch, 8 * deepest, 1), 0);
    }
    assert!(
        sleeps(Mode::Offline, deepest, 1) > 0,
        "sleeps are not being counted"
    );
}

in_both_formats!(
    processing_neither_allocates_nor_frees,
    playback_that_is_rendered_ahead_never_waits,
);
