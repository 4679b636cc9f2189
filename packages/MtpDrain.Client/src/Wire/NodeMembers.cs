namespace MtpDrain.Client.Wire;

/// <summary>The members of a node as they were on the wire, and what they mean together.</summary>
internal struct NodeMembers
{
    public string? Uid, DisplayName, ParentUid, ErrorMessage, ErrorStackTrace, TypeName, MethodName, FilePath;
    public TestState State;
    public bool IsGroup;
    public bool? IsMarkedFinal, IsSuperseded;
    public int? Attempt, Line;
    public double? Milliseconds;

    private readonly bool IsMarkedNotFinal => IsMarkedFinal == false || IsSuperseded == true;

    /// <summary>A test with no outcome is never final, whatever it is marked as.</summary>
    private readonly bool HasOutcome
        => State is TestState.Passed or TestState.Skipped or TestState.Failed or TestState.Error or TestState.TimedOut;

    public readonly TestNode ToNode(Finality finality)
        => new(Uid ?? throw new InvalidDataException("a change has no node with a 'uid'"), DisplayName ?? "")
        {
            ParentUid = ParentUid,
            IsGroup = IsGroup,
            State = State,
            IsFinal = HasOutcome && !IsMarkedNotFinal && HasEvidenceOfFinality(finality),
            IsSuperseded = IsMarkedNotFinal,
            Attempt = Attempt,
            Duration = Milliseconds is >= 0 and <= uint.MaxValue ? TimeSpan.FromMilliseconds(Milliseconds.Value) : null,
            ErrorMessage = ErrorMessage,
            ErrorStackTrace = ErrorStackTrace,
            TypeName = TypeName,
            MethodName = MethodName,
            FilePath = FilePath,
            Line = Line,
        };

    private readonly bool HasEvidenceOfFinality(Finality finality)
        => IsMarkedFinal == true || IsSuperseded == false || finality == Finality.UnlessSuperseded;
}
