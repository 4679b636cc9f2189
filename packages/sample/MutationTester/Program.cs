using System.Diagnostics;

using MtpDrain.Client;

// A mutation tester. The code under test has its mutants compiled in, and reads the number of the active one from a
// file, so one process can try them all. That is safe only if no test is running when the file changes.

if (args is not [string app, string countText, .. string[] options]
    || !int.TryParse(countText, out int mutantCount)
    || options is not ([] or ["--restart"] or ["--run-to-end"]))
{
    Console.Error.WriteLine("Usage: MutationTester TESTS.dll MUTANT_COUNT [--restart | --run-to-end]");
    return 2;
}

string mutantFile = Path.GetTempFileName();
try
{
    // The two options show what a tool has to do without drain.
    bool usesDrain = options is [];
    HostOptions launch = new(app)
    {
        Environment = new Dictionary<string, string?> { ["ACTIVE_MUTANT_FILE"] = mutantFile },
        OfferDrain = usesDrain,
    };
    await using WarmHost host = new(launch) { ReuseWithoutDrain = !usesDrain };
    return await TestMutantsAsync(host, stopsEarly: options is not ["--run-to-end"]);
}
catch (TestHostException error)
{
    Console.Error.WriteLine(error.Message);
    return 3;
}
finally
{
    File.Delete(mutantFile);
}

async Task<int> TestMutantsAsync(WarmHost host, bool stopsEarly)
{
    // A failure means something only if the same tests pass with no mutant, which is number 0.
    var clock = Stopwatch.StartNew();
    TestOutcome original = await RunAsync(host, mutant: 0, new TestRequest());
    bool hasPassedOne = original.Results.Any(result => result.State == TestState.Passed);
    if (original.Status != OutcomeStatus.Completed || original.Failures.Any() || !hasPassedOne)
    {
        string? reason = original.Abort?.Message ?? original.Failures.FirstOrDefault()?.DisplayName;
        Console.Error.WriteLine($"The tests do not pass without a mutant: {reason ?? "none of them ran"}");
        return 3;
    }

    // A mutant can make a loop endless. The time limit stops such a run, and the client kills a host that does not drain.
    TestRequest request = new() { StopOnFinalFailure = stopsEarly, TimeLimit = TimeSpan.FromSeconds(5) + (2 * clock.Elapsed) };
    int survivors = 0;
    clock.Restart();
    for (int mutant = 1; mutant <= mutantCount; mutant++)
    {
        string verdict = VerdictOf(await RunAsync(host, mutant, request));
        survivors += verdict == "survived" ? 1 : 0;
        Console.WriteLine($"mutant {mutant}: {verdict}");
    }

    Console.WriteLine($"survivors: {survivors}");
    Console.WriteLine($"hosts launched: {host.Launches}");
    Console.WriteLine(FormattableString.Invariant($"seconds: {clock.Elapsed.TotalSeconds:F1}"));
    return 0;
}

async Task<TestOutcome> RunAsync(WarmHost host, int mutant, TestRequest request)
{
    // Between two calls, the host is quiet or gone, so no test of the last mutant can see this one.
    await File.WriteAllTextAsync(mutantFile, $"{mutant}");
    return await host.RunAsync(request);
}

// What follows a stop decides nothing: a test that catches its cancellation may pass or fail because of it.
static string VerdictOf(TestOutcome outcome) => outcome switch
{
    _ when outcome.FailuresBeforeStop.FirstOrDefault() is TestNode killer => $"killed by {killer.DisplayName}",
    { StopReason: StopReason.TimeLimit } => "timed out",
    { Status: OutcomeStatus.Completed } => "survived",
    _ => $"error: {outcome.Abort?.Message ?? "the host stopped the run"}",
};
