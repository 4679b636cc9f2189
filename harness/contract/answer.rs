//! The questions that `check` answers about a user's own app.

use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    #[strum(serialize = "Does this app speak the protocol correctly?")]
    Protocol,
    #[strum(serialize = "Does a warm host give the same results as a fresh one?")]
    WarmHost,
    #[strum(serialize = "May its host be reused after a stop?")]
    Reuse,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum YesOrNo {
    Yes,
    No,
    #[strum(serialize = "Not known")]
    NotKnown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub question: Question,
    pub is: YesOrNo,
    pub reasons: Vec<Reason>,
}

/// Some sentences, and the list that they introduce. Both may quote a host: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<String>,
}

impl<T: Into<String>> From<T> for Reason {
    fn from(text: T) -> Reason {
        Reason { text: text.into(), items: vec![] }
    }
}
