namespace MtpDrain.Client;

/// <summary>What to run or discover, and when to stop.</summary>
public sealed record TestRequest
{
    /// <summary>The run ID. The default is a new one each time. A host takes each ID only once.</summary>
    public Guid? RunId { get; init; }

    /// <summary>The tests, as a discovery gave them. Null selects every test, and an empty list none.</summary>
    public IReadOnlyCollection<TestNode>? Tests { get; init; }

    /// <summary>Whether to request a stop at the first failure that is known to be final.</summary>
    public bool StopOnFinalFailure { get; init; }

    /// <summary>How long after its start to request a stop. The default is never.</summary>
    public TimeSpan TimeLimit { get; init => field = Waits.Checked(value); } = Timeout.InfiniteTimeSpan;

    /// <summary>
    /// How long the host may take to answer a stop, before the client kills it. The default is five seconds.
    /// </summary>
    public TimeSpan DrainTimeout { get; init => field = Waits.Checked(value); } = TimeSpan.FromSeconds(5);

    /// <summary>
    /// Gets this request's updates, in order, on the thread that reads the connection. It may call
    /// <see cref="TestOperation.RequestStop()"/>, and must not block. If it throws, the host is discarded, and
    /// <see cref="TestOperation.WaitAsync"/> throws that exception.
    /// </summary>
    public Action<TestOperation, IReadOnlyList<TestNode>>? OnUpdate { get; init; }
}
