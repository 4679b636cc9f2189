using System.Reflection;
using System.Runtime.CompilerServices;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>Why an exception was thrown in a test that a stop has signalled.</summary>
internal enum Cause
{
    /// <summary>The test gave up because of the signal.</summary>
    Stop,

    /// <summary>The test failed by itself.</summary>
    Failure,

    /// <summary>Something was canceled after the signal, and nothing shows whether the signal did that.</summary>
    Unknown,
}

/// <summary>
/// Tells a test's answer to a stop from a failure. Only positive evidence makes an exception the former.
/// </summary>
/// <param name="signals">The tokens that the stop has fired for this test.</param>
internal sealed class Cancellation(IReadOnlyList<CancellationToken> signals)
{
    private static readonly ConditionalWeakTable<Exception, object?> ThrownBeforeSignal = [];
    private static readonly ConditionalWeakTable<CancellationTokenSource, Run> FiredBy = [];

    /// <summary>
    /// Notes what a <c>finally</c> block could hide. A test's own deadline may cancel a linked token, and the stop come
    /// while that block still delays the exception. Or the block may give up, and so replace a failed assertion.
    /// </summary>
    public static void WatchExceptions() => AppDomain.CurrentDomain.FirstChanceException += (_, thrown) =>
    {
        if (thrown.Exception is OperationCanceledException && Attempt.Current is { IsSignalled: false })
        {
            ThrownBeforeSignal.AddOrUpdate(thrown.Exception, null);
        }
        else if (thrown.Exception is AssertFailedException assertion)
        {
            Attempt.Current?.OnAssertionFailed(assertion);
        }
    };

    public static void NoteFired(CancellationTokenSource source, Run run) => FiredBy.AddOrUpdate(source, run);

    /// <summary>
    /// Whether an exception comes from a token that the stop of another run fired. A static field has then kept that
    /// token, or a task that it canceled, and every later run would fail on it too.
    /// </summary>
    public static bool IsLeftByAnEarlierStop(Exception exception, Run run)
        => WithInnerExceptions(exception)
            .OfType<OperationCanceledException>()
            .SelectMany(canceled => WithAncestors(canceled.CancellationToken))
            .Any(token => SourceOf(token) is CancellationTokenSource source
                && FiredBy.TryGetValue(source, out Run? stopped)
                && stopped != run);

    /// <summary>
    /// Looks inside the wrappers of reflection, of tasks and of MSTest, but inside no exception of the test's.
    /// </summary>
    public IEnumerable<Cause> CausesOf(Exception exception) => exception switch
    {
        AggregateException { InnerExceptions.Count: > 0 } all => all.InnerExceptions.SelectMany(CausesOf),
        TargetInvocationException { InnerException: Exception inner } => CausesOf(inner),
        OperationCanceledException when ThrownBeforeSignal.TryGetValue(exception, out _) => [Cause.Failure],
        OperationCanceledException canceled => [FollowsSignal(canceled.CancellationToken) ? Cause.Stop : Cause.Unknown],
        _ when !Interception.MSTest.IsMSTestFailure(exception) => [Cause.Failure],
        { InnerException: Exception inner } => CausesOf(inner),
        _ => [Interception.MSTest.SaysCanceled(exception.Message) ? Cause.Stop : Cause.Failure],
    };

    /// <summary>Whether MSTest's report of a test says that the signal cut one of its cleanups short.</summary>
    public bool HasInterruptedACleanup(Exception reported)
        => WithInnerExceptions(reported)
            .Where(Interception.MSTest.IsCleanupFailure)
            .SelectMany(WithInnerExceptions)
            .OfType<OperationCanceledException>()
            .Any(canceled => FollowsSignal(canceled.CancellationToken));

    private bool FollowsSignal(CancellationToken token) => WithAncestors(token).Any(signals.Contains);

    private static IEnumerable<Exception> WithInnerExceptions(Exception exception) => exception switch
    {
        AggregateException all => all.InnerExceptions.SelectMany(WithInnerExceptions).Prepend(exception),
        { InnerException: Exception inner } => WithInnerExceptions(inner).Prepend(exception),
        _ => [exception],
    };

    private static IEnumerable<CancellationToken> WithAncestors(CancellationToken token)
        => ParentsOf(token).SelectMany(WithAncestors).Prepend(token);

    private static CancellationTokenSource? SourceOf(CancellationToken token)
        => FieldValuesOf(token).OfType<CancellationTokenSource>().FirstOrDefault();

    /// <summary>
    /// The tokens that a token is linked to. No API gives them, but a linked source keeps its registration with each.
    /// On a runtime where it does not, there are none, and the cause is unknown.
    /// </summary>
    private static IEnumerable<CancellationToken> ParentsOf(CancellationToken token)
        => FieldValuesOf(token)
            .OfType<CancellationTokenSource>()
            .SelectMany(FieldValuesOf)
            .OfType<CancellationTokenRegistration>()
            .Select(registration => registration.Token);

    private static IEnumerable<object?> FieldValuesOf(object value)
        => value.GetType().GetFields(BindingFlags.Instance | BindingFlags.NonPublic)
            .Select(field => field.GetValue(value));
}
