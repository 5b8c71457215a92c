//! `rootmesh_plugin.h` in Rust. The header documents each item, and a test holds the two to one layout.

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use rootmesh_core::election::{self, Needs, Profile, Winner};

pub const ABI: u32 = 1;
pub const MAX_MESSAGE: usize = election::MAX_MESSAGE_BYTES - 8;
pub const MAX_KINDS: usize = 256;
pub const NO_BOUND: u64 = u64::MAX;
pub const NOTHING_SAVED: usize = usize::MAX;
/// The least of the declarations that need the host's entries from `set_timer` on.
pub const TIMERS: u32 = 16;
/// Stands for a diameter that the algorithm does not know.
const NO_DIAMETER: u64 = u64::MAX;

/// A value's number in the header is its index here.
pub const NEEDS: [Needs; 7] =
    [Needs::Any, Needs::OneWayRing, Needs::Ring, Needs::Tree, Needs::Torus, Needs::Hypercube, Needs::Complete];
/// Likewise.
pub const WINNERS: [Winner; 5] =
    [Winner::Any, Winner::Smallest, Winner::SmallestInitiator, Winner::Largest, Winner::LargestInitiator];

/// The parts of a profile that `declares` holds. A part's bit in the header is its index here.
pub fn declarations(profile: &mut Profile) -> [&mut bool; 14] {
    [
        &mut profile.may_lose,
        &mut profile.knows_neighbours,
        &mut profile.minimum_tree,
        &mut profile.centralized,
        &mut profile.timers,
        &mut profile.chance,
        &mut profile.stable_state,
        &mut profile.knows_size,
        &mut profile.knows_diameter,
        &mut profile.anonymous,
        &mut profile.reelects,
        &mut profile.terms,
        &mut profile.survives_crashes,
        &mut profile.survives_loss,
    ]
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shape {
    pub family: u32,
    pub rows: u32,
    pub cols: u32,
}

impl From<election::Shape> for Shape {
    #[inline]
    fn from(shape: election::Shape) -> Shape {
        // Two matches, so that the first is a look-up and not a jump: this runs at every step.
        let family = match shape {
            election::Shape::Ring => 1,
            election::Shape::Tree => 2,
            election::Shape::Torus { .. } => 3,
            election::Shape::Hypercube => 4,
            election::Shape::Complete => 5,
            _ => 0,
        };
        let (rows, cols) = if let election::Shape::Torus { rows, cols } = shape { (rows, cols) } else { (0, 0) };
        Shape { family, rows, cols }
    }
}

impl From<Shape> for election::Shape {
    #[inline]
    fn from(Shape { family, rows, cols }: Shape) -> election::Shape {
        match family {
            1 => election::Shape::Ring,
            2 => election::Shape::Tree,
            3 => election::Shape::Torus { rows, cols },
            4 => election::Shape::Hypercube,
            5 => election::Shape::Complete,
            _ => election::Shape::Graph,
        }
    }
}

#[repr(C)]
#[derive(Default)]
pub struct LinkKey {
    pub weight: f64,
    pub smaller: u64,
    pub larger: u64,
}

#[repr(C)]
pub struct Scale {
    pub size: usize,
    pub nodes: u64,
    pub links: u64,
    pub initiators: u64,
    pub shape: Shape,
    pub diameter: u64,
}

impl From<election::Scale> for Scale {
    fn from(election::Scale { nodes, links, initiators, shape, diameter, .. }: election::Scale) -> Scale {
        let diameter = diameter.unwrap_or(NO_DIAMETER);
        Scale { size: size_of::<Scale>(), nodes, links, initiators, shape: shape.into(), diameter }
    }
}

impl Scale {
    /// # Safety
    /// `scale` points to a host's scale, which in an older host is shorter.
    pub(crate) unsafe fn read(scale: *const Scale) -> election::Scale {
        // SAFETY: the caller's promise, and the diameter is read only if the scale reaches it.
        unsafe {
            let mut read =
                election::Scale::new((*scale).nodes, (*scale).links, (*scale).initiators, (*scale).shape.into());
            if (*scale).size > offset_of!(Scale, diameter) && (*scale).diameter != NO_DIAMETER {
                read.diameter = Some((*scale).diameter);
            }
            read
        }
    }
}

#[repr(C)]
pub struct Node {
    pub size: usize,
    pub host: *const Host,
    pub data: *const c_void,
    pub id: u64,
    pub degree: u32,
    pub shape: Shape,
}

#[repr(C)]
pub struct Reply {
    pub size: usize,
    pub host: *const Host,
    pub data: *const c_void,
}

/// An older host's table is shorter, so a plugin makes no reference to the whole of it.
#[repr(C)]
pub struct Host {
    pub size: usize,
    pub send: unsafe extern "C" fn(*mut Node, u32, u32, *const u8, usize) -> bool,
    pub decide: unsafe extern "C" fn(*mut Node, u64) -> bool,
    pub leader: unsafe extern "C" fn(*mut Node, *mut u64) -> bool,
    pub link_key: unsafe extern "C" fn(*mut Node, u32) -> LinkKey,
    pub fail: unsafe extern "C" fn(*mut Node, *const c_char),
    pub write: unsafe extern "C" fn(*mut Reply, *const u8, usize),
    pub fail_reply: unsafe extern "C" fn(*mut Reply, *const c_char),
    pub log_enabled: extern "C" fn(u32) -> bool,
    pub log: unsafe extern "C" fn(u32, *const c_char),
    pub lose: unsafe extern "C" fn(*mut Node) -> bool,
    pub label: unsafe extern "C" fn(*mut Node, *const c_char),
    pub group: unsafe extern "C" fn(*mut Node, *const c_char),
    pub mark: unsafe extern "C" fn(*mut Node, u32, *const c_char),
    pub set_timer: unsafe extern "C" fn(*mut Node, u32, u64),
    pub cancel_timer: unsafe extern "C" fn(*mut Node, u32),
    pub choose: unsafe extern "C" fn(*mut Node, u32) -> u32,
    pub save: unsafe extern "C" fn(*mut Node, *const u8, usize),
    pub saved: unsafe extern "C" fn(*mut Node, *mut u8, usize) -> usize,
    pub withdraw: unsafe extern "C" fn(*mut Node),
    pub enter_term: unsafe extern "C" fn(*mut Node, u64),
    pub term: unsafe extern "C" fn(*mut Node) -> u64,
    pub nodes: unsafe extern "C" fn(*mut Node) -> u64,
    pub diameter: unsafe extern "C" fn(*mut Node) -> u64,
}

impl Host {
    /// Whether the table has the entries from `set_timer` on.
    ///
    /// # Safety
    /// `host` points to a host's table, of this release or another.
    pub(crate) unsafe fn has_timers(host: *const Host) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*host).size > offset_of!(Host, diameter) }
    }
}

