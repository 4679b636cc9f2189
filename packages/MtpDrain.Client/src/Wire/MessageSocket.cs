using System.Collections.Concurrent;
using System.Net.Sockets;

namespace MtpDrain.Client.Wire;

/// <summary>
/// Messages over a socket. Reads and writes block threads of their own, so that they never wait for a busy thread pool,
/// and a host that does not read blocks no caller.
/// </summary>
internal sealed class MessageSocket : IDisposable
{
    private const int TcpLevel = 6;
    private const int LinuxQuickAck = 12;
    private static readonly byte[] On = BitConverter.GetBytes(1);

    private readonly Socket _socket;
    private readonly FrameReader _frames;
    private readonly BlockingCollection<byte[]> _outgoing = [];
    private long _queuedBytes;
    private bool _canQuickAck = OperatingSystem.IsLinux();

    public MessageSocket(Socket socket)
    {
        _socket = socket;
        _socket.NoDelay = true;
        _frames = new FrameReader(Receive);
        WriteFailure = OnOwnThread(WriteUntilEnded);
    }

    /// <summary>
    /// Completes when nothing more will be written: with the reason if a write failed, and otherwise with null.
    /// </summary>
    public Task<string?> WriteFailure { get; }

    public static Task OnOwnThread(Action work)
        => Task.Factory.StartNew(work, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    public static Task<T> OnOwnThread<T>(Func<T> work)
        => Task.Factory.StartNew(work, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    /// <summary>Queues a frame, which goes out in one write.</summary>
    public void Send(byte[] frame)
    {
        lock (_outgoing)
        {
            if (!_outgoing.IsAddingCompleted)
            {
                Interlocked.Add(ref _queuedBytes, frame.Length);
                _outgoing.Add(frame);
            }
        }
    }

    /// <summary>The next message, or null at the end of the stream. A request from the host is refused here.</summary>
    public Message? Read(Finality finality)
    {
        Message? message = _frames.TryRead(out ReadOnlyMemory<byte> body) ? MessageParser.Parse(body, finality) : null;
        if (message is HostRequest request)
        {
            if (Interlocked.Read(ref _queuedBytes) > FrameReader.MaxBodyBytes)
            {
                throw new InvalidDataException("it sends requests, and does not read the responses");
            }

            Send(Frames.MethodNotFound(request));
        }

        return message;
    }

    /// <summary>Closes the socket, which ends any read or write that is blocked.</summary>
    public void Dispose()
    {
        lock (_outgoing)
        {
            _outgoing.CompleteAdding();
        }

        _socket.Dispose();
    }

    private int Receive(Span<byte> buffer)
    {
        int count = _socket.Receive(buffer);
        AcknowledgeAtOnce();
        return count;
    }

    /// <summary>
    /// The platform leaves Nagle's algorithm on, so each of its small writes would otherwise wait 40 ms for a delayed
    /// acknowledgement. Linux clears this option by itself, so it is set after every read.
    /// </summary>
    private void AcknowledgeAtOnce()
    {
        try
        {
            if (_canQuickAck)
            {
                _socket.SetRawSocketOption(TcpLevel, LinuxQuickAck, On);
            }
        }
        catch (SocketException)
        {
            // Some sandboxes lack the option, which only costs time.
            _canQuickAck = false;
        }
    }

    private string? WriteUntilEnded()
    {
        try
        {
            foreach (byte[] frame in _outgoing.GetConsumingEnumerable())
            {
                _socket.Send(frame);
                Interlocked.Add(ref _queuedBytes, -frame.Length);
            }

            return null;
        }
        catch (Exception error) when (error is SocketException or ObjectDisposedException)
        {
            return error.Message;
        }
    }
}
