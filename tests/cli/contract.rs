//! `docs/contract.md`, and the pages that follow from it, agree with the code.

use mtp_conformance::internals::{BuildOptions, Builder, Class, Clause, ClientLibrary, check_from_host};

use crate::support::Sandbox;

const CONTRACT: &str = include_str!("../../docs/contract.md");

fn blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    let fenced = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced.filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn it_ends_with_the_clauses() {
    let tables = Sandbox::new().expect("clauses --markdown", 0, &["`drain.quiescent`"]);
    assert!(CONTRACT.ends_with(&tables), "replace its last section with the output of `clauses --markdown`");
}

#[test]
fn its_map_names_every_proposed_clause_and_no_unknown_one() {
    let map = CONTRACT.split("\n## ").find(|section| section.starts_with("From the proposal")).unwrap();
    let names = map.split('`').skip(1).step_by(2);
    let named: Vec<Clause> = names.map(|name| name.parse().unwrap_or_else(|_| panic!("{name} is no clause"))).collect();
    let proposed = Clause::all().filter(|&it| it.class() != Class::Shipped && it != Clause::ClientWellFormed);
    assert_eq!(proposed.filter(|clause| !named.contains(clause)).collect::<Vec<_>>(), []);
}

#[test]
fn its_example_matches_the_schema() {
    for message in blocks(CONTRACT, "json") {
        assert_eq!(check_from_host(message), Ok(()));
        assert!(check_from_host(&message.replace("\"stopped\"", "\"halted\"")).is_err());
    }
}

#[test]
fn its_examples_compile_against_the_dotnet_client() {
    let settings = "<PropertyGroup><OutputType>Library</OutputType></PropertyGroup>";
    let built = ClientLibrary::Dotnet.app(
        &Builder::new(BuildOptions::default()),
        &blocks(CONTRACT, "csharp").concat(),
        settings,
    );
    built.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn the_examples_of_the_dotnet_clients_readme_compile() {
    let source = blocks(include_str!("../../packages/MtpDrain.Client/README.md"), "csharp").concat();
    let settings = "<PropertyGroup><ImplicitUsings>enable</ImplicitUsings></PropertyGroup>";
    let built = ClientLibrary::Dotnet.app(&Builder::new(BuildOptions::default()), &source, settings);
    built.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn the_coverage_page_is_current() {
    let page = std::fs::read_to_string("docs/coverage.md").unwrap();
    assert_eq!(Sandbox::new().expect("list --markdown", 0, &[]), page, "refresh it from `list --markdown`");
}
