//! `MtpDrain.MSTest` in users' own projects. The scenarios on `mstest-drain@V` test it against the contract.

mod awkward;
mod project;
mod set_up;
mod stops;
mod unchanged;
mod user;
mod wire;
