//! Drivers: each makes one client speak the commands and reports that scenarios use.

pub mod builtin;
pub mod external;
pub mod stand_in;
