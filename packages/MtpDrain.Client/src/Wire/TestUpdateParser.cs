using System.Text;
using System.Text.Json;

namespace MtpDrain.Client.Wire;

/// <summary>Reads a test update in one pass over its bytes, and allocates only the nodes and their texts.</summary>
internal ref struct TestUpdateParser
{
    private readonly Finality _finality;
    private Utf8JsonReader _json;

    /// <summary>The name of the member whose value is the current token.</summary>
    private ReadOnlySpan<byte> _name;

    private TestUpdateParser(ReadOnlySpan<byte> body, Finality finality)
    {
        _json = new Utf8JsonReader(body);
        _finality = finality;
    }

    /// <summary>The update, or null if the body is another kind of message.</summary>
    public static TestUpdate? TryParse(ReadOnlySpan<byte> body, Finality finality)
    {
        // Hosts write the method before the parameters, so finding it reads only a few bytes twice.
        bool isTestUpdate = new TestUpdateParser(body, finality).IsTestUpdate();
        return isTestUpdate ? new TestUpdateParser(body, finality).ReadEnvelope() : null;
    }

    private bool IsTestUpdate()
    {
        _json.Read();
        Expect(JsonTokenType.StartObject, "a message is not an object");
        while (NextMember())
        {
            if (_name.SequenceEqual("method"u8))
            {
                return _json.TokenType == JsonTokenType.String && _json.ValueTextEquals(Methods.TestUpdate);
            }

            _json.Skip();
        }

        return false;
    }

    private TestUpdate ReadEnvelope()
    {
        TestUpdate? update = null;
        _json.Read();
        while (NextMember())
        {
            if (_name.SequenceEqual("params"u8))
            {
                update = ReadParameters();
            }
            else
            {
                _json.Skip();
            }
        }

        // This throws if anything follows the message.
        _json.Read();
        return update ?? throw new InvalidDataException("a test update has no 'params'");
    }

    private TestUpdate ReadParameters()
    {
        Expect(JsonTokenType.StartObject, "the 'params' of a test update is not an object");
        string? runId = null;
        List<TestNode>? nodes = null;
        while (NextMember())
        {
            if (_name.SequenceEqual("runId"u8))
            {
                runId = _json.GetString();
            }
            else if (_name.SequenceEqual("changes"u8))
            {
                nodes = ReadChanges();
            }
            else
            {
                _json.Skip();
            }
        }

        return runId is null
            ? throw new InvalidDataException("a test update has no 'runId'")
            : new TestUpdate(MessageParser.ParseRunId(runId), nodes);
    }

    private List<TestNode> ReadChanges()
    {
        Expect(JsonTokenType.StartArray, "the 'changes' of a test update is not a list");
        List<TestNode> nodes = [];
        TestNode? previous = null;
        while (_json.Read() && _json.TokenType != JsonTokenType.EndArray)
        {
            nodes.Add(previous = ReadChange(previous));
        }

        return nodes;
    }

    private TestNode ReadChange(TestNode? previous)
    {
        Expect(JsonTokenType.StartObject, "a change is not an object");
        NodeMembers node = default;
        while (NextMember())
        {
            if (_name.SequenceEqual("node"u8))
            {
                Expect(JsonTokenType.StartObject, "a node is not an object");
                while (NextMember())
                {
                    ReadNodeMember(ref node, previous);
                }
            }
            else if (_name.SequenceEqual("parent"u8))
            {
                node.ParentUid = TextLike(previous?.ParentUid);
            }
            else
            {
                _json.Skip();
            }
        }

        return node.ToNode(_finality);
    }

    private void ReadNodeMember(ref NodeMembers node, TestNode? previous)
    {
        ReadOnlySpan<byte> name = _name;
        if (name.SequenceEqual("uid"u8)) node.Uid = _json.GetString();
        else if (name.SequenceEqual("display-name"u8)) node.DisplayName = _json.GetString();
        else if (name.SequenceEqual("node-type"u8)) node.IsGroup = _json.ValueTextEquals("group"u8);
        else if (name.SequenceEqual("execution-state"u8)) node.State = ReadState();
        else if (name.SequenceEqual("outcome.is-final"u8)) node.IsMarkedFinal = _json.GetBoolean();
        else if (name.SequenceEqual("retry.is-superseded"u8)) node.IsSuperseded = _json.GetBoolean();
        else if (name.SequenceEqual("retry.attempt"u8)) node.Attempt = _json.GetInt32();
        else if (name.SequenceEqual("time.duration-ms"u8)) node.Milliseconds = _json.GetDouble();
        else if (name.SequenceEqual("error.message"u8)) node.ErrorMessage = _json.GetString();
        else if (name.SequenceEqual("error.stacktrace"u8)) node.ErrorStackTrace = _json.GetString();
        else if (name.SequenceEqual("location.type"u8)) node.TypeName = TextLike(previous?.TypeName);
        else if (name.SequenceEqual("location.method"u8)) node.MethodName = TextLike(previous?.MethodName);
        else if (name.SequenceEqual("location.file"u8)) node.FilePath = TextLike(previous?.FilePath);
        else if (name.SequenceEqual("location.line-start"u8)) node.Line = _json.GetInt32();
        else _json.Skip();
    }

    private TestState ReadState()
    {
        Expect(JsonTokenType.String, "a node's state is not a string");
        ReadOnlySpan<byte> state = Unescaped();
        if (state.SequenceEqual("passed"u8)) return TestState.Passed;
        if (state.SequenceEqual("in-progress"u8)) return TestState.InProgress;
        if (state.SequenceEqual("discovered"u8)) return TestState.Discovered;
        if (state.SequenceEqual("failed"u8)) return TestState.Failed;
        if (state.SequenceEqual("skipped"u8)) return TestState.Skipped;
        if (state.SequenceEqual("error"u8)) return TestState.Error;
        if (state.SequenceEqual("timed-out"u8)) return TestState.TimedOut;
        if (state.SequenceEqual("canceled"u8) || state.SequenceEqual("cancelled"u8)) return TestState.Canceled;
        return TestState.Unknown;
    }

    /// <summary>Moves to the value of the object's next member. A member that is null counts as absent.</summary>
    private bool NextMember()
    {
        while (_json.Read() && _json.TokenType == JsonTokenType.PropertyName)
        {
            _name = Unescaped();
            _json.Read();
            if (_json.TokenType != JsonTokenType.Null)
            {
                return true;
            }
        }

        return false;
    }

    private readonly ReadOnlySpan<byte> Unescaped()
    {
        if (!_json.ValueIsEscaped)
        {
            return _json.ValueSpan;
        }

        byte[] bytes = new byte[_json.ValueSpan.Length];
        return bytes.AsSpan(0, _json.CopyString(bytes));
    }

    /// <summary>Reads a text that neighbouring nodes often share, and allocates it only if it differs.</summary>
    private string? TextLike(string? previous)
    {
        bool isPlain = _json.TokenType == JsonTokenType.String && !_json.ValueIsEscaped;
        bool isRepeated = isPlain && previous is not null && Ascii.Equals(_json.ValueSpan, previous);
        return isRepeated ? previous : _json.GetString();
    }

    private readonly void Expect(JsonTokenType token, string otherwise)
    {
        if (_json.TokenType != token)
        {
            throw new InvalidDataException(otherwise);
        }
    }
}
