#nullable enable
#pragma warning disable MSTESTEXP // The test filter is an experimental API.

using Microsoft.VisualStudio.TestTools.UnitTesting;

[assembly: TestFilterProvider(typeof(MSTestDrain.Filter))]

namespace MSTestDrain;

/// <summary>
/// Keeps tests from starting after a stop. MSTest goes on through its list, so each cleanup that is due
/// runs once, and the end hooks, the results and the artifacts follow as in any run.
/// </summary>
public sealed class Filter : ITestFilter
{
    TestFilterResult ITestFilter.Filter(TestFilterContext context)
        => Relay.Current is { IsStopped: true } ? TestFilterResult.Skip(Run.NotStarted) : TestFilterResult.Run;
}

/// <summary>Surrounds each attempt and each folded row, which the filter does not see.</summary>
[TestClass]
public static class Hooks
{
    /// <summary>Lets a body start, unless the run has been stopped.</summary>
    [GlobalTestInitialize]
    public static void Begin(TestContext context)
    {
        if (Relay.Current?.TryBegin(context) == false)
        {
            throw new AssertInconclusiveException(Run.NotStarted);
        }
    }

    /// <summary>Notes how a body ended.</summary>
    [GlobalTestCleanup]
    public static void End(TestContext context) => Relay.Current?.End(context);
}
