//! A plugin in Rust, written on the rules of rehull/abi.h alone.
//!
//!     rustc --edition 2021 --crate-type cdylib -C panic=abort -O -g odometer.rs -o odometer.so
//!     rehull run odometer.so
//!
//! Compile it again, and the running host takes the new build. Nothing may unwind into the host,
//! hence `panic=abort`: a panic is then a fault, which the host contains like any other.

mod abi;

use std::mem::{align_of, size_of};
use std::ptr::null;
use std::sync::atomic::{AtomicU32, Ordering};

#[repr(C)]
struct Odometer {
    metres: f32,
    speed: f32,
    driver: abi::Handle, // A text.
    log: abi::Handle,    // A list of texts, one for each 100 metres.
}

unsafe fn keep_log(world: *mut abi::World, odometer: &mut Odometer) {
    const ITEM_SIZE: u32 = size_of::<abi::Handle>() as u32;
    let api = (*world).api;
    let next = 100 * ((api.length)(world, odometer.log, ITEM_SIZE) + 1);
    if odometer.metres >= next as f32 {
        let line = format!("{} m at tick {}", next, (api.tick)(world));
        let text = (api.text)(world, line.as_ptr(), line.len() as u64);
        let item = &text as *const abi::Handle as *const u8;
        (api.push)(world, &mut odometer.log, ITEM_SIZE, item);
    }
}

unsafe extern "C" fn drive(invocation: *mut abi::Invocation) -> bool {
    let batch = &*(*invocation).batch;
    let column = ((*batch.world).api.write)(batch, ODOMETER_ID.load(Ordering::Relaxed));
    for odometer in std::slice::from_raw_parts_mut(column as *mut Odometer, batch.count as usize) {
        assert!(odometer.speed >= 0.0, "an odometer cannot run backwards");
        odometer.metres += odometer.speed * batch.dt;
        keep_log(batch.world, odometer);
    }
    true
}

unsafe extern "C" fn start(invocation: *mut abi::Invocation) -> bool {
    let world = (*invocation).world;
    let api = (*world).api;
    let car = (api.named)(world, b"car\0".as_ptr());
    (api.add)(world, car, ODOMETER_ID.load(Ordering::Relaxed))
}

// ---- The manifest ----
// The host reads it from the file, so all of it is constant but the slot for the component's id.

static ODOMETER_ID: AtomicU32 = AtomicU32::new(0);
static DEFAULT_SPEED: f32 = 60.0;
static DEFAULT_DRIVER: &[u8; 7] = b"nobody\0"; // A text's default is a pointer to a C string.

macro_rules! text {
    ($text:expr) => {
        concat!($text, "\0").as_ptr()
    };
}

macro_rules! record {
    ($type:ty, $kind:expr) => {
        abi::Record {
            struct_size: size_of::<$type>() as u32,
            kind: $kind,
            file: text!(file!()),
            line: line!(),
            sequence: 0,
        }
    };
}

static IDENTITY: abi::Identity = abi::Identity {
    record: record!(abi::Identity, abi::RECORD_PLUGIN),
    name: text!("odometer"),
    version: text!("1.0.0"),
};

macro_rules! field_type {
    ($name:expr, $storage:ty, $kind:expr, $item:expr) => {
        abi::Type {
            record: record!(abi::Type, abi::RECORD_TYPE),
            name: text!($name),
            key: null(),
            id: None,
            base: $item,
            members: null(),
            member_count: 0,
            member_stride: 0,
            kind: $kind,
            role: 0,
            size: size_of::<$storage>() as u32,
            align: align_of::<$storage>() as u32,
        }
    };
}

static FLOAT: abi::Type = field_type!("f32", f32, abi::KIND_FLOAT, None);
static TEXT: abi::Type = field_type!("text", abi::Handle, abi::KIND_TEXT, None);
static LOG: abi::Type = field_type!("Log", abi::Handle, abi::KIND_LIST, Some(&TEXT));

static FIELDS: [abi::Field; 4] = [
    abi::Field {
        declarator: text!("metres"),
        r#type: &FLOAT,
        default_value: null(),
        offset: 0,
        size: 4,
    },
    abi::Field {
        declarator: text!("speed"),
        r#type: &FLOAT,
        default_value: &DEFAULT_SPEED as *const f32 as *const u8,
        offset: 4,
        size: 4,
    },
    abi::Field {
        declarator: text!("driver"),
        r#type: &TEXT,
        default_value: &DEFAULT_DRIVER as *const &[u8; 7] as *const u8,
        offset: 8,
        size: 8,
    },
    abi::Field {
        declarator: text!("log"),
        r#type: &LOG,
        default_value: null(),
        offset: 16,
        size: 8,
    },
];

static ODOMETER: abi::Type = abi::Type {
    record: record!(abi::Type, abi::RECORD_TYPE),
    name: text!("Odometer"),
    key: text!("odometer:odometer"),
    id: Some(&ODOMETER_ID),
    base: None,
    members: FIELDS.as_ptr(),
    member_count: FIELDS.len() as u32,
    member_stride: size_of::<abi::Field>() as u32,
    kind: abi::KIND_STRUCT,
    role: abi::ROLE_COMPONENT,
    size: size_of::<Odometer>() as u32,
    align: align_of::<Odometer>() as u32,
};

static DRIVE_TERMS: [abi::Term; 1] = [abi::Term {
    r#type: Some(&ODOMETER),
    text: null(),
    kind: abi::TERM_WRITE,
    value: 0,
}];

static DRIVE: abi::Callback = abi::Callback {
    record: record!(abi::Callback, abi::RECORD_CALLBACK),
    name: text!("drive"),
    run: drive,
    r#type: None,
    text: null(),
    terms: DRIVE_TERMS.as_ptr(),
    term_count: DRIVE_TERMS.len() as u32,
    term_stride: size_of::<abi::Term>() as u32,
    kind: abi::CALLBACK_SYSTEM,
    value: abi::PHASE_TICK,
};

static START: abi::Callback = abi::Callback {
    record: record!(abi::Callback, abi::RECORD_CALLBACK),
    name: text!("start"),
    run: start,
    r#type: None,
    text: null(),
    terms: null(),
    term_count: 0,
    term_stride: size_of::<abi::Term>() as u32,
    kind: abi::CALLBACK_LOAD,
    value: 0,
};

static RECORDS: [&abi::Record; 4] = [
    &IDENTITY.record,
    &ODOMETER.record,
    &DRIVE.record,
    &START.record,
];

#[export_name = "rh_plugin"]
static MANIFEST: abi::Manifest = abi::Manifest {
    magic: abi::MAGIC,
    struct_size: size_of::<abi::Manifest>() as u32,
    abi_level: abi::LEVEL,
    flags: 0,
    records: RECORDS.as_ptr(),
    records_end: RECORDS.as_ptr().wrapping_add(RECORDS.len()),
};
