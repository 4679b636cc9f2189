using MtpDrain.Client.Processes;
using MtpDrain.Client.Wire;

namespace MtpDrain.Client.Protocol;

/// <summary>The connection to a live host. It reads in order, dispatches updates, and enforces the deadlines.</summary>
internal sealed class Connection
{
    [ThreadStatic]
    private static bool t_isInHandler;

    private readonly HostProcess _process;
    private readonly MessageSocket _socket;
    private readonly Controller? _controller;
    private readonly Task _reading;

    /// <summary>Guards the fields below, and the state of each pending request. No handler runs under it.</summary>
    private readonly object _lock = new();
    private readonly RequestTable _requests;
    private Task? _ending;
    private bool _isExitSent;
    private long _lastId = Frames.InitializeId;

    public Connection(
        HostProcess process,
        MessageSocket socket,
        Controller? controller,
        HostCapabilities capabilities,
        bool wantsOverlap)
    {
        (_process, _socket, _controller, Capabilities) = (process, socket, controller, capabilities);
        _requests = new RequestTable(capabilities, wantsOverlap);
        lock (_lock)
        {
            // The lock keeps an early failure from ending the connection before it knows of its thread.
            _reading = MessageSocket.OnOwnThread(ReadUntilEnded);
        }

        _ = WatchWritesAsync();
        _ = WatchProcessAsync();
    }

    public HostCapabilities Capabilities { get; }

    public static void ThrowIfInHandler()
    {
        if (t_isInHandler)
        {
            throw new InvalidOperationException(
                "An update handler cannot wait for a host, because it blocks the thread that reads the response. "
                + "Request a stop there, and wait elsewhere.");
        }
    }

    public TestOperation? TryStart(RequestKind kind, TestRequest settings, out string? refusal)
    {
        long id = Interlocked.Increment(ref _lastId);
        PendingRequest request = new(id, settings.RunId ?? Guid.NewGuid(), kind, settings);
        string method = kind == RequestKind.Run ? Methods.Run : Methods.Discover;
        byte[] frame = Frames.Request(request.Id, method, request.RunId, settings.Tests);
        lock (_lock)
        {
            refusal = _requests.Refusal(request.RunId);
            if (refusal is not null)
            {
                return null;
            }

            _requests.Add(request);
            _socket.Send(frame);
        }

        _ = EnforceTimeLimitAsync(request);
        return new TestOperation(this, request);
    }

    public void Stop(PendingRequest request, StopReason reason, TimeSpan drainTimeout)
    {
        lock (_lock)
        {
            if (_requests.Contains(request) && !request.IsStopping)
            {
                request.BeginStop(reason);
                _socket.Send(Frames.Cancel(request.Id));
            }
        }

        _ = EnforceDrainTimeoutAsync(request, drainTimeout);
    }

    public void AbandonWait(PendingRequest request)
    {
        lock (_lock)
        {
            request.IsWaitAbandoned = true;
        }
    }

    public async Task ExitAsync(TimeSpan timeout)
    {
        lock (_lock)
        {
            if (_ending is null && !_isExitSent)
            {
                _isExitSent = true;
                _requests.Close("it was asked to exit");
                _socket.Send(Frames.Exit());
            }
        }

        if (await _process.Exited.EndsWithinAsync(timeout).ConfigureAwait(false))
        {
            // The response to a pending request may not have been read yet.
            await _reading.EndsWithinAsync(Waits.LastWords).ConfigureAwait(false);
        }

        await DiscardAsync().ConfigureAwait(false);
    }

    public Task DiscardAsync() => EndAsync(new Abort(AbortCause.Discarded, "it was discarded"));

    private void ReadUntilEnded()
    {
        try
        {
            while (_socket.Read(Capabilities.Finality) is Message message)
            {
                Receive(message);
            }

            Lose("it closed the connection");
        }
        catch (InvalidDataException error)
        {
            _ = EndAsync(new Abort(AbortCause.ProtocolError, $"it broke the protocol: {error.Message}"));
        }
        catch (Exception error)
        {
            Lose($"a read failed: {error.Message}");
        }
    }

