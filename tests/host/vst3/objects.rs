//! What a VST3 host hands to a plugin. Every pointer that comes back is the plugin's and valid.

#![allow(non_snake_case, reason = "the interfaces name the methods")]

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use vst3::Steinberg::Vst::{self, *};
use vst3::Steinberg::*;
use vst3::{Class, ComWrapper};

use super::super::{Event, MAX_EVENTS, Requests};

impl Class for Requests {
    type Interfaces = (IComponentHandler,);
}

impl IComponentHandlerTrait for Requests {
    unsafe fn beginEdit(&self, _: ParamID) -> tresult {
        kResultOk
    }

    unsafe fn performEdit(&self, _: ParamID, _: ParamValue) -> tresult {
        kResultOk
    }

    unsafe fn endEdit(&self, _: ParamID) -> tresult {
        kResultOk
    }

    unsafe fn restartComponent(&self, flags: i32) -> tresult {
        self.restart
            .fetch_or(flags & RestartFlags_::kLatencyChanged != 0, Relaxed);
        self.rescan
            .fetch_or(flags & RestartFlags_::kParamValuesChanged != 0, Relaxed);
        kResultOk
    }
}

pub struct Stream(pub RefCell<Cursor<Vec<u8>>>);

impl Class for Stream {
    type Interfaces = (IBStream,);
}

/// Stores a result where the plugin wants one.
unsafe fn answer<T>(place: *mut T, value: T) -> tresult {
    if !place.is_null() {
        unsafe { place.write(value) };
    }
    kResultOk
}

impl IBStreamTrait for Stream {
    unsafe fn read(&self, buffer: *mut c_void, length: i32, done: *mut i32) -> tresult {
        let buffer = unsafe { slice::from_raw_parts_mut(buffer.cast(), length as usize) };
        unsafe { answer(done, self.0.borrow_mut().read(buffer).unwrap() as i32) }
    }

    unsafe fn write(&self, buffer: *mut c_void, length: i32, done: *mut i32) -> tresult {
        let buffer = unsafe { slice::from_raw_parts(buffer.cast(), length as usize) };
        unsafe { answer(done, self.0.borrow_mut().write(buffer).unwrap() as i32) }
    }

    unsafe fn seek(&self, offset: i64, mode: i32, reached: *mut i64) -> tresult {
        let from = [
            SeekFrom::Start(offset as u64),
            SeekFrom::Current(offset),
            SeekFrom::End(offset),
        ];
        unsafe {
            answer(
                reached,
                self.0.borrow_mut().seek(from[mode as usize]).unwrap() as i64,
            )
        }
    }

    unsafe fn tell(&self, position: *mut i64) -> tresult {
        unsafe { answer(position, self.0.borrow().position() as i64) }
    }
}

/// One change of a parameter: its identifier, offset and value.
#[derive(Default)]
struct Change(Cell<(ParamID, i32, f64)>);

impl Class for Change {
    type Interfaces = (IParamValueQueue,);
}

impl IParamValueQueueTrait for Change {
    unsafe fn getParameterId(&self) -> ParamID {
        self.0.get().0
    }

    unsafe fn getPointCount(&self) -> i32 {
        1
    }

    unsafe fn getPoint(&self, _: i32, offset: *mut i32, value: *mut f64) -> tresult {
        unsafe { answer(offset, self.0.get().1) | answer(value, self.0.get().2) }
    }

    unsafe fn addPoint(&self, _: i32, _: f64, _: *mut i32) -> tresult {
        kNotImplemented
    }
}

/// The events of a block, in memory that is used again.
pub struct Events {
    changes: Vec<ComWrapper<Change>>,
    changed: Cell<usize>,
    notes: RefCell<Vec<Vst::Event>>,
}

impl Events {
    pub fn new() -> Self {
        Self {
            changes: (0..MAX_EVENTS)
                .map(|_| ComWrapper::new(Change::default()))
                .collect(),
            changed: Cell::new(0),
            notes: RefCell::new(Vec::with_capacity(MAX_EVENTS)),
        }
    }

    pub fn fill(&self, events: &[(usize, Event)]) {
        self.changed.set(0);
        self.notes.borrow_mut().clear();
        for &(offset, event) in events {
            // SAFETY: All zeros are a valid event.
            let mut note: Vst::Event = unsafe { std::mem::zeroed() };
            note.sampleOffset = offset as i32;
            match event {
                Event::Parameter(id, value) => {
                    let index = self.changed.replace(self.changed.get() + 1);
                    self.changes[index].0.set((id, offset as i32, value));
                    continue;
                }
                Event::NoteOn(key) => note.__field0.noteOn.pitch = key as i16,
                Event::NoteOff(key) => {
                    note.r#type = Event_::EventTypes_::kNoteOffEvent as u16;
                    note.__field0.noteOff.pitch = key as i16;
                }
            }
            self.notes.borrow_mut().push(note);
        }
    }
}

impl Class for Events {
    type Interfaces = (IParameterChanges, IEventList);
}

impl IParameterChangesTrait for Events {
    unsafe fn getParameterCount(&self) -> i32 {
        self.changed.get() as i32
    }

    unsafe fn getParameterData(&self, index: i32) -> *mut IParamValueQueue {
        self.changes[index as usize].as_com_ref().unwrap().as_ptr()
    }

    unsafe fn addParameterData(&self, _: *const ParamID, _: *mut i32) -> *mut IParamValueQueue {
        ptr::null_mut()
    }
}

impl IEventListTrait for Events {
    unsafe fn getEventCount(&self) -> i32 {
        self.notes.borrow().len() as i32
    }

    unsafe fn getEvent(&self, index: i32, event: *mut Vst::Event) -> tresult {
        unsafe { answer(event, self.notes.borrow()[index as usize]) }
    }

    unsafe fn addEvent(&self, _: *mut Vst::Event) -> tresult {
        kNotImplemented
    }
}
