using System.Net.Sockets;
using System.Threading.Channels;

namespace MtpDrain.MSTest.Wire;

/// <summary>
/// The stream that the platform uses in place of its socket. Each frame goes through the <see cref="Relay"/>.
/// </summary>
internal sealed class Connection(NetworkStream client) : Stream
{
    private readonly Relay _relay = new();
    private readonly Channel<Frame> _toHost = Channel.CreateUnbounded<Frame>();
    private readonly FrameBuffer _fromHost = new();
    private readonly object _sending = new();
    private ReadOnlyMemory<byte> _unread;

    public override bool CanRead => true;

    public override bool CanWrite => true;

    public override bool CanSeek => false;

    public override long Length => throw new NotSupportedException();

    public override long Position
    {
        get => throw new NotSupportedException();
        set => throw new NotSupportedException();
    }

    /// <summary>
    /// Tests may fill the thread pool, and a stop must get through all the same. So this has its own thread.
    /// </summary>
    public void StartReading() => new Thread(ReadClient) { IsBackground = true, Name = "MtpDrain relay" }.Start();

    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
    {
        if (_unread.IsEmpty && await _toHost.Reader.WaitToReadAsync(cancellationToken).ConfigureAwait(false))
        {
            _unread = (await _toHost.Reader.ReadAsync(cancellationToken).ConfigureAwait(false)).Bytes;
        }

        int count = Math.Min(buffer.Length, _unread.Length);
        _unread[..count].CopyTo(buffer);
        _unread = _unread[count..];
        return count;
    }

    public override async ValueTask WriteAsync(
        ReadOnlyMemory<byte> buffer, CancellationToken cancellationToken = default)
    {
        if (_relay.IsStandingAside)
        {
            await client.WriteAsync(buffer, cancellationToken).ConfigureAwait(false);
            return;
        }

        _fromHost.Append(buffer.Span);
        while (_fromHost.Take() is Frame frame)
        {
            if (await _relay.FromHostAsync(frame).ConfigureAwait(false) is Frame forClient)
            {
                Send(forClient);
            }
        }
    }

    public override int Read(byte[] buffer, int offset, int count)
        => ReadAsync(buffer.AsMemory(offset, count)).AsTask().GetAwaiter().GetResult();

    public override void Write(byte[] buffer, int offset, int count)
        => WriteAsync(buffer.AsMemory(offset, count)).AsTask().GetAwaiter().GetResult();

    /// <summary>A frame is sent as soon as it is whole, so there is nothing to flush.</summary>
    public override void Flush()
    {
    }

    public override Task FlushAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

    public override void SetLength(long value) => throw new NotSupportedException();

    protected override void Dispose(bool disposing)
    {
        if (disposing)
        {
            client.Dispose();
        }

        base.Dispose(disposing);
    }

    private void ReadClient()
    {
        FrameBuffer frames = new();
        byte[] chunk = new byte[16 * 1024];
        try
        {
            while (client.Read(chunk) is int count and > 0)
            {
                frames.Append(chunk.AsSpan(0, count));
                while (frames.Take() is Frame frame)
                {
                    Route(frame);
                }
            }
        }
        catch (Exception error) when (error is IOException or SocketException or ObjectDisposedException)
        {
            // The connection has gone. The platform learns that from the end of its stream.
        }
        finally
        {
            _toHost.Writer.Complete();
        }
    }

    private void Route(Frame frame)
    {
        (Frame? forHost, Frame? forClient) = _relay.FromClient(frame);
        if (forHost is not null)
        {
            _toHost.Writer.TryWrite(forHost);
        }

        if (forClient is not null)
        {
            Send(forClient);
        }
    }

    private void Send(Frame frame)
    {
        lock (_sending)
        {
            // Otherwise a response would wait some 40 ms for the client's TCP stack to acknowledge the end marker.
            if (_relay.HasDrain)
            {
                client.Socket.NoDelay = true;
            }

            client.Write(frame.Bytes);
        }
    }
}
