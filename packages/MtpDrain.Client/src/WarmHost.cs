using MtpDrain.Client.Protocol;

namespace MtpDrain.Client;

/// <summary>
/// Serves one request after another on a test app. It keeps the host while that is reusable, and otherwise discards it
/// and launches another. Whenever a call ends, the host is quiet or gone, so you may change what its tests read.
/// </summary>
/// <param name="options">How to launch each host. The first is launched by the first request.</param>
public sealed class WarmHost(HostOptions options) : IAsyncDisposable
{
    private readonly HostOptions _options = options ?? throw new ArgumentNullException(nameof(options));
    private readonly CancellationTokenSource _disposal = new();
    private readonly SemaphoreSlim _turn = new(1);

    /// <summary>
    /// Whether to keep a host whose reuse is <see cref="HostReuse.Unknown"/>: it has no drain, and nobody stopped it.
    /// That saves a launch for each request, but a test that timed out may still be running. The default is false.
    /// </summary>
    public bool ReuseWithoutDrain { get; init; }

    /// <summary>The host that is being kept, if there is one.</summary>
    public TestHost? Current { get; private set; }

    /// <summary>How many hosts have been launched.</summary>
    public int Launches { get; private set; }

    /// <summary>Runs tests. A call that overlaps another waits for its turn.</summary>
    /// <param name="request">What to run, and when to stop. The default is every test, to the end.</param>
    /// <param name="cancellationToken">Discards the host. The call is cancelled once the host has exited.</param>
    /// <exception cref="TestHostException">A host could not be launched, or could not be ended.</exception>
    public Task<TestOutcome> RunAsync(TestRequest? request = null, CancellationToken cancellationToken = default)
    {
        Connection.ThrowIfInHandler();
        return ServeAsync(RequestKind.Run, request ?? new(), cancellationToken);
    }

    /// <summary>Discovers tests. A call that overlaps another waits for its turn.</summary>
    /// <param name="request">What to discover, and when to stop. The default is every test.</param>
    /// <param name="cancellationToken">Discards the host. The call is cancelled once the host has exited.</param>
    /// <exception cref="TestHostException">A host could not be launched, or could not be ended.</exception>
    public Task<TestOutcome> DiscoverAsync(TestRequest? request = null, CancellationToken cancellationToken = default)
    {
        Connection.ThrowIfInHandler();
        return ServeAsync(RequestKind.Discovery, request ?? new(), cancellationToken);
    }

    /// <summary>
    /// Cancels any call, and discards the host. To let it exit by itself, first call <see cref="TestHost.ExitAsync"/>
    /// on <see cref="Current"/>.
    /// </summary>
    public async ValueTask DisposeAsync()
    {
        Connection.ThrowIfInHandler();
        await _disposal.CancelAsync().ConfigureAwait(false);
        await _turn.WaitAsync().ConfigureAwait(false);
        await EndTurnAsync(keepsHost: false).ConfigureAwait(false);
    }

    private async Task<TestOutcome> ServeAsync(RequestKind kind, TestRequest request, CancellationToken caller)
    {
        ObjectDisposedException.ThrowIf(_disposal.IsCancellationRequested, this);
        using var cancellation = CancellationTokenSource.CreateLinkedTokenSource(caller, _disposal.Token);
        await _turn.WaitAsync(cancellation.Token).ConfigureAwait(false);
        bool keepsHost = false;
        try
        {
            TestOperation operation = await StartAsync(kind, request, cancellation.Token).ConfigureAwait(false);
            TestOutcome outcome = await operation.WaitAsync(cancellation.Token).ConfigureAwait(false);
            keepsHost = outcome.Reuse == HostReuse.Reusable
                || (outcome.Reuse == HostReuse.Unknown && ReuseWithoutDrain);
            return outcome;
        }
        finally
        {
            await EndTurnAsync(keepsHost).ConfigureAwait(false);
        }
    }

    private async Task<TestOperation> StartAsync(RequestKind kind, TestRequest request, CancellationToken cancellation)
    {
        // A host that was kept may have died since.
        if (Current?.Connection.TryStart(kind, request, out _) is TestOperation operation)
        {
            return operation;
        }

        await DiscardAsync().ConfigureAwait(false);
        Current = await TestHost.LaunchAsync(_options, cancellation).ConfigureAwait(false);
        Launches++;
        return Current.Connection.TryStart(kind, request, out string? refusal)
            ?? throw new TestHostException($"{_options.App} failed as soon as it was launched. {refusal}");
    }

    private async Task EndTurnAsync(bool keepsHost)
    {
        try
        {
            if (!keepsHost)
            {
                await DiscardAsync().ConfigureAwait(false);
            }
        }
        finally
        {
            _turn.Release();
        }
    }

    /// <summary>A host that survives this stays current, so that every later call fails too.</summary>
    private async Task DiscardAsync()
    {
        if (Current is not null)
        {
            await Current.DiscardAsync().ConfigureAwait(false);
            Current = null;
        }
    }
}
