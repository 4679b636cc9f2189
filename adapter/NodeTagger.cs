#nullable enable
#pragma warning disable TPEXP // The blocking data consumer is an experimental API.

using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

using Microsoft.Testing.Platform.Extensions;
using Microsoft.Testing.Platform.Extensions.Messages;

namespace MSTestDrain;

/// <summary>
/// Says what each update of a run really means. An extension cannot change a node's state, so this adds a
/// trait and the relay acts on it. As a blocking data consumer, it sees each node before MTP sends it.
/// </summary>
internal sealed class NodeTagger(Run? run, IServiceProvider services) : IBlockingDataConsumer
{
    private readonly HashSet<TestNodeUid> _leftOut = [];
    private readonly Dictionary<TestNodeUid, int> _cancelledAttempts = [];

    public string Uid => "MSTestDrain";

    public string Version => "1.0.0";

    public string DisplayName => Uid;

    public string Description => "Marks the results of a stopped run for the drain relay.";

    public Type[] DataTypesConsumed => [typeof(TestNodeUpdateMessage)];

    public Task<bool> IsEnabledAsync() => Task.FromResult(run is not null);

    public Task ConsumeAsync(IDataProducer dataProducer, IData value, CancellationToken cancellationToken)
    {
        TestNode node = ((TestNodeUpdateMessage)value).TestNode;
        TestNodeStateProperty? state = node.Properties.SingleOrDefault<TestNodeStateProperty>();
        if (state is InProgressTestNodeStateProperty && run!.IsStopped)
        {
            _leftOut.Add(node.Uid);
        }

        // A class's or the assembly's cleanup fails under whichever test is last, even one that was left out.
        if (state is not FailedTestNodeStateProperty && _leftOut.Contains(node.Uid))
        {
            Mark(node, "left-out");
            return Task.CompletedTask;
        }

        int attempt = node.Properties.SingleOrDefault<RetryAttemptProperty>()?.AttemptNumber ?? 1;
        (bool isCancelled, bool isAbandoned) = Explain(run!, node, state, attempt);
        if (isCancelled)
        {
            _cancelledAttempts[node.Uid] = attempt;
            Mark(node, "cancelled");
        }

        if (isAbandoned)
        {
            Mark(node, "abandoned");
        }

        return Task.CompletedTask;
    }

    private static void Mark(TestNode node, string mark) => node.Properties.Add(new TestMetadataProperty("mstest-drain.mark", mark));

    private (bool IsCancelled, bool IsAbandoned) Explain(Run run, TestNode node, TestNodeStateProperty? state, int attempt)
    {
        Exception? exception = (state as FailedTestNodeStateProperty)?.Exception;
        if (run.IsStopped && (exception?.Message ?? state?.Explanation)?.Contains(Run.NotStarted, StringComparison.Ordinal) == true)
        {
            return (true, false);
        }

        if (exception is null)
        {
            return (false, false);
        }

        Failure failure = new(exception);
        Body? body = run.BodyOf(node.Properties.SingleOrDefault<StandardOutputProperty>()?.StandardOutput);
        // With no cleanup in between, the next attempt inherits the fired token, and MSTest fails it before any hook.
        bool followsCancelled = _cancelledAttempts.TryGetValue(node.Uid, out int cancelled) && cancelled < attempt;
        return body?.Explain(failure, FixtureTimeouts.MayApply(services)) ?? (followsCancelled && failure.IsMSTests, failure.IsMSTests);
    }
}
