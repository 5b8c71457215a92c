//! The calls into a plugin that are not steps, and what they write.

use std::ffi::c_char;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;

use super::plugin::Plugin;
use crate::abi;

/// What the pointer that a plugin gets really points to.
#[repr(C)]
pub struct Reply {
    shared: abi::Reply,
    bytes: Vec<u8>,
    failure: Option<String>,
}

impl Reply {
    /// Makes `call` with a reply that lives until it returns. Gives its result and what it wrote, or why it failed.
    pub fn to<T>(plugin: &Plugin, call: impl FnOnce(*mut abi::Reply) -> T) -> Result<(T, Vec<u8>), String> {
        let shared = abi::Reply { size: size_of::<abi::Reply>(), host: plugin.host, data: plugin.entries.data };
        let mut reply = Reply { shared, bytes: Vec::new(), failure: None };
        let result = call((&raw mut reply).cast());
        reply.failure.map_or(Ok((result, reply.bytes)), Err)
    }
}

pub unsafe extern "C" fn write(reply: *mut abi::Reply, bytes: *const u8, length: usize) {
    // SAFETY: the header requires the pointer that `Reply::to` made, and `length` bytes.
    unsafe { (*reply.cast::<Reply>()).bytes.extend_from_slice(abi::bytes(bytes, length)) }
}

pub unsafe extern "C" fn fail(reply: *mut abi::Reply, reason: *const c_char) {
    // SAFETY: the header requires the pointer that `Reply::to` made, and text.
    let (reply, reason) = unsafe { (&mut *reply.cast::<Reply>(), abi::text(reason)) };
    reply.failure.get_or_insert(reason.unwrap_or_else(|| "failed".to_owned()));
}

/// Serializes the JSON text that the plugin's function `entry` wrote.
pub fn serialize_json<S: Serializer>(entry: &str, text: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    let value = serde_json::from_slice::<Value>(text);
    value.map_err(|cause| S::Error::custom(format!("`{entry}` wrote no valid JSON: {cause}")))?.serialize(serializer)
}