pub type Entry = unsafe extern "C" fn(*const Host) -> *const Table;
pub type Create = unsafe extern "C" fn(*mut Node) -> *mut c_void;
pub type Destroy = unsafe extern "C" fn(*mut c_void);
pub type Start = unsafe extern "C" fn(*mut c_void, *mut Node);
pub type Receive = unsafe extern "C" fn(*mut c_void, *mut Node, u32, u32, *const u8, usize);
/// A question about a state.
pub type Query<T> = unsafe extern "C" fn(*const c_void, *mut Reply) -> T;

#[repr(C)]
pub struct Algorithm {
    pub size: usize,
    pub name: *const c_char,
    pub formula: *const c_char,
    pub needs: u32,
    pub winner: u32,
    pub fifo: u32,
    pub kind_count: u32,
    pub kinds: *const *const c_char,
    pub data: *const c_void,
    pub create: Option<Create>,
    pub destroy: Option<Destroy>,
    pub start: Option<Start>,
    pub receive: Option<Receive>,
    pub copy: Option<Query<*mut c_void>>,
    pub write_state: Option<Query<()>>,
    pub bound: Option<unsafe extern "C" fn(*const Scale, *mut Reply) -> u64>,
    pub put_aside: Option<Query<usize>>,
    pub tree_ports: Option<Query<bool>>,
    pub describe_state: Option<Query<()>>,
    pub describe_message: Option<unsafe extern "C" fn(u32, *const u8, usize, *mut Reply)>,
    pub declares: u32,
    pub sketch: Option<unsafe extern "C" fn(*const c_void, *mut Node)>,
    pub worst_order: Option<unsafe extern "C" fn(*const Scale, *mut Reply) -> bool>,
    pub timer_count: u32,
    pub timers: *const *const c_char,
    pub timeout: Option<unsafe extern "C" fn(*mut c_void, *mut Node, u32)>,
    pub recover: Option<Start>,
    pub simulate: Option<unsafe extern "C" fn(*const u8, usize, *mut Reply) -> bool>,
}

// SAFETY: the header requires that a table lasts for good and can be used from many threads at once.
unsafe impl Send for Algorithm {}
// SAFETY: as for `Send`.
unsafe impl Sync for Algorithm {}

#[repr(C)]
pub struct Table {
    pub size: usize,
    pub abi: u32,
    pub algorithm_count: u32,
    pub algorithms: *const *const Algorithm,
    pub refusal: *const c_char,
}

/// C passes null for no bytes, which a slice may not hold.
///
/// # Safety
/// `start` is null, or points to `length` bytes that stay unchanged for `'a`.
#[inline]
pub(crate) unsafe fn bytes<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

/// # Safety
/// `start` is null, or points to text that ends in a zero byte.
pub(crate) unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(start) }.to_string_lossy().into_owned())
}
