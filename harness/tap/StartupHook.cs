#nullable enable

using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

/// <summary>
/// Runs before the entry point of every .NET program that a tapped client starts. An MTP server never gets to its entry
/// point: it has the tap run its command line again, and ends as that does. Every other program is left alone.
/// </summary>
internal static class StartupHook
{
    private const string Hooks = "DOTNET_STARTUP_HOOKS";

    public static void Initialize()
    {
        string? tap = Environment.GetEnvironmentVariable("MTP_CONFORMANCE_TAP");
        if (tap is null || !IsServer() || !File.Exists(tap))
        {
            return;
        }

        ProcessStartInfo start = new(tap, $"tap --instead-of {Process.GetCurrentProcess().Id}") { UseShellExecute = false };
        if (RuntimeInformation.IsOSPlatform(OSPlatform.Windows))
        {
            // Wine does not show one process's command line to another.
            start.Arguments += $" -- {Marshal.PtrToStringUni(GetCommandLineW())}";
        }

        // The real host, a controller's child and whatever a test starts must not be tapped again.
        string[] hooks = (Environment.GetEnvironmentVariable(Hooks) ?? "").Split(Path.PathSeparator);
        string own = Path.GetFileName(typeof(StartupHook).Assembly.Location);
        start.Environment[Hooks] = string.Join(Path.PathSeparator.ToString(), hooks.Where(hook => Path.GetFileName(hook) != own));
        using Process process = Process.Start(start);
        process.WaitForExit();
        Environment.Exit(process.ExitCode);
    }

    private static bool IsServer()
        => Environment.GetCommandLineArgs().Any(argument => argument.StartsWith("--client-port", StringComparison.Ordinal))
            && AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES") is string assemblies
            && assemblies.Contains($"{Path.DirectorySeparatorChar}Microsoft.Testing.Platform.dll");

    [DllImport("kernel32")]
    private static extern IntPtr GetCommandLineW();
}
