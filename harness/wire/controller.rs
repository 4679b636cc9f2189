//! Some options, such as `--report-trx`, make a test app start itself again as a child. The parent is a controller. It
//! connects first and answers `initialize`; the real host then connects to the same port.

use serde_json::Value;

use super::Frame;

impl Frame {
    /// Whether this is a controller's response to `initialize`.
    pub fn announces_a_controller(&self) -> bool {
        let message: Value = serde_json::from_slice(self.body()).unwrap_or_default();
        message["result"]["capabilities"]["testing"]["multipleConnectionProvider"] == true
    }
}
