using MtpDrain.Client.Processes;
using MtpDrain.Client.Protocol;

namespace MtpDrain.Client;

/// <summary>
/// One test app that runs as a server. Any thread may use it. <see cref="WarmHost"/> is simpler, and replaces a host
/// that cannot be reused.
/// </summary>
public sealed class TestHost : IAsyncDisposable
{
    private readonly HostProcess _process;
    private readonly Controller? _controller;

    internal TestHost(HostProcess process, Connection connection, Controller? controller)
        => (_process, Connection, _controller) = (process, connection, controller);

    /// <summary>What the client and the host have agreed on.</summary>
    public HostCapabilities Capabilities => Connection.Capabilities;

    /// <summary>The ID of the process that was started. If the app has a controller, this is the controller.</summary>
    public int ProcessId => _process.Id;

    /// <summary>The exit code of that process, once it has exited.</summary>
    public int? ExitCode => _process.Exited.IsCompletedSuccessfully ? _process.Exited.Result : null;

    /// <summary>
    /// The artifacts of the app's controller process, such as the file of <c>--report-trx</c>. They belong to no run,
    /// and are all there once <see cref="ExitAsync"/> has completed.
    /// </summary>
    public IReadOnlyList<Artifact> ControllerArtifacts => _controller?.Artifacts ?? [];

    internal Connection Connection { get; }

    /// <summary>
    /// Starts a test app as a server, and negotiates with it. If the app is a controller, this follows it to the real
    /// host. A launch that fails or is cancelled leaves no process.
    /// </summary>
    /// <param name="options">The app, and how to start it.</param>
    /// <param name="cancellationToken">Cancels the launch. It has no effect afterwards.</param>
    /// <exception cref="TestHostException">The app did not start, connect or answer as a host.</exception>
    public static Task<TestHost> LaunchAsync(HostOptions options, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(options);
        return Launcher.LaunchAsync(options, cancellationToken);
    }

    /// <summary>Starts a run, and returns at once.</summary>
    /// <param name="request">What to run. The default is every test.</param>
    /// <exception cref="InvalidOperationException">
    /// The run ID has been used, an earlier request has not drained, or the host is not reusable. Nothing was sent.
    /// </exception>
    public TestOperation StartRun(TestRequest? request = null) => Start(RequestKind.Run, request);

    /// <summary>Starts a discovery, and returns at once.</summary>
    /// <param name="request">What to discover. The default is every test.</param>
    /// <exception cref="InvalidOperationException">As for <see cref="StartRun"/>.</exception>
    public TestOperation StartDiscovery(TestRequest? request = null) => Start(RequestKind.Discovery, request);

    /// <summary>
    /// Asks the host to exit. Then kills whatever is left of its process tree, and verifies that it is gone.
    /// </summary>
    /// <param name="timeout">How long the host may take to finish what is pending, and to exit by itself.</param>
    /// <exception cref="InvalidOperationException">It was called by an update handler.</exception>
    /// <exception cref="TestHostException">A process survived.</exception>
    public Task ExitAsync(TimeSpan timeout)
    {
        Connection.ThrowIfInHandler();
        return Connection.ExitAsync(Waits.Checked(timeout));
    }

    /// <summary>Aborts what is pending, kills the process tree, and completes once it has exited.</summary>
    /// <exception cref="InvalidOperationException">It was called by an update handler.</exception>
    /// <exception cref="TestHostException">A process survived.</exception>
    public Task DiscardAsync()
    {
        Connection.ThrowIfInHandler();
        return Connection.DiscardAsync();
    }

    /// <summary>The same as <see cref="DiscardAsync"/>.</summary>
    public ValueTask DisposeAsync() => new(DiscardAsync());

    internal TestOperation Start(RequestKind kind, TestRequest? request)
        => Connection.TryStart(kind, request ?? new(), out string? refusal)
            ?? throw new InvalidOperationException(refusal);
}
