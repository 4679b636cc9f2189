# Sets up what is missing, and runs the tests. The arguments are those of `cargo test`.
& "$PSScriptRoot/set-up.ps1"
if ($LASTEXITCODE) { exit $LASTEXITCODE }
# PowerShell has made a list of each argument that had commas.
cargo test --manifest-path "$PSScriptRoot/../Cargo.toml" @($args | ForEach-Object { $_ -join ',' })
exit $LASTEXITCODE
