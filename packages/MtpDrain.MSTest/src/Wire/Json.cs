using System.Text.Json;

namespace MtpDrain.MSTest.Wire;

/// <summary>Reads messages of any shape without throwing, and copies them with one change.</summary>
internal static class Json
{
    /// <summary>The value at a path of member names. It is undefined if there is none.</summary>
    public static JsonElement At(this JsonElement element, params ReadOnlySpan<string> path)
    {
        foreach (string name in path)
        {
            if (element.ValueKind != JsonValueKind.Object || !element.TryGetProperty(name, out element))
            {
                return default;
            }
        }

        return element;
    }

    public static bool Is(this JsonElement element, string text)
        => element.ValueKind == JsonValueKind.String && element.ValueEquals(text);

    public static bool IsTrue(this JsonElement element) => element.ValueKind == JsonValueKind.True;

    public static bool IsAbsent(this JsonElement element)
        => element.ValueKind is JsonValueKind.Undefined or JsonValueKind.Null;

    /// <summary>
    /// A string or a number as text, so that the IDs 7 and "7" are the same, as they are to the platform.
    /// </summary>
    public static string? AsText(this JsonElement element)
    {
        try
        {
            return element.ValueKind is JsonValueKind.String or JsonValueKind.Number ? element.ToString() : null;
        }
        catch (InvalidOperationException)
        {
            // The string is not valid Unicode.
            return null;
        }
    }

    /// <summary>
    /// Writes a copy of an element, in which <paramref name="writeValue"/> writes the value at a path.
    /// </summary>
    public static void WriteReplacing(
        this Utf8JsonWriter writer, JsonElement element, ReadOnlySpan<string> path, Action<JsonElement> writeValue)
    {
        if (path.IsEmpty)
        {
            writeValue(element);
            return;
        }

        writer.WriteStartObject();
        foreach (JsonProperty member in element.EnumerateObject())
        {
            if (member.NameEquals(path[0]))
            {
                writer.WritePropertyName(path[0]);
                writer.WriteReplacing(member.Value, path[1..], writeValue);
            }
            else
            {
                member.WriteTo(writer);
            }
        }

        writer.WriteEndObject();
    }

    /// <summary>A copy of a message, with more members in the object at a path.</summary>
    public static Frame Extend(JsonElement message, string[] path, Action<Utf8JsonWriter> writeMembers)
        => Frame.Create(writer => writer.WriteReplacing(message, path, original =>
        {
            writer.WriteStartObject();
            foreach (JsonProperty member in original.EnumerateObject())
            {
                member.WriteTo(writer);
            }

            writeMembers(writer);
            writer.WriteEndObject();
        }));
}
