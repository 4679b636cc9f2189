using MtpDrain.Client.Protocol;

namespace MtpDrain.Client;

/// <summary>A run or a discovery that has started. Any thread may use it.</summary>
public sealed class TestOperation
{
    private readonly Connection _connection;
    private readonly PendingRequest _request;

    internal TestOperation(Connection connection, PendingRequest request)
        => (_connection, _request) = (connection, request);

    /// <summary>The ID that every update of this request carries.</summary>
    public Guid RunId => _request.RunId;

    /// <summary>Requests a stop, with the request's own <see cref="TestRequest.DrainTimeout"/>.</summary>
    public void RequestStop() => RequestStop(_request.Settings.DrainTimeout);

    /// <summary>
    /// Asks the host to stop, and returns at once. The request stays pending, and its updates keep coming. A second
    /// call sends nothing, but may bring the deadline forward. After the response, this does nothing.
    /// </summary>
    /// <param name="drainTimeout">
    /// If the host has not answered by then, it is killed and the request is aborted.
    /// </param>
    public void RequestStop(TimeSpan drainTimeout)
        => _connection.Stop(_request, StopReason.Requested, Waits.Checked(drainTimeout));

    /// <summary>
    /// Completes after the host's response and the last call of the update handler, or after an abort. It may be
    /// called again.
    /// </summary>
    /// <param name="cancelWait">
    /// Cancels this wait alone. Nothing is sent, the tests go on, and the host takes no request until it has answered.
    /// </param>
    /// <exception cref="InvalidOperationException">
    /// It was called by an update handler, where it could never end.
    /// </exception>
    /// <exception cref="TestHostException">The host had to be killed, and a process survived.</exception>
    public Task<TestOutcome> WaitAsync(CancellationToken cancelWait = default)
    {
        Connection.ThrowIfInHandler();
        return cancelWait.CanBeCanceled ? WaitOrAbandonAsync(cancelWait) : _request.Outcome.Task;
    }

    private async Task<TestOutcome> WaitOrAbandonAsync(CancellationToken cancelWait)
    {
        try
        {
            return await _request.Outcome.Task.WaitAsync(cancelWait).ConfigureAwait(false);
        }
        catch (OperationCanceledException)
        {
            _connection.AbandonWait(_request);

            // An update handler may have cancelled the token, and the caller must not go on inside that handler.
            await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
            throw;
        }
    }
}
