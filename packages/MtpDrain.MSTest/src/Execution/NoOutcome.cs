using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// The results of tests that a stop left without an outcome. To MSTest and to extensions they are skipped, which no
/// setting turns into a failure and which <c>[Retry]</c> does not repeat. The relay knows them by their reasons.
/// </summary>
internal static class NoOutcome
{
    public const string LeftOut = "MtpDrain: the run was stopped before this test's turn came.";
    public const string Canceled = "MtpDrain: the run was stopped before this test had an outcome.";

    /// <summary>A canceled result, with the output of the result that it replaces, if any.</summary>
    public static TestResult CanceledResult(TestResult? replaced = null) => new()
    {
        Outcome = UnitTestOutcome.Ignored,
        TestFailureException = new OperationCanceledException(Canceled),
        Duration = replaced?.Duration ?? TimeSpan.Zero,
        LogOutput = replaced?.LogOutput,
        LogError = replaced?.LogError,
        DebugTrace = replaced?.DebugTrace,
        TestContextMessages = replaced?.TestContextMessages,
        ResultFiles = replaced?.ResultFiles,
    };

    public static bool IsCanceled(TestResult result)
        => result is { Outcome: UnitTestOutcome.Ignored, TestFailureException.Message: Canceled };
}
