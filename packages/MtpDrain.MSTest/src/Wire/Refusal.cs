using System.Text.Json;

namespace MtpDrain.MSTest.Wire;

/// <summary>An error with which the relay answers a request that the platform never sees.</summary>
internal sealed record Refusal(int Code, string Message)
{
    public static Refusal MalformedRunId { get; } = new(-32602, "A run ID must be a GUID.");

    public static Refusal Closing { get; } = new(-32600, "The host has been told to exit.");

    /// <summary>MSTest keeps a request's state in statics, so two at once would disturb each other's results.</summary>
    public static Refusal Busy { get; } =
        new(-32010, "This host serves one run or discovery at a time. Wait for the active one's response.");

    public static Refusal RunIdActive { get; } = new(-32011, "A request with this run ID is active. Use a new run ID.");

    /// <summary>MSTest would fail it half way, after the start hooks and without the end hooks.</summary>
    public static Refusal Filter { get; } = new(-32013, "MSTest takes no filter. Select tests by UID.");

    public static Refusal NotReusable(string reason)
        => new(-32012, $"This host is not reusable: {reason}. Start another.");

    public Frame ToResponse(JsonElement id) => Frame.Create(writer =>
    {
        writer.WriteStartObject();
        writer.WriteString("jsonrpc", "2.0");
        writer.WritePropertyName("id");
        id.WriteTo(writer);
        writer.WriteStartObject("error");
        writer.WriteNumber("code", Code);
        writer.WriteString("message", Message);
        writer.WriteEndObject();
        writer.WriteEndObject();
    });
}
