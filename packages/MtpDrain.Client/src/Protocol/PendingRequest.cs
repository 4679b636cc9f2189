namespace MtpDrain.Client.Protocol;

internal enum RequestKind { Run, Discovery }

/// <summary>A run or a discovery, from when it is admitted until it has its outcome.</summary>
internal sealed class PendingRequest(long id, Guid runId, RequestKind kind, TestRequest settings)
{
    public long Id => id;

    public Guid RunId => runId;

    public TestRequest Settings => settings;

    public StopReason StopReason { get; private set; }

    /// <summary>How many results had arrived when a stop was first requested.</summary>
    public int? ResultsBeforeStop { get; private set; }

    public bool IsStopping => StopReason != StopReason.None;

    public bool IsWaitAbandoned { get; set; }

    /// <summary>What its update handler threw.</summary>
    public Exception? HandlerError { get; set; }

    /// <summary>Only the reading thread changes this and <see cref="Artifacts"/>.</summary>
    public List<TestNode> Results { get; } = [];

    public List<Artifact> Artifacts { get; } = [];

    public TaskCompletionSource<TestOutcome> Outcome { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void BeginStop(StopReason reason) => (StopReason, ResultsBeforeStop) = (reason, Results.Count);

    public void Keep(List<TestNode> nodes)
    {
        foreach (TestNode node in nodes)
        {
            if (kind == RequestKind.Discovery || node.IsResult)
            {
                Results.Add(node);
            }
        }
    }
}
