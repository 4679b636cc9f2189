using System.Globalization;
using System.Net;
using System.Net.Sockets;

using MtpDrain.Client.Processes;
using MtpDrain.Client.Wire;

namespace MtpDrain.Client.Protocol;

/// <summary>Takes an app from its start to a negotiated connection, by way of its controller if it has one.</summary>
internal sealed class Launcher(HostOptions options, Socket listener, HostProcess process)
{
    private readonly List<MessageSocket> _sockets = [];

    public static async Task<TestHost> LaunchAsync(HostOptions options, CancellationToken cancellation)
    {
        cancellation.ThrowIfCancellationRequested();
        using Socket listener = Listen();
        string port = ((IPEndPoint)listener.LocalEndPoint!).Port.ToString(CultureInfo.InvariantCulture);
        string[] serverArguments =
            ["--server", "jsonrpc", "--client-host", "127.0.0.1", "--client-port", port, "--no-banner"];
        Launcher launcher = new(options, listener, HostProcess.Start(options, serverArguments));
        return await launcher.ConnectOrKillAsync(cancellation).ConfigureAwait(false);
    }

    private static Socket Listen()
    {
        Socket listener = new(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        try
        {
            listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            listener.Listen();
            return listener;
        }
        catch (SocketException error)
        {
            listener.Dispose();
            throw new TestHostException($"Cannot listen on loopback: {error.Message}", error);
        }
    }

    private async Task<TestHost> ConnectOrKillAsync(CancellationToken cancellation)
    {
        using var deadline = CancellationTokenSource.CreateLinkedTokenSource(cancellation);
        deadline.CancelAfter(options.LaunchTimeout);
        try
        {
            return await ConnectAsync(deadline.Token).ConfigureAwait(false);
        }
        catch (Exception error)
        {
            try
            {
                await process.KillTreeAsync().ConfigureAwait(false);
            }
            finally
            {
                _sockets.ForEach(socket => socket.Dispose());
            }

            cancellation.ThrowIfCancellationRequested();
            string reason = error switch
            {
                OperationCanceledException
                    => $"it did not connect and answer 'initialize' within {options.LaunchTimeout}",
                InvalidDataException => $"it broke the protocol: {error.Message}",
                _ => error.Message,
            };
            string message = $"{options.App} did not start as a test host, because {reason.TrimEnd('.')}.";
            throw new TestHostException(message + process.DescribeOutput(), error);
        }
    }

    private async Task<TestHost> ConnectAsync(CancellationToken deadline)
    {
        Controller? controller = null;
        (MessageSocket socket, Greeting greeting) = await GreetNextAsync(deadline).ConfigureAwait(false);
        if (greeting.IsController)
        {
            controller = new Controller(socket);
            (socket, greeting) = await GreetNextAsync(deadline).ConfigureAwait(false);
        }

        bool hasDrain = options.OfferDrain && greeting.Advertised.Drain;
        HostCapabilities negotiated = new(
            hasDrain,
            options.OfferFinality ? greeting.Advertised.Finality : Finality.None,
            hasDrain && greeting.Advertised.RequestIsolation);
        Connection connection = new(process, socket, controller, negotiated, options.AllowOverlap);
        return new TestHost(process, connection, controller);
    }

    private async Task<(MessageSocket, Greeting)> GreetNextAsync(CancellationToken deadline)
    {
        Task<Socket> accepting = listener.AcceptAsync(deadline).AsTask();
        MessageSocket socket = new(await UnlessExitedAsync(accepting, TimeSpan.Zero).ConfigureAwait(false));
        _sockets.Add(socket);
        socket.Send(Frames.Initialize(options));
        Task<Greeting> answer = MessageSocket.OnOwnThread(() => ReadGreeting(socket)).WaitAsync(deadline);
        Greeting greeting = await UnlessExitedAsync(answer, Waits.LastWords).ConfigureAwait(false);
        if (greeting.ProcessId is int id && !process.Claim(id))
        {
            throw new TestHostException($"process {id} answered 'initialize', and the app did not start that process");
        }

        return (socket, greeting);
    }

    private static Greeting ReadGreeting(MessageSocket socket)
    {
        while (socket.Read(Finality.None) is Message message)
        {
            if (message is Response { Id: Frames.InitializeId } response)
            {
                return response.Error is RpcError error
                    ? throw new TestHostException($"it answered 'initialize' with {error}")
                    : response.Greeting;
            }
        }

        throw new TestHostException("it closed the connection before it answered 'initialize'");
    }

    /// <summary>
    /// Awaits a step of the launch, but for no longer than <paramref name="grace"/> after the app's exit.
    /// </summary>
    private async Task<T> UnlessExitedAsync<T>(Task<T> step, TimeSpan grace)
    {
        await Task.WhenAny(step, process.Exited).ConfigureAwait(false);
        if (await step.EndsWithinAsync(grace).ConfigureAwait(false))
        {
            return await step.ConfigureAwait(false);
        }

        int exitCode = await process.Exited.ConfigureAwait(false);
        throw new TestHostException($"it exited with code {exitCode} before it answered 'initialize'");
    }
}
