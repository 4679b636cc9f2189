using System.Collections.Concurrent;

using MtpDrain.Client.Wire;

namespace MtpDrain.Client.Protocol;

/// <summary>
/// The connection of a process that starts the real host as its child, and itself only reports artifacts.
/// </summary>
internal sealed class Controller
{
    private readonly ConcurrentQueue<Artifact> _artifacts = [];
    private readonly MessageSocket _socket;
    private readonly Task _reading;

    public Controller(MessageSocket socket)
    {
        _socket = socket;
        _reading = MessageSocket.OnOwnThread(ReadUntilEnded);
    }

    public IReadOnlyList<Artifact> Artifacts => [.. _artifacts];

    /// <summary>Reads what a controller that has exited wrote, and closes its connection.</summary>
    public async Task CloseAsync()
    {
        await _reading.EndsWithinAsync(Waits.LastWords).ConfigureAwait(false);
        _socket.Dispose();
    }

    private void ReadUntilEnded()
    {
        try
        {
            while (_socket.Read(Finality.None) is Message message)
            {
                (message as AttachmentUpdate)?.Artifacts.ForEach(_artifacts.Enqueue);
            }
        }
        catch (Exception)
        {
            // No request depends on this connection. Closing it keeps the controller from blocking on a write.
            _socket.Dispose();
        }
    }
}
