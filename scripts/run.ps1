# Sets up what is missing, and runs the suite. The arguments are those of `mtp-conformance run`.
& "$PSScriptRoot/set-up.ps1"
if ($LASTEXITCODE) { exit $LASTEXITCODE }
# PowerShell has made a list of each argument that had commas.
cargo run --manifest-path "$PSScriptRoot/../Cargo.toml" '--' run @($args | ForEach-Object { $_ -join ',' })
exit $LASTEXITCODE
