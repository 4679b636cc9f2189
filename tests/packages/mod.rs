//! The two NuGet packages as users get them, and the sample that consumes both.

mod sample;

use std::fs::File;
use std::io::read_to_string;

use zip::ZipArchive;

use self::sample::Sample;
use crate::support::assert_has;

/// One test, since packing and building are nearly all of its cost.
#[test]
fn the_packages_are_whole_and_the_sample_tries_every_mutant_on_one_host() {
    let sample = Sample::build();
    for id in ["MtpDrain.Client", "MtpDrain.MSTest"] {
        assert_is_whole(&sample, id);
    }

    let campaign = sample.run(21, &[]);
    let mut expected = vec!["killed by EachKilogramCostsFortyCents (1)"; 17];
    expected.extend(["killed by TheCarrierAgreesOnAHeavyParcel (1)", "survived", "survived"]);
    expected.push("killed by EachKilogramCostsFortyCents (2)");
    assert_eq!(campaign.verdicts(), expected);
    assert_eq!(campaign.figure("hosts launched"), 1.0);

    for (option, hosts) in [("--restart", 2.0), ("--run-to-end", 1.0)] {
        let without_drain = sample.run(2, &[option]);
        assert_eq!(without_drain.verdicts(), expected[..2]);
        assert_eq!(without_drain.figure("hosts launched"), hosts, "with {option}");
    }
}

fn assert_is_whole(sample: &Sample, id: &str) {
    let file = sample.0.path(&format!("feed/{id}.{}.nupkg", env!("CARGO_PKG_VERSION")));
    let mut package = ZipArchive::new(File::open(file).unwrap()).unwrap();
    let mut text_of = |name: &str| read_to_string(package.by_name(name).expect(name)).unwrap();
    assert_has(text_of("README.md"), &format!("# {id}"));
    assert_has(text_of(&format!("lib/net8.0/{id}.xml")), "<summary>");
    assert_eq!(text_of("LICENSE"), include_str!("../../LICENSE"));
    let manifest = text_of(&format!("{id}.nuspec"));
    assert_has(&manifest, r#"<license type="expression">MIT</license>"#);
    assert!(!manifest.contains("<dependency "), "{manifest}");
}
