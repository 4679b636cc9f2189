using System.Net.Sockets;
using System.Reflection;

using Microsoft.Testing.Platform.Builder;
using Microsoft.Testing.Platform.Extensions.TestHost;

namespace MtpDrain.MSTest.Wire;

/// <summary>
/// Puts a <see cref="Connection"/> between the platform's server and its socket. The platform creates this extension
/// only in the process that runs the tests, so a controller's connection is left alone.
/// </summary>
internal sealed class RelayInstaller(ITestApplicationBuilder builder) : ITestHostApplicationLifetime
{
    public string Uid => "MtpDrain.MSTest";

    public string Version => typeof(RelayInstaller).Assembly.GetName().Version!.ToString(3);

    public string DisplayName => Uid;

    public string Description => "Lets a client stop a run and reuse the host.";

    public static void Register(object builder)
    {
        var application = (ITestApplicationBuilder)builder;
        application.TestHost.AddTestHostApplicationLifetime(_ => new RelayInstaller(application));
    }

    public Task<bool> IsEnabledAsync() => Task.FromResult(true);

    /// <summary>By now the server exists, and has not connected yet.</summary>
    public Task BeforeRunAsync(CancellationToken cancellationToken)
    {
        Compatibility.TryBind(InterceptConnecting);
        return Task.CompletedTask;
    }

    public Task AfterRunAsync(int exitCode, CancellationToken cancellationToken) => Task.CompletedTask;

    private void InterceptConnecting()
    {
        object server = builder.GetType().Field("_host").GetValue(builder)
            ?? throw new MissingFieldException("The application's builder has no server.");
        if (server.GetType().Name == "TestHostControlledHost")
        {
            server = server.GetType().Field("_innerHost").GetValue(server)!;
        }

        FieldInfo factory = server.GetType().Field("_messageHandlerFactory");
        Type connecting = factory.FieldType.Method("CreateMessageHandlerAsync").ReturnType;
        Type handlerInterface = connecting.GenericTypeArguments[0];
        MethodInfo attach = typeof(RelayInstaller).Method(nameof(AttachAsync)).MakeGenericMethod(handlerInterface);
        factory.SetValue(server, Interceptor.Wrap(
            factory.FieldType,
            factory.GetValue(server)!,
            (method, _, result) => method == "CreateMessageHandlerAsync" ? attach.Invoke(null, [result]) : result));
    }

    private static async Task<THandler> AttachAsync<THandler>(Task<THandler> connecting)
        where THandler : notnull
    {
        THandler handler = await connecting.ConfigureAwait(false);
        Compatibility.TryBind(() => ReplaceStreams(handler));
        return handler;
    }

    private static void ReplaceStreams(object handler)
    {
        Type type = handler.GetType();
        FieldInfo client = type.Field("_client");
        FieldInfo input = type.Field("_readStream");
        FieldInfo output = type.Field("_writer");
        if (client.GetValue(handler) is not TcpClient tcp
            || input.FieldType != typeof(Stream)
            || output.GetValue(handler) is not StreamWriter writer)
        {
            throw new MissingFieldException($"The streams of {type.Name} have other types.");
        }

        Connection connection = new(tcp.GetStream());
        input.SetValue(handler, connection);
        output.SetValue(handler, new StreamWriter(connection) { NewLine = writer.NewLine });
        connection.StartReading();
    }
}
