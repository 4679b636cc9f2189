using MtpDrain.Client.Wire;

namespace MtpDrain.Client.Protocol;

/// <summary>
/// The client's state machine: which requests await a response, and whether another may start. It does no I/O.
/// </summary>
internal sealed class RequestTable(HostCapabilities capabilities, bool wantsOverlap)
{
    private const string UnknownState = "a request ended in an unknown state";

    private readonly bool _hasDrain = capabilities.Drain;
    private readonly bool _allowsOverlap = wantsOverlap && (capabilities.RequestIsolation || !capabilities.Drain);
    private readonly HashSet<Guid> _usedIds = [];
    private readonly List<PendingRequest> _pending = [];

    /// <summary>Why the host is not reusable. It never clears.</summary>
    private string? _notReusableReason;

    public bool IsIdle => _pending.Count == 0;

    /// <summary>Why a request may not start, or null if it may.</summary>
    public string? Refusal(Guid runId)
    {
        // An ID is never used twice, so that a late update cannot pass for a new one.
        if (_usedIds.Contains(runId))
        {
            return $"The run ID {runId} has been used on this host. Give each request a new one.";
        }

        if (_notReusableReason is not null)
        {
            return $"The host cannot be reused, because {_notReusableReason}. Discard it, and launch another.";
        }

        bool isUndrained = _pending.Exists(other => !_allowsOverlap || other.IsStopping || other.IsWaitAbandoned);
        return isUndrained ? "An earlier request has not drained. Wait for it, or discard the host." : null;
    }

    public void Add(PendingRequest request)
    {
        _usedIds.Add(request.RunId);
        _pending.Add(request);
    }

    public bool Contains(PendingRequest request) => _pending.Contains(request);

    /// <summary>The request that an update belongs to. A late or foreign update has none.</summary>
    public PendingRequest? Find(Guid? runId) => _pending.Find(request => request.RunId == runId);

    /// <summary>Ends the request that a response is for, if it is pending.</summary>
    public void Answer(Response response)
    {
        if (_pending.Find(request => request.Id == response.Id) is not PendingRequest request)
        {
            return;
        }

        (OutcomeStatus status, string? notReusableReason) = Interpret(response, request);
        _pending.Remove(request);
        _notReusableReason ??= notReusableReason;
        request.Artifacts.AddRange(response.Artifacts);
        Abort? abort = status == OutcomeStatus.Aborted && response.Error is RpcError error
            ? new Abort(AbortCause.Rejected, $"The host answered with {error}", error.Code)
            : null;
        request.Outcome.SetResult(OutcomeOf(request, status, abort));
    }

    /// <summary>Admits no further request.</summary>
    public void Close(string reason) => _notReusableReason = reason;

    /// <summary>Gives up on every pending request. Nothing more is routed to them.</summary>
    public PendingRequest[] TakeAll()
    {
        PendingRequest[] all = [.. _pending];
        _pending.Clear();
        return all;
    }

    public TestOutcome OutcomeOf(PendingRequest request, OutcomeStatus status, Abort? abort) => new()
    {
        RunId = request.RunId,
        Status = status,
        StopReason = request.StopReason,
        Abort = abort,
        Reuse = _notReusableReason is not null ? HostReuse.No : _hasDrain ? HostReuse.Reusable : HostReuse.Unknown,
        NotReusableReason = _notReusableReason,
        Results = request.Results,
        ResultsBeforeStop = request.ResultsBeforeStop,
        Artifacts = request.Artifacts,
    };

    private (OutcomeStatus Status, string? NotReusableReason) Interpret(Response response, PendingRequest request)
    {
        if (response.Error is RpcError error)
        {
            return error.Code == RpcError.Cancelled && request.IsStopping
                ? (OutcomeStatus.Stopped, WhyNotReusableWithoutCompletion(request))
                : (OutcomeStatus.Aborted, WhyNotReusableAfter(error));
        }

        if (!_hasDrain || response.Completion is not Completion completion)
        {
            return (OutcomeStatus.Completed, WhyNotReusableWithoutCompletion(request));
        }

        OutcomeStatus status = completion.IsStopped ? OutcomeStatus.Stopped : OutcomeStatus.Completed;
        return (status, completion.IsReusable ? null : $"it says so: {completion.Reason ?? "it gave no reason"}");
    }

    private string? WhyNotReusableAfter(RpcError error) => error.Code switch
    {
        RpcError.InvalidRequest or RpcError.MethodNotFound or RpcError.InvalidParams => null,
        RpcError.AnotherRequestIsActive or RpcError.RunIdIsActive or RpcError.FilterIsNotSupported
            when _hasDrain => null,
        RpcError.HostIsNotReusable when _hasDrain => $"it says so: {error.Message}",
        _ => UnknownState,
    };

    private string? WhyNotReusableWithoutCompletion(PendingRequest request)
    {
        if (_hasDrain)
        {
            return UnknownState;
        }

        if (request.IsStopping)
        {
            return "it was sent a stop, and has not negotiated drain";
        }

        bool hasTimedOut = request.Results.Exists(result => result.State == TestState.TimedOut);
        return hasTimedOut ? "a test timed out, and may still be running" : null;
    }
}
