//! As much of rehull/abi.h as the example uses. Its comments hold here too.

use std::sync::atomic::AtomicU32;

pub const MAGIC: u32 = 0x4c4c_4852;
pub const LEVEL: u32 = 2;

pub const RECORD_PLUGIN: u32 = 1;
pub const RECORD_TYPE: u32 = 4;
pub const RECORD_CALLBACK: u32 = 6;
pub const KIND_FLOAT: u32 = 5;
pub const KIND_STRUCT: u32 = 8;
pub const KIND_TEXT: u32 = 10;
pub const KIND_LIST: u32 = 11;
pub const ROLE_COMPONENT: u32 = 1;
pub const TERM_WRITE: u32 = 2;
pub const CALLBACK_LOAD: u32 = 1;
pub const CALLBACK_SYSTEM: u32 = 4;
pub const PHASE_TICK: u32 = 2;

pub type Entity = u64;
pub type Id = u32;
/// A text or a list, which the host owns. Copying the handle copies the value.
pub type Handle = u64;
/// Ends in a NUL.
pub type Text = *const u8;

/// The table is only ever appended to, so its start will do, with gaps for what is not called.
#[repr(C)]
pub struct Api {
    pub struct_size: u32,
    pub abi_level: u32,
    _spawn_to_spawn_many: [usize; 2],
    pub named: unsafe extern "C" fn(*mut World, Text) -> Entity,
    _find_to_has: [usize; 8],
    pub add: unsafe extern "C" fn(*mut World, Entity, Id) -> bool,
    _remove_to_read: [usize; 16],
    pub write: unsafe extern "C" fn(*const Batch, Id) -> *mut u8,
    _parse_query_to_world_destroy: [usize; 17],
    pub tick: unsafe extern "C" fn(*mut World) -> u64,
    _data_to_last_error_text: [usize; 7],
    pub text: unsafe extern "C" fn(*mut World, *const u8, u64) -> Handle,
    _text_format_to_chars: [usize; 2],
    pub length: unsafe extern "C" fn(*mut World, Handle, u32) -> u32,
    _items_to_items_mut: [usize; 2],
    pub push: unsafe extern "C" fn(*mut World, *mut Handle, u32, *const u8) -> bool,
}

#[repr(C)]
pub struct World {
    pub api: &'static Api,
}

#[repr(C)]
pub struct Batch {
    pub struct_size: u32,
    pub count: u32,
    pub world: *mut World,
    pub entities: *const Entity,
    pub dt: f32,
    pub reserved: u32,
}

#[repr(C)]
pub struct Invocation {
    pub struct_size: u32,
    pub reason: u32,
    pub world: *mut World,
    pub entity: Entity,
    pub batch: *mut Batch,
    pub value: *mut u8,
    pub previous: *const u8,
}

#[repr(C)]
pub struct Record {
    pub struct_size: u32,
    pub kind: u32,
    pub file: Text,
    pub line: u32,
    pub sequence: u32,
}

#[repr(C)]
pub struct Identity {
    pub record: Record,
    pub name: Text,
    pub version: Text,
}

#[repr(C)]
pub struct Field {
    pub declarator: Text,
    pub r#type: &'static Type,
    pub default_value: *const u8,
    pub offset: u32,
    pub size: u32,
}

#[repr(C)]
pub struct Type {
    pub record: Record,
    pub name: Text,
    pub key: Text,
    pub id: Option<&'static AtomicU32>,
    pub base: Option<&'static Type>,
    pub members: *const Field,
    pub member_count: u32,
    pub member_stride: u32,
    pub kind: u32,
    pub role: u32,
    pub size: u32,
    pub align: u32,
}

#[repr(C)]
pub struct Term {
    pub r#type: Option<&'static Type>,
    pub text: Text,
    pub kind: u32,
    pub value: i32,
}

#[repr(C)]
pub struct Callback {
    pub record: Record,
    pub name: Text,
    pub run: unsafe extern "C" fn(*mut Invocation) -> bool,
    pub r#type: Option<&'static Type>,
    pub text: Text,
    pub terms: *const Term,
    pub term_count: u32,
    pub term_stride: u32,
    pub kind: u32,
    pub value: u32,
}

#[repr(C)]
pub struct Manifest {
    pub magic: u32,
    pub struct_size: u32,
    pub abi_level: u32,
    pub flags: u32,
    pub records: *const &'static Record,
    pub records_end: *const &'static Record,
}

// Their pointers lead only to constants.
unsafe impl Sync for Record {}
unsafe impl Sync for Identity {}
unsafe impl Sync for Field {}
unsafe impl Sync for Type {}
unsafe impl Sync for Term {}
unsafe impl Sync for Callback {}
unsafe impl Sync for Manifest {}
