using System.Text;

namespace MtpDrain.Client.Processes;

/// <summary>
/// Reads a host's two output streams to their end, so that it never blocks, and keeps the last of it for errors.
/// </summary>
internal sealed class HostOutput
{
    private const int KeptCharacters = 2000;

    private readonly StringBuilder _tail = new();
    private readonly TextWriter? _copy;

    public HostOutput(StreamReader output, StreamReader error, TextWriter? copy)
    {
        _copy = copy is null ? null : TextWriter.Synchronized(copy);
        Ended = Task.WhenAll(Task.Run(() => DrainAsync(output)), Task.Run(() => DrainAsync(error)));
    }

    public Task Ended { get; }

    /// <summary>A paragraph to append to an error message, or nothing if the host has printed nothing.</summary>
    public string Describe()
    {
        lock (_tail)
        {
            string text = string.Concat(_tail.ToString().Where(it => it is '\n' or '\t' || !char.IsControl(it))).Trim();
            return text.Length == 0 ? "" : $" Its output ended with:\n{text}";
        }
    }

    private async Task DrainAsync(StreamReader stream)
    {
        using (stream)
        {
            char[] buffer = new char[8 << 10];
            while (await stream.ReadAsync(buffer).ConfigureAwait(false) is int count and > 0)
            {
                Keep(buffer, count);
            }
        }
    }

    private void Keep(char[] buffer, int count)
    {
        lock (_tail)
        {
            _tail.Append(buffer, 0, count);
            _tail.Remove(0, Math.Max(0, _tail.Length - KeptCharacters));
        }

        try
        {
            _copy?.Write(buffer, 0, count);
        }
        catch (Exception error) when (error is IOException or ObjectDisposedException)
        {
            // A log that is full or closed must not stall the host.
        }
    }
}
