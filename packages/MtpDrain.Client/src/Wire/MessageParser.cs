using System.Text.Json;
using System.Text.Unicode;

namespace MtpDrain.Client.Wire;

/// <summary>
/// Reads the body of a frame. Members that it does not know are ignored, so that the protocol can grow.
/// </summary>
internal static class MessageParser
{
    /// <exception cref="InvalidDataException">The body is no message.</exception>
    public static Message Parse(ReadOnlyMemory<byte> body, Finality finality)
    {
        if (!Utf8.IsValid(body.Span))
        {
            throw new InvalidDataException("a message is not UTF-8");
        }

        try
        {
            // Nearly all bytes are in test updates, so those are read in one pass, and with no document.
            if (TestUpdateParser.TryParse(body.Span, finality) is TestUpdate update)
            {
                return update;
            }

            using var document = JsonDocument.Parse(body);
            return Parse(document.RootElement);
        }
        catch (JsonException error)
        {
            throw new InvalidDataException($"a message is not valid JSON: {error.Message}", error);
        }
        catch (Exception error) when (error is InvalidOperationException or FormatException)
        {
            throw new InvalidDataException($"a member of a message has the wrong type: {error.Message}", error);
        }
    }

    public static Guid? ParseRunId(string? text) => Guid.TryParse(text, out Guid runId) ? runId : null;

    private static Message Parse(JsonElement envelope)
    {
        if (Member(envelope, "method")?.GetString() is not string method)
        {
            return ParseResponse(envelope);
        }

        if (Member(envelope, "id") is JsonElement id)
        {
            return new HostRequest(id.GetRawText());
        }

        JsonElement? parameters = Member(envelope, "params");
        return method == Methods.AttachmentUpdate
            ? new AttachmentUpdate(ParseRunId(Member(parameters, "runId")?.GetString()), ParseArtifacts(parameters))
            : new OtherNotification();
    }

    private static Response ParseResponse(JsonElement envelope)
    {
        RpcError? error = Member(envelope, "error") is JsonElement found ? ParseError(found) : null;
        if (error is null && !envelope.TryGetProperty("result", out _))
        {
            throw new InvalidDataException("a message has no method, no result and no error");
        }

        // A request that the host could not read will never get an answer of its own.
        JsonElement id = Member(envelope, "id")
            ?? throw new InvalidDataException($"a response has no ID{(error is null ? "" : $", and has {error}")}");
        long? number = id.ValueKind == JsonValueKind.Number && id.TryGetInt64(out long value) ? value : null;
        JsonElement? result = Member(envelope, "result");
        Completion? completion = Member(result, "completion") is JsonElement member ? ParseCompletion(member) : null;
        return new Response(number, error, ParseGreeting(result), completion, ParseArtifacts(result));
    }

    private static RpcError ParseError(JsonElement error) => new(
        Member(error, "code")?.GetInt32() ?? throw new InvalidDataException("an error has no code"),
        Member(error, "message")?.GetString() ?? "");

    private static Completion ParseCompletion(JsonElement completion)
    {
        string? status = Member(completion, "status")?.GetString();
        return status is "completed" or "stopped" && Member(completion, "reusable")?.GetBoolean() is bool isReusable
            ? new Completion(status == "stopped", isReusable, Member(completion, "reason")?.GetString())
            : throw new InvalidDataException("a completion needs 'reusable', and the status 'completed' or 'stopped'");
    }

    /// <summary>A capability with any value that the contract does not name counts as absent.</summary>
    private static Greeting ParseGreeting(JsonElement? result)
    {
        JsonElement? testing = Member(Member(result, "capabilities"), "testing");
        bool Has(string capability) => Member(testing, capability)?.ValueKind == JsonValueKind.True;
        Finality finality = Member(testing, "outcomeFinality")?.ToString() switch
        {
            "explicit" => Finality.Explicit,
            "unless-superseded" => Finality.UnlessSuperseded,
            _ => Finality.None,
        };
        HostCapabilities advertised = new(Has("cancellationDrain"), finality, Has("requestIsolation"));
        return new Greeting(Member(result, "processId")?.GetInt32(), Has("multipleConnectionProvider"), advertised);
    }

    private static List<Artifact> ParseArtifacts(JsonElement? owner)
        => Member(owner, "attachments") is JsonElement attachments
            ? [.. attachments.EnumerateArray().Select(ParseArtifact)]
            : [];

    private static Artifact ParseArtifact(JsonElement attachment) => new(
        Member(attachment, "uri")?.GetString(),
        Member(attachment, "display-name")?.GetString(),
        Member(attachment, "producer")?.GetString());

    /// <summary>A member of an object, unless it is absent or null.</summary>
    private static JsonElement? Member(JsonElement? owner, string name)
    {
        JsonElement member = default;
        bool isPresent = owner?.TryGetProperty(name, out member) ?? false;
        return isPresent && member.ValueKind != JsonValueKind.Null ? member : null;
    }
}
