using System.Diagnostics;
using System.Reflection;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// One invocation of a test, with its set-up and its cleanup: an attempt, or a data row. It passes a stop on to the
/// test, and decides whether the result is the test's own or only its answer to the stop.
/// </summary>
internal sealed class Attempt(Run run, ITestMethod test, TestContext context)
{
    private static readonly AsyncLocal<Attempt?> Flowing = new();

    private readonly CancellationTokenSource _firstSource = context.CancellationTokenSource;
    private readonly List<CancellationToken> _signals = [];
    private readonly List<Exception> _thrown = [];
    private UserCall? _call;
    private volatile bool _isSignalled;
    private volatile AssertFailedException? _lastFailedAssertion;

    /// <summary>The attempt that the calling code is a part of.</summary>
    public static Attempt? Current => Flowing.Value;

    public MethodInfo Method => test.MethodInfo;

    public bool IsSignalled => _isSignalled;

    public bool HasGlobalCleanups => Interception.MSTest.HasGlobalCleanups(test);

    private bool HasSignalledToken
        => TokenOf(context.CancellationTokenSource) is CancellationToken token && _signals.Contains(token);

    public async Task<TestResult> RunAsync(object?[]? arguments)
    {
        if (!run.TryAdd(this))
        {
            return NoOutcome.CanceledResult();
        }

        // The project's own attribute may have called this without the execution context.
        Interception.Enter(run);
        Flowing.Value = this;
        long started = Stopwatch.GetTimestamp();
        TestResult result;
        try
        {
            result = await test.InvokeAsync(arguments!).ConfigureAwait(false);
        }
        finally
        {
            lock (run.Gate)
            {
                run.Remove(this);
                _call = null;
            }
        }

        lock (run.Gate)
        {
            return result.Outcome == UnitTestOutcome.Passed ? result : Judge(result, Stopwatch.GetElapsedTime(started));
        }
    }

    /// <summary>
    /// Fires the test's token, but only while its set-up or its method is running. MSTest skips any initialiser or
    /// cleanup that it comes to with a token that has fired.
    /// </summary>
    public void Signal()
    {
        CancellationTokenSource source = context.CancellationTokenSource;
        if (_call is { IsInterruptible: true } && TokenOf(source) is { IsCancellationRequested: false } token)
        {
            _isSignalled = true;
            _signals.Add(token);
            run.Cancel(source);
        }
    }

    /// <summary>An assertion has thrown. The test may yet catch that.</summary>
    public void OnAssertionFailed(AssertFailedException assertion) => _lastFailedAssertion = assertion;

    public void OnCallBegun(UserCall call)
    {
        _call = call;
        if (run.IsStopped)
        {
            Signal();
        }
    }

    public void OnCallEnded(UserCall call, Exception? exception)
    {
        if (exception is not null)
        {
            _thrown.Add(exception);
        }

        if (_call != call)
        {
            return;
        }

        _call = null;

        // With the fired token, MSTest would skip the next initialiser, so that a cleanup met a test that is half set
        // up. It would also report a real failure as a cancellation, if one came with it.
        if (HasSignalledToken && !IsOnlyTheStop(exception))
        {
            Interception.MSTest.RenewToken(context);
        }
    }

    private static CancellationToken? TokenOf(CancellationTokenSource source)
    {
        try
        {
            return source.Token;
        }
        catch (ObjectDisposedException)
        {
            // The test has disposed of its own source, and cannot be signalled.
            return null;
        }
    }

    private bool IsOnlyTheStop(Exception? exception)
        => exception is not null && CausesOf(exception).All(cause => cause == Cause.Stop);

    private IEnumerable<Cause> CausesOf(Exception exception) => new Cancellation(_signals).CausesOf(exception);

    /// <summary>Decides what to report for an attempt that did not pass.</summary>
    private TestResult Judge(TestResult result, TimeSpan elapsed)
    {
        TestTimeout? timeout = Interception.MSTest.TimeoutOf(test);
        bool hasExpired = elapsed >= timeout?.Length;
        bool wasInterrupted = _isSignalled || hasExpired || _firstSource.IsCancellationRequested
            || result.Outcome == UnitTestOutcome.Timeout;
        if (timeout is { IsCooperative: false } && wasInterrupted)
        {
            run.ReportNotReusable($"MSTest abandoned {test.TestMethodName}, whose timeout is not cooperative");
        }

        if (!_isSignalled || result.TestFailureException is not Exception reported)
        {
            return result;
        }

        // MSTest may leave an exception out of its report, so what was thrown counts too.
        Cause[] causes = [.. _thrown.Append(reported).SelectMany(CausesOf)];
        if (causes.Contains(Cause.Stop))
        {
            run.ReportCutShort();
        }

        if (causes.Contains(Cause.Unknown))
        {
            run.ReportNotReusable($"{test.TestMethodName} was canceled by a token that may or may not be the stop's");
        }

        if (new Cancellation(_signals).HasInterruptedACleanup(reported))
        {
            run.ReportNotReusable($"a cleanup of {test.TestMethodName} gave up on a token that the stop had fired");
        }

        return !hasExpired && causes.All(cause => cause == Cause.Stop) ? CancelUnlessAnAssertionFailed(result) : result;
    }

    /// <summary>
    /// The test may have caught its assertion, or a <c>finally</c> block that gave up may have replaced it. Nothing
    /// shows which, so the failure is kept.
    /// </summary>
    private TestResult CancelUnlessAnAssertionFailed(TestResult result)
    {
        if (_lastFailedAssertion is not AssertFailedException assertion)
        {
            return NoOutcome.CanceledResult(result);
        }

        run.ReportNotReusable($"{test.TestMethodName} gave up after an assertion that it may or may not have caught");

        // This adds to the exception that the result already has.
        result.TestFailureException = assertion;
        result.Outcome = UnitTestOutcome.Failed;
        return result;
    }
}
