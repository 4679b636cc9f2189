using System.ComponentModel;
using System.Diagnostics;

namespace MtpDrain.Client.Processes;

/// <summary>A test app's process, with every process that it starts.</summary>
internal sealed class HostProcess
{
    private static readonly TimeSpan KillTimeout = TimeSpan.FromSeconds(10);

    private readonly Process _process;
    private readonly IProcessTree _tree;
    private readonly HostOutput _output;

    private HostProcess(Process process, string tag, TextWriter? output)
    {
        (_process, Id) = (process, process.Id);
        _tree = OperatingSystem.IsLinux() ? new LinuxProcessTree(process, tag) : new PortableProcessTree(process);
        _output = new HostOutput(process.StandardOutput, process.StandardError, output);
        process.StandardInput.Close();
        Exited = WaitForExitAsync();
    }

    public int Id { get; }

    /// <summary>The exit code of the process itself.</summary>
    public Task<int> Exited { get; }

    public static HostProcess Start(HostOptions options, IEnumerable<string> serverArguments)
    {
        string[] command = [.. CommandFor(options.App), .. options.Arguments, .. serverArguments];
        ProcessStartInfo start = new(command[0], command[1..])
        {
            WorkingDirectory = options.WorkingDirectory,
            CreateNoWindow = true,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        foreach ((string name, string? value) in options.Environment)
        {
            if (value is null)
            {
                start.Environment.Remove(name);
            }
            else
            {
                start.Environment[name] = value;
            }
        }

        // Each host has a variable of its own, so that the hosts of a tool that is itself being tested keep both.
        string tag = $"MTPDRAIN_HOST_{Guid.NewGuid():N}";
        start.Environment[tag] = "1";
        try
        {
            return new HostProcess(Process.Start(start)!, tag, options.Output);
        }
        catch (Win32Exception error)
        {
            throw new TestHostException($"Cannot start {options.App}: {error.Message}", error);
        }
    }

    /// <inheritdoc cref="IProcessTree.Claim"/>
    public bool Claim(int processId) => processId == Id || _tree.Claim(processId);

    public string DescribeOutput() => _output.Describe();

    /// <summary>
    /// Kills the process and its descendants, and completes once they are all gone. Call it only once.
    /// </summary>
    /// <exception cref="TestHostException">A process survived.</exception>
    public async Task KillTreeAsync()
    {
        // Only a parent can wait for a process, so the descendants are polled.
        using PeriodicTimer poll = new(TimeSpan.FromMilliseconds(2));
        long began = Stopwatch.GetTimestamp();
        while (_tree.Kill() is { Count: > 0 } alive)
        {
            if (Stopwatch.GetElapsedTime(began) > KillTimeout)
            {
                throw Survivors(alive);
            }

            await poll.WaitForNextTickAsync().ConfigureAwait(false);
        }

        if (!await Exited.EndsWithinAsync(KillTimeout).ConfigureAwait(false))
        {
            throw Survivors([Id]);
        }

        await _output.Ended.EndsWithinAsync(Waits.LastWords).ConfigureAwait(false);
        _process.Dispose();
    }

    private static TestHostException Survivors(IEnumerable<int> ids) => new(
        $"The host's processes {string.Join(", ", ids)} were killed, but are still alive after {KillTimeout}. "
        + "Its tests may still be running.");

    private static string[] CommandFor(string app)
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(app);
        if (!app.EndsWith(".dll", StringComparison.OrdinalIgnoreCase))
        {
            // A bare name is looked for on the path.
            return [File.Exists(app) ? Path.GetFullPath(app) : app];
        }

        string path = Path.GetFullPath(app);
        return File.Exists(path)
            ? [FindDotnet(), path]
            : throw new TestHostException($"Cannot start {path}: there is no such file.");
    }

    private static string FindDotnet()
    {
        string name = OperatingSystem.IsWindows() ? "dotnet.exe" : "dotnet";
        string? root = Environment.GetEnvironmentVariable("DOTNET_ROOT");
        string? inRoot = string.IsNullOrEmpty(root) ? null : Path.GetFullPath(Path.Combine(root, name));
        return File.Exists(inRoot) ? inRoot : name;
    }

    private async Task<int> WaitForExitAsync()
    {
        await _process.WaitForExitAsync().ConfigureAwait(false);
        return _process.ExitCode;
    }
}
