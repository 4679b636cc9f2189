//! `--client dotnet` is compared with the built-in client's snapshots.

use crate::support::Sandbox;

#[test]
fn it_borrows_the_built_in_clients_snapshots_and_stores_only_what_differs() {
    let sandbox = Sandbox::new();
    let scenarios = "zero-results/no-tests,transport-failure/stop-not-written,protocol/unknown-method";
    let builtin = format!("run --target reference --scenario {scenarios} --snapshots own");
    let dotnet = format!("{builtin} --client dotnet --require client");
    sandbox.expect(&format!("{builtin} --accept"), 0, &["ACCEPTED"]);
    sandbox.expect(&dotnet, 0, &["reference via dotnet: 3 cases pass"]);
    sandbox.expect(&format!("{dotnet} --accept"), 0, &[]);
    assert!(!sandbox.path("own/reference/dotnet").exists());

    // The harness starts this host itself, so its exit code is still compared.
    let file = "own/reference/builtin/all/protocol__unknown-method.snap";
    sandbox.write(file, sandbox.read(file).replace("exit code 0", "exit code 9"));
    sandbox.expect(&dotnet, 1, &["exit code 9"]);
    sandbox.expect(&format!("{dotnet} --accept"), 0, &["ACCEPTED"]);
    sandbox.expect(&dotnet, 0, &[]);
    assert!(sandbox.read(file).contains("exit code 9"));
    assert!(sandbox.read(&file.replace("builtin", "dotnet")).contains("exit code 0"));
    assert!(!sandbox.path("own/reference/dotnet/all/zero-results__no-tests.snap").exists());
}
