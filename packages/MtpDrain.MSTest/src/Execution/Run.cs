namespace MtpDrain.MSTest.Execution;

/// <summary>
/// One request: whether it has been stopped, which of the user's code is running, and how it must be answered.
/// </summary>
internal sealed class Run
{
    private readonly HashSet<Attempt> _attempts = [];
    private readonly HashSet<UserCall> _calls = [];
    private readonly List<Task> _tokenCallbacks = [];
    private volatile bool _isStopped;
    private volatile bool _isCutShort;
    private volatile string? _whyNotReusable;
    private bool _hasEnded;

    /// <summary>
    /// Guards the run, its attempts and its calls, so that a stop finds each call either running or ended.
    /// </summary>
    public object Gate { get; } = new();

    public bool IsStopped => _isStopped;

    public bool IsCutShort => _isCutShort;

    public string? WhyNotReusable => _whyNotReusable;

    public void Stop()
    {
        lock (Gate)
        {
            _isStopped = true;
            foreach (Attempt attempt in _attempts)
            {
                attempt.Signal();
            }
        }
    }

    public void ReportCutShort() => _isCutShort = true;

    public void ReportNotReusable(string reason) => _whyNotReusable ??= reason;

    /// <summary>Lets an attempt start, unless the run has been stopped or has ended.</summary>
    public bool TryAdd(Attempt attempt)
    {
        lock (Gate)
        {
            return !_isStopped && !_hasEnded && _attempts.Add(attempt);
        }
    }

    // The callers of the next four methods hold the gate.
    public void Remove(Attempt attempt) => _attempts.Remove(attempt);

    public void Add(UserCall call)
    {
        // A fixture can time out while it still waits for a thread. It must not start after the response.
        if (_hasEnded)
        {
            throw new OperationCanceledException($"The run ended before {call.Name} could start.");
        }

        _calls.Add(call);
    }

    public void Remove(UserCall call) => _calls.Remove(call);

    /// <summary>Fires a token. Its callbacks may block or throw, so they run on another thread.</summary>
    public void Cancel(CancellationTokenSource source)
    {
        Cancellation.NoteFired(source, this);
        _tokenCallbacks.Add(source.CancelAsync());
    }

    /// <summary>MSTest has finished the request, so whatever still runs has been abandoned.</summary>
    public async Task EndAsync()
    {
        Task callbacks;
        lock (Gate)
        {
            _hasEnded = true;
            callbacks = Task.WhenAll(_tokenCallbacks);
            if ((_calls.FirstOrDefault()?.Name ?? _attempts.FirstOrDefault()?.Method.Name) is string abandoned)
            {
                ReportNotReusable($"MSTest abandoned {abandoned}, which is still running");
            }
        }

        // A token's callbacks are the tests' code too.
        if (_whyNotReusable is null)
        {
            await callbacks.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }
    }
}
