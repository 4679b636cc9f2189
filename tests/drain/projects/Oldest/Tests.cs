namespace Shop;

/// <summary>
/// Its cleanup has begun, with a new token, by the time that MSTest sees the old one fire. MSTest 4.5.1 then says that
/// the test timed out.
/// </summary>
[TestClass]
public sealed class GivesUpAtOnce : Base
{
    private readonly ManualResetEventSlim _isCleaningUp = new();
    private Thread? _testThread;

    [TestCleanup]
    public void Cleanup()
    {
        _isCleaningUp.Set();

        // The test's own thread must still be busy when MSTest looks. MSTest abandons it.
        if (Thread.CurrentThread == _testThread)
        {
            new TaskCompletionSource().Task.Wait();
        }
    }

    [TestMethod]
    [Timeout(600_000)]
    public void OutrunsMSTest()
    {
        _testThread = Thread.CurrentThread;
        CancellationToken token = TestContext.CancellationToken;
        Checkpoint();

        // The last callback to be registered runs first, so this one delays MSTest's.
        token.Register(_isCleaningUp.Wait);
        Checkpoint();
        token.WaitHandle.WaitOne();
        token.ThrowIfCancellationRequested();
    }
}
