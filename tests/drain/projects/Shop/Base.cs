using System.Net.Sockets;

namespace Shop;

/// <summary>A user's own tests, in shapes that the fixtures do not have.</summary>
public abstract class Base
{
    public TestContext TestContext { get; set; } = null!;

    /// <summary>Tells the Rust side that code has got this far, and waits until that hangs up.</summary>
    protected static void Checkpoint()
    {
        using TcpClient client = new("127.0.0.1", int.Parse(Environment.GetEnvironmentVariable("CHECKPOINT_PORT")!));
        client.GetStream().ReadByte();
    }

    protected static Task AwaitStop(CancellationToken token)
    {
        Checkpoint();
        return Task.Delay(Timeout.Infinite, token);
    }
}
