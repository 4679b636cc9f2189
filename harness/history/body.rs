//! A frame's body inside a line of a history, where it stands exactly as it was sent.

use std::io;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::value::RawValue;

/// Valid JSON. A `RawValue` would do, but making one reads the text twice, and the relay makes one of every frame.
#[derive(Clone, Copy, Debug)]
pub struct JsonBody<'a>(&'a str);

impl<'a> JsonBody<'a> {
    pub fn new(text: &'a str) -> serde_json::Result<JsonBody<'a>> {
        serde_json::from_str(text).map(|IgnoredAny| JsonBody(text.trim_ascii()))
    }

    pub fn get(self) -> &'a str {
        self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for JsonBody<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| JsonBody(raw.get()))
    }
}

/// For [`KeepBodies`].
impl Serialize for JsonBody<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_bytes())
    }
}

/// Writes compact JSON in which each [`JsonBody`] is itself. Nothing else in a history is bytes.
pub(super) struct KeepBodies;

impl Formatter for KeepBodies {
    fn write_byte_array<W: io::Write + ?Sized>(&mut self, writer: &mut W, body: &[u8]) -> io::Result<()> {
        writer.write_all(body)
    }
}