    private void Receive(Message message)
    {
        switch (message)
        {
            case TestUpdate { Nodes: List<TestNode> nodes } update when Find(update.RunId) is PendingRequest request:
                Dispatch(request, nodes);
                break;
            case AttachmentUpdate update:
                Find(update.RunId)?.Artifacts.AddRange(update.Artifacts);
                break;
            case Response response:
                lock (_lock)
                {
                    _requests.Answer(response);
                }

                break;
        }
    }

    private PendingRequest? Find(Guid? runId)
    {
        lock (_lock)
        {
            return _requests.Find(runId);
        }
    }

    private void Dispatch(PendingRequest request, List<TestNode> nodes)
    {
        request.Keep(nodes);
        if (request.Settings.StopOnFinalFailure && nodes.Exists(node => node.IsFinalFailure))
        {
            Stop(request, StopReason.FinalFailure, request.Settings.DrainTimeout);
        }

        t_isInHandler = true;
        try
        {
            request.Settings.OnUpdate?.Invoke(new TestOperation(this, request), nodes);
        }
        catch (Exception error)
        {
            request.HandlerError = error;
            _ = EndAsync(new Abort(AbortCause.Discarded, $"an update handler threw: {error.Message}"));
        }
        finally
        {
            t_isInHandler = false;
        }
    }

    private async Task EnforceTimeLimitAsync(PendingRequest request)
    {
        if (!await request.Outcome.Task.EndsWithinAsync(request.Settings.TimeLimit).ConfigureAwait(false))
        {
            Stop(request, StopReason.TimeLimit, request.Settings.DrainTimeout);
        }
    }

    private async Task EnforceDrainTimeoutAsync(PendingRequest request, TimeSpan timeout)
    {
        await request.Outcome.Task.EndsWithinAsync(timeout).ConfigureAwait(false);
        lock (_lock)
        {
            if (_requests.Contains(request))
            {
                _ = EndAsync(new Abort(AbortCause.DrainTimeout, $"it did not answer a stop within {timeout}"));
            }
        }
    }

    private async Task WatchWritesAsync()
    {
        if (await _socket.WriteFailure.ConfigureAwait(false) is string failure)
        {
            Lose($"a write failed: {failure}");
        }
    }

    private async Task WatchProcessAsync()
    {
        int exitCode = await _process.Exited.ConfigureAwait(false);
        await _reading.EndsWithinAsync(Waits.LastWords).ConfigureAwait(false);
        _ = EndAsync(new Abort(AbortCause.HostLost, $"it exited with code {exitCode}"));
    }

    private void Lose(string reason)
    {
        lock (_lock)
        {
            // A host closes its socket on its way out, and must be left to finish.
            if (!(_isExitSent && _requests.IsIdle))
            {
                _ = EndAsync(new Abort(AbortCause.HostLost, reason));
            }
        }
    }

    /// <summary>Ends the host, for the first reason that is given. Its message must complete "because".</summary>
    private Task EndAsync(Abort reason)
    {
        lock (_lock)
        {
            if (_ending is null)
            {
                _requests.Close(reason.Message);
                PendingRequest[] pending = _requests.TakeAll();
                _ending = Task.Run(() => KillAndAbortAsync(pending, reason));
            }

            return _ending;
        }
    }

    private async Task KillAndAbortAsync(PendingRequest[] pending, Abort reason)
    {
        // The kill comes first: a host that sees its connection close starts to leave, and runs more code.
        Task killing = _process.KillTreeAsync();
        await killing.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        _socket.Dispose();
        await (_controller?.CloseAsync() ?? Task.CompletedTask).ConfigureAwait(false);

        // No outcome is given while a handler runs.
        await _reading.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        string output = reason.Cause == AbortCause.HostLost ? _process.DescribeOutput() : "";
        Abort abort = reason with { Message = $"The host is gone, because {reason.Message.TrimEnd('.')}.{output}" };
        foreach (PendingRequest request in pending)
        {
            if ((killing.Exception?.InnerException ?? request.HandlerError) is Exception error)
            {
                request.Outcome.SetException(error);
            }
            else
            {
                request.Outcome.SetResult(_requests.OutcomeOf(request, OutcomeStatus.Aborted, abort));
            }
        }

        await killing.ConfigureAwait(false);
    }
}
