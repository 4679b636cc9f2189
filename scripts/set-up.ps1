# Makes sure that there are Cargo and a .NET SDK which the harness can use. The other PowerShell scripts start with this.
$ErrorActionPreference = 'Stop'
$checkout = Split-Path -Parent $PSScriptRoot

function Stop-SetUp([string] $problem) {
    [Console]::Error.WriteLine("error: $problem")
    exit 3
}

# It looks where the harness does (harness/targets/sdk.rs).
function Test-Sdk {
    $folders = @($env:DOTNET_ROOT) + ($env:PATH -split [IO.Path]::PathSeparator) + "$checkout/.dotnet/lib/dotnet"
    $programs = $folders | Where-Object { $_ } | ForEach-Object { [IO.Path]::Combine($_, 'dotnet.exe'); [IO.Path]::Combine($_, 'dotnet') }
    $sdks = $programs | Where-Object { Test-Path -LiteralPath $_ -PathType Leaf } | ForEach-Object { & $_ --list-sdks }
    [bool] ($sdks | Where-Object { [int] $_.Split('.')[0] -ge 10 })
}

if (-not (Get-Command cargo -ErrorAction SilentlyContinue)) {
    Stop-SetUp 'cargo is not on PATH: install Rust, with rustup for example'
}
if (-not (Test-Sdk)) {
    [Console]::Error.WriteLine("Installing the .NET 11 SDK into $checkout/.dotnet")
    $installer = Join-Path (New-Item -ItemType Directory -Force "$checkout/.dotnet") 'dotnet-install.ps1'
    Invoke-WebRequest -UseBasicParsing -Uri 'https://dot.net/v1/dotnet-install.ps1' -OutFile $installer
    & $installer -Channel 11.0 -InstallDir "$checkout/.dotnet/lib/dotnet" -NoPath
    if (-not (Test-Sdk)) {
        Stop-SetUp 'could not install the .NET 11 SDK: install it, and put it on PATH'
    }
}
exit 0
