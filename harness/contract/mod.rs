//! The contract as data: its clauses, the verdicts on them, its schema, and what fixtures and drivers say.

pub mod answer;
pub mod clause;
pub mod driver;
pub mod fixture;
pub mod messages;
pub mod schema;
pub mod verdict;
