using System.Text.Json;

using MtpDrain.MSTest.Execution;

namespace MtpDrain.MSTest.Wire;

/// <summary>
/// Rewrites a test update that follows a stop. MSTest has no state for a test with no outcome, so inside the host such
/// a test is skipped, with one of the reasons in <see cref="NoOutcome"/>.
/// </summary>
internal static class StoppedUpdate
{
    private const string State = "execution-state";

    /// <summary>The frame for the client, or null if none of its changes is left.</summary>
    public static Frame? Rewrite(Frame frame)
    {
        using JsonDocument document = JsonDocument.Parse(frame.Body);
        JsonElement message = document.RootElement;
        JsonElement changes = message.At("params", "changes");
        if (!message.At("method").Is("testing/testUpdates/tests") || changes.ValueKind != JsonValueKind.Array)
        {
            return frame;
        }

        List<JsonElement> kept = [.. changes.EnumerateArray().Where(change => !IsLeftOut(change))];
        if (kept.Count == 0)
        {
            return null;
        }

        return Frame.Create(writer => writer.WriteReplacing(message, ["params", "changes"], _ =>
        {
            writer.WriteStartArray();
            kept.ForEach(change => WriteChange(writer, change));
            writer.WriteEndArray();
        }));
    }

    /// <summary>MSTest says that a test is in progress before it asks whether to leave it out.</summary>
    private static bool IsLeftOut(JsonElement change)
        => change.At("node", State).Is("in-progress") || IsSkipped(change, NoOutcome.LeftOut);

    private static bool IsSkipped(JsonElement change, string reason)
        => change.At("node", State).Is("skipped") && change.At("node", "error.message").Is(reason);

    private static void WriteChange(Utf8JsonWriter writer, JsonElement change)
    {
        if (IsSkipped(change, NoOutcome.Canceled))
        {
            writer.WriteReplacing(change, ["node", State], _ => writer.WriteStringValue("canceled"));
        }
        else
        {
            change.WriteTo(writer);
        }
    }
}
