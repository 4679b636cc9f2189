using System.Reflection;
using System.Runtime.CompilerServices;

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

    /// <summary>
    /// Notes the cancellations that precede a signal. A test's own deadline may cancel a linked token, and the stop
    /// come while a <c>finally</c> block still delays the exception.
    /// </summary>
    public static void WatchForEarlyOnes() => AppDomain.CurrentDomain.FirstChanceException += (_, thrown) =>
    {
        if (thrown.Exception is OperationCanceledException && Attempt.Current is { IsSignalled: false })
        {
            ThrownBeforeSignal.AddOrUpdate(thrown.Exception, null);
        }
    };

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

    private bool FollowsSignal(CancellationToken token)
        => signals.Contains(token) || ParentsOf(token).Any(FollowsSignal);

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
