namespace Template;

/// <summary>Tests for a project as <c>dotnet new mstest</c> makes it, which runs methods in parallel.</summary>
[TestClass]
public sealed class Test1(TestContext context)
{
    /// <summary>Waits for a stop.</summary>
    [TestMethod]
    public Task First() => AwaitStopAsync();

    /// <summary>Waits for a stop.</summary>
    [TestMethod]
    public Task Second() => AwaitStopAsync();

    /// <summary>Passes.</summary>
    [TestMethod]
    public void Passes() => Assert.AreEqual(nameof(Passes), context.TestName);

    private async Task AwaitStopAsync()
    {
        int port = int.Parse(Environment.GetEnvironmentVariable("CHECKPOINT_PORT")!, provider: null);
        using System.Net.Sockets.TcpClient checkpoint = new("127.0.0.1", port);
        await Task.Delay(Timeout.Infinite, context.CancellationToken).ConfigureAwait(false);
    }
}
