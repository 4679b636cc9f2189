namespace MtpDrain.Client;

/// <summary>A test or a group of tests, in one state.</summary>
/// <param name="Uid">Its identity. Several results may share one: data rows, attempts and cleanup failures.</param>
/// <param name="DisplayName">What to call it.</param>
public sealed record TestNode(string Uid, string DisplayName)
{
    /// <summary>The UID of its parent, if it has one.</summary>
    public string? ParentUid { get; init; }

    /// <summary>Whether it is a container of tests, and not a test.</summary>
    public bool IsGroup { get; init; }

    /// <summary>Its state.</summary>
    public TestState State { get; init; }

    /// <summary>Whether no further attempt will replace this result. Only positive evidence makes it true.</summary>
    public bool IsFinal { get; init; }

    /// <summary>Whether the host has said that this result is not the last attempt.</summary>
    public bool IsSuperseded { get; init; }

    /// <summary>Which attempt this is, from 1, if the host says.</summary>
    public int? Attempt { get; init; }

    /// <summary>How long it took, if the host says.</summary>
    public TimeSpan? Duration { get; init; }

    /// <summary>Why it failed, or was skipped.</summary>
    public string? ErrorMessage { get; init; }

    /// <summary>Where it failed.</summary>
    public string? ErrorStackTrace { get; init; }

    /// <summary>The full name of its class, if the host says.</summary>
    public string? TypeName { get; init; }

    /// <summary>The name of its method, if the host says. It may include the parameters' types.</summary>
    public string? MethodName { get; init; }

    /// <summary>Its source file, if the host says.</summary>
    public string? FilePath { get; init; }

    /// <summary>Its first line in <see cref="FilePath"/>, if the host says.</summary>
    public int? Line { get; init; }

    /// <summary>Whether the test has ended in this state. A canceled test has ended, but has no outcome.</summary>
    public bool IsResult => State is not (TestState.Unknown or TestState.Discovered or TestState.InProgress);

    /// <summary>Whether its state is any of the three kinds of failure: failed, error or timed out.</summary>
    public bool IsFailure => State is TestState.Failed or TestState.Error or TestState.TimedOut;

    /// <summary>Whether it is a failure that no retry will replace, and so justifies a stop.</summary>
    public bool IsFinalFailure => IsFailure && IsFinal;
}

/// <summary>The state of a <see cref="TestNode"/>.</summary>
public enum TestState
{
    /// <summary>It has no state, or one that this version does not know.</summary>
    Unknown,

    /// <summary>It exists. In a run, this means that it has no outcome.</summary>
    Discovered,

    /// <summary>It has started.</summary>
    InProgress,

    /// <summary>It passed.</summary>
    Passed,

    /// <summary>It is ignored, or decided nothing.</summary>
    Skipped,

    /// <summary>An assertion failed.</summary>
    Failed,

    /// <summary>It threw.</summary>
    Error,

    /// <summary>Its own timeout expired.</summary>
    TimedOut,

    /// <summary>A stop left it with no outcome: neither a pass nor a failure.</summary>
    Canceled,
}
