//! A plugin's message: its kind, and bytes that only the plugin understands.

use serde::de::{self, Deserialize, Deserializer};
use serde::ser::{self, Serialize, Serializer};
use serde_json::json;

use super::payload::Payload;
use super::plugin::{Kind, Plugin};
use super::reply::{Reply, serialize_json};

pub struct Message {
    pub kind: &'static Kind,
    pub payload: Payload,
}

/// Lets a serializer take a slice whole, not byte by byte.
struct Whole<'a>(&'a [u8]);

impl Serialize for Whole<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// The compact form holds the plugin's number, and so has a meaning only in this process.
impl Serialize for Message {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.describe(serializer);
        }
        (self.kind.plugin.number.to_le_bytes(), self.kind.number as u8, Whole(self.payload.bytes()))
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Message, D::Error> {
        let (plugin, kind, bytes) = <([u8; 4], u8, &[u8])>::deserialize(deserializer)?;
        let kind = Plugin::numbered(u32::from_le_bytes(plugin)).and_then(|plugin| plugin.kind(kind.into()));
        let kind = kind.ok_or_else(|| de::Error::custom("no loaded plugin sent this message"))?;
        Ok(Message { kind, payload: Payload::new(bytes) })
    }
}

impl Message {
    fn describe<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Kind { plugin, number, name } = self.kind;
        let bytes = self.payload.bytes();
        let Some(describe) = plugin.entries.describe_message else {
            let fields = match bytes.as_chunks() {
                ([], []) => json!({}),
                (words, []) => json!({ "words": words.iter().copied().map(u64::from_ne_bytes).collect::<Vec<_>>() }),
                _ => json!({ "bytes": bytes }),
            };
            return json!({ name: fields }).serialize(serializer);
        };
        let written = Reply::to(plugin, |reply| {
            // SAFETY: the bytes and the reply outlive the call.
            unsafe { describe(*number, bytes.as_ptr(), bytes.len(), reply) }
        });
        serialize_json("describe_message", &written.map_err(ser::Error::custom)?.1, serializer)
    }
}
