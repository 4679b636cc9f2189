using System.Buffers;
using System.Text;
using System.Text.Json;

namespace MtpDrain.MSTest.Wire;

/// <summary>One message as it is on the wire: headers, and then a JSON body.</summary>
internal sealed class Frame(byte[] bytes, int bodyStart)
{
    public byte[] Bytes => bytes;

    public ReadOnlyMemory<byte> Body => bytes.AsMemory(bodyStart);

    public static Frame Create(Action<Utf8JsonWriter> writeBody)
    {
        ArrayBufferWriter<byte> body = new();
        using (Utf8JsonWriter writer = new(body))
        {
            writeBody(writer);
        }

        byte[] headers = Encoding.ASCII.GetBytes(
            $"Content-Length: {body.WrittenCount}\r\nContent-Type: application/testingplatform\r\n\r\n");
        return new Frame([.. headers, .. body.WrittenSpan], headers.Length);
    }

    /// <summary>Parses the body, or returns null if it is not JSON.</summary>
    public JsonDocument? Parse()
    {
        try
        {
            return JsonDocument.Parse(Body);
        }
        catch (JsonException)
        {
            return null;
        }
    }

    /// <summary>
    /// Whether a frame of the host's is a request or a notification. It reads no further than it must.
    /// </summary>
    public bool HasMethod()
    {
        Utf8JsonReader reader = new(Body.Span);
        reader.Read();
        while (reader.Read() && reader.TokenType == JsonTokenType.PropertyName)
        {
            if (reader.ValueTextEquals("method"u8))
            {
                return true;
            }

            reader.Skip();
        }

        return false;
    }
}
