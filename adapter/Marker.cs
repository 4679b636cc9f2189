#nullable enable
#pragma warning disable TPEXP // The blocking consumer is an experimental API.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

using Microsoft.Testing.Platform.Extensions;
using Microsoft.Testing.Platform.Extensions.Messages;
using Microsoft.Testing.Platform.Services;
using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MSTestDrain;

/// <summary>
/// Says what each update of a run really means. An extension cannot change a node's state, so this adds a
/// trait and the relay acts on it. As a blocking consumer, it sees each node before MTP sends it.
/// </summary>
internal sealed class Marker(Run? run, IServiceProvider services) : IBlockingDataConsumer
{
    private static readonly string[] Fixtures = ["testInitialize", "testCleanup", "globalTestInitialize", "globalTestCleanup"];
    private static readonly string[] SettingsVariables = ["TESTINGPLATFORM_VSTESTBRIDGE_RUNSETTINGS_FILE", "TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS"];
    private static bool? s_fixturesMayTimeOut;

    private readonly HashSet<TestNodeUid> _leftOut = [];

    public string Uid => "MSTestDrain";

    public string Version => "1.0.0";

    public string DisplayName => Uid;

    public string Description => "Marks the results of a stopped run for the drain relay.";

    public Type[] DataTypesConsumed => [typeof(TestNodeUpdateMessage)];

    /// <summary>Whether a test's initialiser or cleanup may have a timeout. A .runsettings file is not read, so any counts.</summary>
    private bool FixturesMayTimeOut => s_fixturesMayTimeOut ??=
        Fixtures.Any(fixture => services.GetConfiguration()[$"mstest:timeout:{fixture}"] is not null)
        || services.GetCommandLineOptions().IsOptionSet("settings")
        || SettingsVariables.Any(name => Environment.GetEnvironmentVariable(name) is not null)
        || typeof(Marker).Assembly.GetTypes().Where(type => type.IsDefined(typeof(TestClassAttribute), true)).SelectMany(type => type.GetMethods())
            .Any(method => method.IsDefined(typeof(TimeoutAttribute), true) && !method.IsDefined(typeof(TestMethodAttribute), true));

    public Task<bool> IsEnabledAsync() => Task.FromResult(run is not null);

    public Task ConsumeAsync(IDataProducer dataProducer, IData value, CancellationToken cancellationToken)
    {
        TestNode node = ((TestNodeUpdateMessage)value).TestNode;
        foreach (string mark in Marks(run!, node))
        {
            node.Properties.Add(new TestMetadataProperty("mstest-drain.mark", mark));
        }

        return Task.CompletedTask;
    }

    private IEnumerable<string> Marks(Run run, TestNode node)
    {
        TestNodeStateProperty? state = node.Properties.SingleOrDefault<TestNodeStateProperty>();
        if (state is InProgressTestNodeStateProperty && run.IsStopped)
        {
            _leftOut.Add(node.Uid);
        }

        Exception? failure = (state as FailedTestNodeStateProperty)?.Exception;
        string message = failure?.Message ?? state?.Explanation ?? "";
        // A class's or the assembly's cleanup fails under whichever test is last, even one that was left out.
        if (failure is null && _leftOut.Contains(node.Uid))
        {
            yield return "left-out";
        }
        else if (run.IsStopped && message.Contains(Run.NotStarted, StringComparison.Ordinal))
        {
            yield return "cancelled";
        }
        else if (failure is not null)
        {
            // A failure with no stack trace is MSTest's own report of a timeout or a cancellation, in any language.
            bool wasThrown = !string.IsNullOrEmpty(failure.StackTrace);
            Body? body = run.BodyOf(node.Properties.SingleOrDefault<StandardOutputProperty>()?.StandardOutput);
            if (body?.GaveUp(message, wasThrown) == true)
            {
                yield return "cancelled";
            }

            if (body is null ? !wasThrown : !body.HasReturned || (!wasThrown && FixturesMayTimeOut))
            {
                yield return "abandoned";
            }
        }
    }
}
