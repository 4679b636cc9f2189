namespace MtpDrain.Client.Wire;

/// <summary>A message from a host.</summary>
internal abstract record Message;

/// <summary>Test nodes. The end marker has none, and a run ID that is no GUID is null.</summary>
internal sealed record TestUpdate(Guid? RunId, List<TestNode>? Nodes) : Message;

internal sealed record AttachmentUpdate(Guid? RunId, List<Artifact> Artifacts) : Message;

/// <summary>A request that the client must answer. Its ID is JSON text.</summary>
internal sealed record HostRequest(string Id) : Message;

/// <summary>A notification that the client has no use for, such as a log line.</summary>
internal sealed record OtherNotification : Message;

/// <summary>The answer to a request. An ID that is no integer is null, since this client never sends one.</summary>
internal sealed record Response(
    long? Id, RpcError? Error, Greeting Greeting, Completion? Completion, List<Artifact> Artifacts) : Message;

/// <summary>The members of a response to <c>initialize</c>.</summary>
internal sealed record Greeting(int? ProcessId, bool IsController, HostCapabilities Advertised);

/// <summary>How a run or a discovery ended, in the words of a host that has drain.</summary>
internal sealed record Completion(bool IsStopped, bool IsReusable, string? Reason);

internal sealed record RpcError(int Code, string Message)
{
    public const int InvalidRequest = -32600;
    public const int MethodNotFound = -32601;
    public const int InvalidParams = -32602;
    public const int Cancelled = -32800;

    // The contract's refusals. They have this meaning only with drain.
    public const int AnotherRequestIsActive = -32010;
    public const int RunIdIsActive = -32011;
    public const int HostIsNotReusable = -32012;
    public const int FilterIsNotSupported = -32013;

    public override string ToString() => FormattableString.Invariant($"error {Code}: {Message}");
}
