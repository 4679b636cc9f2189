using System.Globalization;
using System.Text;

namespace MtpDrain.MSTest.Wire;

/// <summary>Collects the bytes of a stream, and divides them into frames where the platform would.</summary>
internal sealed class FrameBuffer
{
    private const string LengthHeader = "Content-Length:";
    private byte[] _bytes = new byte[4096];
    private int _start;
    private int _end;

    private ReadOnlySpan<byte> Pending => _bytes.AsSpan(_start.._end);

    public void Append(ReadOnlySpan<byte> more)
    {
        if (more.Length > _bytes.Length - _end)
        {
            int needed = Pending.Length + more.Length;
            byte[] target = needed > _bytes.Length ? new byte[Math.Min(2L * needed, Array.MaxLength)] : _bytes;
            Pending.CopyTo(target);
            _end = Pending.Length;
            _start = 0;
            _bytes = target;
        }

        more.CopyTo(_bytes.AsSpan(_end));
        _end += more.Length;
    }

    /// <summary>Removes the next frame, if all of it is here.</summary>
    public Frame? Take()
    {
        int position = 0;
        int? length = null;
        while (Pending[position..].IndexOf((byte)'\n') is int lineLength and >= 0)
        {
            string line = Encoding.UTF8.GetString(Pending.Slice(position, lineLength)).Trim('\r', '\uFEFF');
            position += lineLength + 1;
            if (line.Length == 0 && length is int bodyLength)
            {
                return bodyLength <= Pending.Length - position ? Remove(position, bodyLength) : null;
            }

            if (line.StartsWith(LengthHeader, StringComparison.OrdinalIgnoreCase))
            {
                length = ParseLength(line[LengthHeader.Length..]);
                if (length is null)
                {
                    // The platform ends the connection when it reads this header.
                    return Remove(position, bodyLength: 0);
                }
            }
        }

        return null;
    }

    private static int? ParseLength(string text)
        => int.TryParse(text.Trim(), CultureInfo.InvariantCulture, out int length) && length >= 0 ? length : null;

    private Frame Remove(int headerLength, int bodyLength)
    {
        Frame frame = new(Pending[..(headerLength + bodyLength)].ToArray(), headerLength);
        _start += frame.Bytes.Length;
        return frame;
    }
}
