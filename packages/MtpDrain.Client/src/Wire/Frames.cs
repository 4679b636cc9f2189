using System.Buffers;
using System.Text;
using System.Text.Json;

namespace MtpDrain.Client.Wire;

/// <summary>Builds whole frames. Text is escaped to ASCII, since older hosts read a length as characters.</summary>
internal static class Frames
{
    /// <summary>The ID of <c>initialize</c>. Later requests take the numbers after it.</summary>
    public const long InitializeId = 1;

    /// <summary>What is not offered is left out, as an older client would.</summary>
    public static byte[] Initialize(HostOptions options) => Call(InitializeId, Methods.Initialize, json =>
    {
        json.WriteNumber("processId", Environment.ProcessId);
        json.WriteStartObject("clientInfo");
        json.WriteString("name", "MtpDrain.Client");
        json.WriteString("version", "1.0.0");
        json.WriteEndObject();
        json.WriteStartObject("capabilities");
        json.WriteStartObject("testing");
        json.WriteBoolean("debuggerProvider", false);
        if (options.OfferDrain)
        {
            json.WriteBoolean("cancellationDrain", true);
        }

        if (options.OfferFinality)
        {
            json.WriteBoolean("outcomeFinality", true);
        }

        json.WriteEndObject();
        json.WriteEndObject();
    });

    public static byte[] Request(long id, string method, Guid runId, IEnumerable<TestNode>? tests)
        => Call(id, method, json => WriteSelection(json, runId, tests));

    public static byte[] Cancel(long id) => Call(null, Methods.Cancel, json => json.WriteNumber("id", id));

    public static byte[] Exit() => Call(null, Methods.Exit, _ => { });

    public static byte[] MethodNotFound(HostRequest request) => Frame(json =>
    {
        json.WritePropertyName("id");
        json.WriteRawValue(request.Id);
        json.WriteStartObject("error");
        json.WriteNumber("code", RpcError.MethodNotFound);
        json.WriteString("message", "This client serves no requests.");
        json.WriteEndObject();
    });

    private static void WriteSelection(Utf8JsonWriter json, Guid runId, IEnumerable<TestNode>? tests)
    {
        json.WriteString("runId", runId);
        if (tests is null)
        {
            return;
        }

        json.WriteStartArray("tests");
        foreach (TestNode test in tests)
        {
            json.WriteStartObject();
            json.WriteString("uid", test.Uid);
            json.WriteString("display-name", test.DisplayName);
            json.WriteEndObject();
        }

        json.WriteEndArray();
    }

    private static byte[] Call(long? id, string method, Action<Utf8JsonWriter> writeParameters) => Frame(json =>
    {
        if (id is long number)
        {
            json.WriteNumber("id", number);
        }

        json.WriteString("method", method);
        json.WriteStartObject("params");
        writeParameters(json);
        json.WriteEndObject();
    });

    private static byte[] Frame(Action<Utf8JsonWriter> writeMembers)
    {
        ArrayBufferWriter<byte> body = new();
        using (Utf8JsonWriter json = new(body))
        {
            json.WriteStartObject();
            json.WriteString("jsonrpc", "2.0");
            writeMembers(json);
            json.WriteEndObject();
        }

        string headers = $"Content-Length: {body.WrittenCount}\r\nContent-Type: application/testingplatform\r\n\r\n";
        return [.. Encoding.ASCII.GetBytes(headers), .. body.WrittenSpan];
    }
}
