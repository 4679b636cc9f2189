using System.Globalization;
using System.Text;

namespace MtpDrain.Client.Wire;

/// <summary>Blocks until some bytes have arrived, and returns how many. Zero is the end of the stream.</summary>
internal delegate int ReadBytes(Span<byte> buffer);

/// <summary>Splits a stream into frames: headers, a blank line, and a body of <c>Content-Length</c> bytes.</summary>
internal sealed class FrameReader(ReadBytes read)
{
    /// <summary>A real host with 100,000 tests sends up to 16 MB.</summary>
    public const int MaxBodyBytes = 128 << 20;

    /// <summary>Real hosts send under 100 bytes.</summary>
    private const int MaxHeaderBytes = 4 << 10;

    /// <summary>
    /// Every frame is read into this. It grows with what has arrived, so a declared length alone costs nothing.
    /// </summary>
    private byte[] _buffer = new byte[64 << 10];
    private int _start;
    private int _end;

    private ReadOnlySpan<byte> Unread => _buffer.AsSpan(_start.._end);

    /// <summary>
    /// Reads a body, which is valid until the next call. Returns false if the stream ends between frames.
    /// </summary>
    /// <exception cref="InvalidDataException">The headers are invalid.</exception>
    /// <exception cref="EndOfStreamException">The stream ends inside a frame.</exception>
    public bool TryRead(out ReadOnlyMemory<byte> body)
    {
        while (true)
        {
            if (Measure(Unread) is (int headerBytes, int bodyBytes) && headerBytes + bodyBytes <= Unread.Length)
            {
                body = _buffer.AsMemory(_start + headerBytes, bodyBytes);
                _start += headerBytes + bodyBytes;
                return true;
            }

            MakeRoom();
            int count = read(_buffer.AsSpan(_end));
            if (count == 0)
            {
                body = default;
                return Unread.IsEmpty ? false : throw new EndOfStreamException("the connection ended inside a frame");
            }

            _end += count;
        }
    }

    /// <summary>The sizes of a frame's two parts, once its headers are complete.</summary>
    private static (int HeaderBytes, int BodyBytes)? Measure(ReadOnlySpan<byte> bytes)
    {
        ReadOnlySpan<byte> window = bytes[..Math.Min(bytes.Length, MaxHeaderBytes)];
        int? bodyBytes = null;
        for (int start = 0; window[start..].IndexOf((byte)'\n') is int last and >= 0; start += last + 1)
        {
            ReadOnlySpan<byte> line = window.Slice(start, last + 1);
            if (line.SequenceEqual("\r\n"u8))
            {
                return (start + line.Length, bodyBytes ?? throw BadHeaders("have no Content-Length"));
            }

            int colon = line.IndexOf((byte)':');
            if (colon < 0 || !line.EndsWith("\r\n"u8))
            {
                throw BadHeaders("have a line that is not 'Name: value' and CRLF");
            }

            if (Ascii.EqualsIgnoreCase(line[..colon], "Content-Length"u8))
            {
                bodyBytes = bodyBytes is null ? ParseLength(line[(colon + 1)..]) : throw BadHeaders("have two lengths");
            }
        }

        return window.Length < MaxHeaderBytes ? null : throw BadHeaders("are too long");
    }

    private static int ParseLength(ReadOnlySpan<byte> text)
    {
        ReadOnlySpan<byte> digits = text[Ascii.Trim(text)];
        bool isNumber = int.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out int length);
        return isNumber && length <= MaxBodyBytes
            ? length
            : throw BadHeaders($"have a length that is not a number of bytes up to {MaxBodyBytes >> 20} MiB");
    }

    private static InvalidDataException BadHeaders(string problem) => new($"a frame's headers {problem}");

    private void MakeRoom()
    {
        if (_start > 0)
        {
            Unread.CopyTo(_buffer);
            (_start, _end) = (0, _end - _start);
        }
        else if (_end == _buffer.Length)
        {
            Array.Resize(ref _buffer, Math.Min(2 * _buffer.Length, MaxHeaderBytes + MaxBodyBytes));
        }
    }
}
