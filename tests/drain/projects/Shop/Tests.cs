[assembly: Parallelize(Workers = 2, Scope = ExecutionScope.MethodLevel)]

namespace Shop;

[TestClass]
public sealed class Plain : Base
{
    [TestMethod]
    [TestCategory("Quick")]
    public void Passes()
    {
    }

    [TestMethod]
    public Task Waits() => AwaitStop(TestContext.CancellationToken);

    [TestMethod]
    public async Task WaitsOnALinkedToken()
    {
        using var linked = CancellationTokenSource.CreateLinkedTokenSource(TestContext.CancellationToken);
        await AwaitStop(linked.Token);
    }

    [TestMethod]
    public void Blocks() => AwaitStop(TestContext.CancellationToken).Wait(CancellationToken.None);

    [TestMethod]
    public async Task FailsOnceStopped()
    {
        await Task.WhenAny(AwaitStop(TestContext.CancellationToken));
        Assert.Fail("A real failure.");
    }

    [TestMethod]
    public void CancelsItself() => throw new OperationCanceledException();

    [TestMethod]
    [Retry(2)]
    public Task WaitsInASecondAttempt()
        => TestContext.TestRunCount == 1
            ? throw new InvalidOperationException()
            : AwaitStop(TestContext.CancellationToken);

    [TestMethod]
    [Timeout(600_000, CooperativeCancellation = true)]
    public Task WaitsWithACooperativeTimeout() => AwaitStop(TestContext.CancellationToken);

    /// <summary>Its second checkpoint shows that a stop has landed.</summary>
    [TestMethod]
    public async Task Witness()
    {
        await Task.WhenAny(AwaitStop(TestContext.CancellationToken));
        Checkpoint();
    }
}

[TestClass]
public sealed class SlowInitializer : Base
{
    [TestInitialize]
    public Task Initialize() => AwaitStop(TestContext.CancellationToken);

    [TestMethod]
    public void WaitsInItsInitializer() => Assert.Fail("The body must not start.");
}

[TestClass]
public sealed class SlowConstructor : Base
{
    public SlowConstructor(TestContext context) => AwaitStop(context.CancellationToken).GetAwaiter().GetResult();

    [TestMethod]
    [Retry(1)]
    public void WaitsInItsConstructor() => Assert.Fail("The body must not start.");
}

/// <summary>Its constructor outlasts a stop, and its cleanup needs what its initialiser makes.</summary>
[TestClass]
public sealed class StubbornConstructor : Base
{
    private object? _resource;

    public StubbornConstructor(TestContext context) => Task.WaitAny(AwaitStop(context.CancellationToken));

    [TestInitialize]
    public void Initialize() => _resource = new object();

    [TestCleanup]
    public void Cleanup() => Assert.IsNotNull(_resource);

    [TestMethod]
    public void IsStoppedBeforeItsInitializer() => TestContext.CancellationToken.ThrowIfCancellationRequested();
}

[TestClass]
public sealed class SlowGlobalInitializer : Base
{
    [GlobalTestInitialize]
    public static Task Initialize(TestContext context)
        => context.TestName == nameof(WaitsInAGlobalInitializer)
            ? AwaitStop(context.CancellationToken)
            : Task.CompletedTask;

    [TestMethod]
    public void WaitsInAGlobalInitializer() => Assert.Fail("The body must not start.");
}

/// <summary>MSTest abandons its initialiser when the token fires.</summary>
[TestClass]
public sealed class InitializerWithATimeout : Base
{
    [TestInitialize]
    [Timeout(600_000)]
    public void Initialize() => Checkpoint();

    [TestMethod]
    public void IsAbandonedInItsInitializer() => Assert.Fail("The body must not start.");
}

/// <summary>Its tests come after the parallel ones.</summary>
[TestClass]
[DoNotParallelize]
public sealed class Late
{
    [ClassInitialize]
    public static void Initialize(TestContext context) => Assert.Fail("The class must not start.");

    [TestMethod]
    public void IsLeftOut() => Assert.Fail("The body must not start.");
}

[TestClass]
public sealed class ThrowingCleanup : Base
{
    [TestCleanup]
    public void Cleanup() => throw new InvalidOperationException();

    [TestMethod]
    public Task WaitsAndItsCleanupThrows() => AwaitStop(TestContext.CancellationToken);
}

[TestClass]
public sealed class ThrowingConstructor
{
    public ThrowingConstructor() => throw new InvalidOperationException();

    [TestMethod]
    public void CannotBeConstructed()
    {
    }
}

[TestClass]
public sealed class ThrowingClass
{
    [ClassInitialize]
    public static void Initialize(TestContext context) => throw new InvalidOperationException();

    [TestMethod]
    public void ItsClassThrows()
    {
    }
}

public abstract class BaseWithCleanup : Base
{
    [TestCleanup]
    public void BaseCleanup() => Checkpoint();
}

[TestClass]
public sealed class TwoCleanups : BaseWithCleanup
{
    [TestCleanup]
    public void Cleanup() => Checkpoint();

    [TestMethod]
    [Timeout(600_000)]
    public void IsCleaningUp()
    {
    }

    [TestMethod(UnfoldingStrategy = TestDataSourceUnfoldingStrategy.Fold)]
    [DataRow(1)]
    [DataRow(2)]
    public void IsCleaningUpARow(int row) => Assert.IsPositive(row);
}

/// <summary>The fixture that the variable <c>STUCK</c> names never ends.</summary>
[TestClass]
public sealed class Stuck
{
    [AssemblyInitialize]
    public static Task AssemblyInitialize(TestContext context) => Fixture("assemblyInitialize");

    [ClassInitialize]
    public static Task ClassInitialize(TestContext context) => Fixture("classInitialize");

    [GlobalTestInitialize]
    public static Task GlobalTestInitialize(TestContext context) => Fixture("globalTestInitialize");

    [TestInitialize]
    public Task TestInitialize() => Fixture("testInitialize");

    [TestCleanup]
    public Task TestCleanup() => Fixture("testCleanup");

    [ClassCleanup]
    public static Task ClassCleanup() => Fixture("classCleanup");

    [AssemblyCleanup]
    public static Task AssemblyCleanup() => Fixture("assemblyCleanup");

    [TestMethod]
    public void HasEveryFixture()
    {
    }

    private static Task Fixture(string name)
        => Environment.GetEnvironmentVariable("STUCK") == name ? new TaskCompletionSource().Task : Task.CompletedTask;
}
