//! What drain is worth to a mutation tester: the sample's whole campaign, with it and without it.

use std::thread;

use crate::rig::Result;
use crate::sample::Sample;
use crate::{Figure, Goal};

const MUTANTS: usize = 200;

pub fn campaign() -> Result<Figure> {
    let sample = &Sample::build();
    // The three run at once, since they mostly wait: only the restarts take much of a core.
    let ways: [&[&str]; 3] = [&[], &["--restart"], &["--run-to-end"]];
    let campaigns =
        thread::scope(|scope| ways.map(|way| scope.spawn(move || sample.run(MUTANTS, way))).map(|it| it.join()));
    let [Ok(reuse), Ok(restart), Ok(to_the_end)] = campaigns else { return Err("the sample failed".into()) };
    let verdicts = reuse.verdicts();
    if verdicts.len() != MUTANTS || verdicts != restart.verdicts() || verdicts != to_the_end.verdicts() {
        return Err("the three ways did not give the same verdict on every mutant".into());
    }

    let [reuse, restart, to_the_end] = [reuse, restart, to_the_end].map(|campaign| campaign.figure("seconds"));
    let detail = format!("run to the end {to_the_end:.0} s, restart {restart:.0} s, reuse {reuse:.0} s");
    Ok(Figure { key: "campaign".to_owned(), value: restart.min(to_the_end) / reuse, goal: Goal::AtLeast(3.0), detail })
}
