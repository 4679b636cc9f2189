using System.Runtime.CompilerServices;

namespace Shop;

/// <summary>A project's own retry attribute, which returns only the last attempt's result.</summary>
public sealed class FlakyAttribute([CallerFilePath] string file = "", [CallerLineNumber] int line = -1)
    : TestMethodAttribute(file, line)
{
    public override async Task<TestResult[]> ExecuteAsync(ITestMethod method)
    {
        TestResult[] results = [];
        for (int attempt = 0; attempt < 3 && results is not [{ Outcome: UnitTestOutcome.Passed }]; attempt++)
        {
            results = await base.ExecuteAsync(method);
        }

        return results;
    }
}

/// <summary>An attribute that makes results of its own.</summary>
public sealed class PassOrFailAttribute([CallerFilePath] string file = "", [CallerLineNumber] int line = -1)
    : TestMethodAttribute(file, line)
{
    public override async Task<TestResult[]> ExecuteAsync(ITestMethod method)
    {
        bool passed = (await method.InvokeAsync(null)).Outcome == UnitTestOutcome.Passed;
        return [new TestResult { Outcome = passed ? UnitTestOutcome.Passed : UnitTestOutcome.Failed }];
    }
}

/// <summary>An attribute that does not wait for its test.</summary>
public sealed class ImpatientAttribute([CallerFilePath] string file = "", [CallerLineNumber] int line = -1)
    : TestMethodAttribute(file, line)
{
    public override Task<TestResult[]> ExecuteAsync(ITestMethod method)
    {
        _ = method.InvokeAsync(null);
        return Task.FromResult<TestResult[]>([new TestResult { Outcome = UnitTestOutcome.Failed }]);
    }
}

/// <summary>Tests whose results do not show what happened.</summary>
[TestClass]
public sealed class Awkward : Base
{
    private static int s_attempts;

    [Flaky]
    [Timeout(600_000)]
    public void Stopped() => Checkpoint();

    [Flaky]
    [Timeout(1000)]
    public Task FirstAttemptTimesOut() => s_attempts++ == 0 ? new TaskCompletionSource().Task : Task.CompletedTask;

    [TestMethod]
    public async Task FailsByItself()
    {
        await IgnoreStop();
        throw new InvalidOperationException("the database timed out", new TaskCanceledException());
    }

    [TestMethod]
    public async Task WrapsItsCancellation()
    {
        await IgnoreStop();
        throw new InvalidOperationException(
            "a rollback failed", new OperationCanceledException(TestContext.CancellationToken));
    }

    [TestMethod]
    public async Task FailsBesideItsCancellation()
    {
        await IgnoreStop();
        throw new AggregateException(
            new OperationCanceledException(TestContext.CancellationToken), new InvalidOperationException());
    }

    [TestMethod]
    public async Task MissesItsOwnDeadline()
    {
        await IgnoreStop();
        using CancellationTokenSource deadline = new(TimeSpan.Zero);
        deadline.Token.ThrowIfCancellationRequested();
    }

    [TestMethod]
    public async Task MissedItsOwnDeadlineBeforeTheStop()
    {
        using var deadline = CancellationTokenSource.CreateLinkedTokenSource(TestContext.CancellationToken);
        try
        {
            deadline.Cancel();
            deadline.Token.ThrowIfCancellationRequested();
        }
        finally
        {
            await IgnoreStop();
        }
    }

    [TestMethod]
    public async Task GivesUpInAFinallyBlock()
    {
        try
        {
            Assert.Fail("The total is wrong.");
        }
        finally
        {
            await AwaitStop(TestContext.CancellationToken);
        }
    }

    [Flaky]
    public Task WaitsUnderItsOwnRetry() => AwaitStop(TestContext.CancellationToken);

    [PassOrFail]
    public Task HasItsResultReplaced() => AwaitStop(TestContext.CancellationToken);

    [Impatient]
    public Task IsLeftRunning() => new TaskCompletionSource().Task;

    private Task IgnoreStop() => Task.WhenAny(AwaitStop(TestContext.CancellationToken));
}

/// <summary>Its cleanups use the token that a stop fires, where MSTest would have given them a new one.</summary>
[TestClass]
public sealed class KeepsItsToken(TestContext context) : Base, IAsyncDisposable
{
    private readonly CancellationToken _token = context.CancellationToken;
    private Task _server = Task.CompletedTask;

    [TestCleanup]
    public void Cleanup()
    {
        if (TestContext.TestName == nameof(ItsCleanupGivesUp))
        {
            _token.ThrowIfCancellationRequested();
        }
    }

    public async ValueTask DisposeAsync() => await _server;

    [TestMethod]
    public Task ItsCleanupGivesUp() => Task.WhenAny(AwaitStop(_token));

    [TestMethod]
    public Task ItsDisposalGivesUp() => _server = AwaitStop(_token);

    [TestMethod]
    public Task OnlyItsMethodGivesUp() => AwaitStop(_token);
}

/// <summary>The first of its tests to run starts a task for them all, with its own token.</summary>
[TestClass]
public sealed class SharesATask : Base
{
    private static Task? s_connecting;

    [TestMethod]
    public Task AwaitsTheSharedTask() => s_connecting ??= AwaitStop(TestContext.CancellationToken);

    [TestMethod]
    public void WrapsTheSharedTask()
        => throw new InvalidOperationException("no connection", Assert.Throws<AggregateException>(s_connecting!.Wait));
}
