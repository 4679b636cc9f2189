namespace MtpDrain.Client;

/// <summary>The end of a run or a discovery.</summary>
public sealed record TestOutcome
{
    /// <summary>The request's run ID.</summary>
    public required Guid RunId { get; init; }

    /// <summary>How it ended.</summary>
    public required OutcomeStatus Status { get; init; }

    /// <summary>
    /// Why a stop was first requested. A run that finished before the stop arrived is still completed.
    /// </summary>
    public StopReason StopReason { get; init; }

    /// <summary>Why it was aborted, if it was.</summary>
    public Abort? Abort { get; init; }

    /// <summary>Whether the host may serve another request.</summary>
    public required HostReuse Reuse { get; init; }

    /// <summary>For people: why <see cref="Reuse"/> is <see cref="HostReuse.No"/>.</summary>
    public string? NotReusableReason { get; init; }

    /// <summary>
    /// A run's results in order of arrival, superseded attempts included, or a discovery's nodes. After a stop or an
    /// abort they are partial.
    /// </summary>
    public IReadOnlyList<TestNode> Results { get; init; } = [];

    /// <summary>The artifacts that arrived.</summary>
    public IReadOnlyList<Artifact> Artifacts { get; init; } = [];

    /// <summary>
    /// The failures that stand. In a completed run, those are all that were not superseded. In any other they are only
    /// the final ones, since a retry may have been cut short.
    /// </summary>
    public IEnumerable<TestNode> Failures => Results.Where(IsStandingFailure);

    /// <summary>
    /// The <see cref="Failures"/> that had arrived before any stop was requested. A later one may be the stop's doing:
    /// a test can catch its cancellation and then fail, or its cleanup can meet a set-up that was cut short.
    /// </summary>
    public IEnumerable<TestNode> FailuresBeforeStop
        => Results.Take(ResultsBeforeStop ?? Results.Count).Where(IsStandingFailure);

    internal int? ResultsBeforeStop { get; init; }

    private bool IsStandingFailure(TestNode result)
        => Status == OutcomeStatus.Completed ? result.IsFailure && !result.IsSuperseded : result.IsFinalFailure;
}

/// <summary>How a run or a discovery ended.</summary>
public enum OutcomeStatus
{
    /// <summary>The host did all of the work, even if a stop was requested.</summary>
    Completed,

    /// <summary>The host cut work short, and has answered.</summary>
    Stopped,

    /// <summary>The request got no proper answer. <see cref="TestOutcome.Abort"/> says why.</summary>
    Aborted,
}

/// <summary>Why a stop was requested.</summary>
public enum StopReason
{
    /// <summary>None was.</summary>
    None,

    /// <summary>The caller called <see cref="TestOperation.RequestStop()"/>.</summary>
    Requested,

    /// <summary>A final failure arrived, and the request has <see cref="TestRequest.StopOnFinalFailure"/>.</summary>
    FinalFailure,

    /// <summary>The request's <see cref="TestRequest.TimeLimit"/> passed.</summary>
    TimeLimit,
}

/// <summary>Whether a host may serve another request.</summary>
public enum HostReuse
{
    /// <summary>It may not. Discard it before you change anything that its tests read.</summary>
    No,

    /// <summary>
    /// Nobody stopped it, but it has no drain, so code may still be running. MSTest, for example, reports an expired
    /// <c>[Timeout]</c> as a plain failure and leaves that test running. You may go on if you accept that risk.
    /// </summary>
    Unknown,

    /// <summary>It may: it has negotiated drain, and says that none of the request's code is running.</summary>
    Reusable,
}

/// <summary>Why a request got no proper answer.</summary>
/// <param name="Cause">The kind of reason.</param>
/// <param name="Message">The details, for people.</param>
/// <param name="ErrorCode">For <see cref="AbortCause.Rejected"/>, the host's JSON-RPC error code.</param>
public sealed record Abort(AbortCause Cause, string Message, int? ErrorCode = null);

/// <summary>
/// The kinds of <see cref="Abort"/>. For all but <see cref="Rejected"/>, the client has killed the host's process
/// tree, and has seen it exit.
/// </summary>
public enum AbortCause
{
    /// <summary>The host did not answer a stop in time.</summary>
    DrainTimeout,

    /// <summary>The caller discarded the host.</summary>
    Discarded,

    /// <summary>The host exited, or a read or a write failed.</summary>
    HostLost,

    /// <summary>The host sent something that is not a valid message.</summary>
    ProtocolError,

    /// <summary>The host answered with an error. <see cref="TestOutcome.Reuse"/> says whether it can go on.</summary>
    Rejected,
}
