using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// Keeps tests, and their classes' initialisers, from starting after a stop. MSTest goes on through its list, so each
/// cleanup that is due runs once, and the end hooks, the results and the artifacts follow as in any run.
/// </summary>
internal sealed class StopFilter(Run run, ITestFilter? projectFilter) : ITestFilter
{
    public TestFilterResult Filter(TestFilterContext context)
    {
        TestFilterResult decision = projectFilter?.Filter(context) ?? TestFilterResult.Run;
        if (decision.Action != TestFilterAction.Run || !run.IsStopped)
        {
            return decision;
        }

        run.ReportCutShort();
        return TestFilterResult.Skip(NoOutcome.LeftOut);
    }
}
