[assembly: Parallelize(Workers = 2, Scope = ExecutionScope.MethodLevel)]

namespace Shop;

/// <summary>Each test takes a lease in a global initialiser, and the global cleanup gives it back.</summary>
[TestClass]
public sealed class Leases : Base
{
    private static readonly SemaphoreSlim StopHasLanded = new(0);
    private static int s_leases;

    public Leases(TestContext context) => PauseIf(context, nameof(IsStoppedInItsConstructor));

    [GlobalTestInitialize]
    public static void Take(TestContext context)
    {
        Interlocked.Increment(ref s_leases);
        PauseIf(context, nameof(IsStoppedInAGlobalInitializer));
    }

    [GlobalTestCleanup]
    public static void GiveBack(TestContext context) => Interlocked.Decrement(ref s_leases);

    [TestMethod]
    public void IsStoppedInItsConstructor() => TestContext.CancellationToken.ThrowIfCancellationRequested();

    [TestMethod]
    public void IsStoppedInAGlobalInitializer() => TestContext.CancellationToken.ThrowIfCancellationRequested();

    [TestMethod]
    public void HasTheOnlyLease() => Assert.AreEqual(1, s_leases);

    [TestMethod]
    public async Task Witness()
    {
        await Task.WhenAny(AwaitStop(TestContext.CancellationToken));
        StopHasLanded.Release();
    }

    private static void PauseIf(TestContext context, string test)
    {
        if (context.TestName == test)
        {
            Checkpoint();
            StopHasLanded.Wait(CancellationToken.None);
            context.CancellationToken.ThrowIfCancellationRequested();
        }
    }
}
