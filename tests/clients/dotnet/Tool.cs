// Uses MtpDrain.Client in the way that its first argument names, and prints what it sees. The second is the script of
// its host, which is this app again. ScriptedHost.cs is appended to this file.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Sockets;
using System.Text;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;

using MtpDrain.Client;

internal static class Tool
{
    public static string App => typeof(Tool).Assembly.Location;

    public static async Task Main(string[] arguments)
    {
        if (arguments[0] == "host")
        {
            ScriptedHost.Serve(arguments);
        }

        HostOptions options = new(App) { Arguments = ["host", arguments[1]] };
        await Attempt(() => (Task)typeof(Tool).GetMethod(arguments[0])!.Invoke(null, [options])!);
    }

    public static async Task Negotiate(HostOptions options)
    {
        await using TestHost host = await TestHost.LaunchAsync(options);
        Console.WriteLine(host.Capabilities);
    }

    public static async Task Run(HostOptions options)
    {
        await using TestHost host = await TestHost.LaunchAsync(options);
        Print(await host.StartRun().WaitAsync());
    }

    public static async Task ListResults(HostOptions options)
    {
        await using TestHost host = await TestHost.LaunchAsync(options);
        TestOutcome outcome = await host.StartRun().WaitAsync();
        foreach (TestNode result in outcome.Results)
        {
            Console.WriteLine($"{result.Uid} {result.State}{(result.IsFinal ? " final" : "")}.");
        }

        Console.WriteLine($"failures: {string.Join(' ', outcome.Failures.Select(it => it.Uid))}.");
    }

    public static async Task ListFailuresAroundAStop(HostOptions options)
    {
        await using WarmHost host = new(options);
        TestRequest request = new() { StopOnFinalFailure = true, DrainTimeout = TimeSpan.MaxValue };
        TestOutcome outcome = await host.RunAsync(request);
        Console.WriteLine($"failures: {string.Join(' ', outcome.Failures.Select(it => it.Uid))}.");
        Console.WriteLine($"before the stop: {string.Join(' ', outcome.FailuresBeforeStop.Select(it => it.Uid))}.");
    }

    public static async Task Discover(HostOptions options)
    {
        await using WarmHost host = new(options);
        (await host.DiscoverAsync()).Results.ToList().ForEach(Console.WriteLine);
    }

    public static async Task LaunchBriefly(HostOptions options)
        => await TestHost.LaunchAsync(options with { LaunchTimeout = TimeSpan.FromMilliseconds(300) });

    public static async Task CancelLaunch(HostOptions options)
        => await TestHost.LaunchAsync(options, new CancellationTokenSource(300).Token);

    public static async Task LaunchWhatIsMissing(HostOptions options)
    {
        await Attempt(() => TestHost.LaunchAsync(new HostOptions("missing.dll")));
        await Attempt(() => TestHost.LaunchAsync(new HostOptions("./missing")));
        await Attempt(() => TestHost.LaunchAsync(options with { WorkingDirectory = "missing" }));
        await Attempt(() => TestHost.LaunchAsync(options with { LaunchTimeout = TimeSpan.FromSeconds(-1) }));
    }

    public static async Task LaunchWithSettings(HostOptions options)
    {
        StringWriter output = new();
        Dictionary<string, string?> environment = new() { ["ADDED"] = "a b", ["TMPDIR"] = null };
        TestHost host = await TestHost.LaunchAsync(
            options with { Environment = environment, WorkingDirectory = "/", Output = output });
        await host.DiscardAsync();
        Console.Write(output);
    }

    public static async Task Exit(HostOptions options)
    {
        await using TestHost host = await TestHost.LaunchAsync(options);
        TestOperation run = host.StartRun();
        await host.ExitAsync(Timeout.InfiniteTimeSpan);
        Print(await run.WaitAsync());
        Console.WriteLine($"drain {host.Capabilities.Drain}, exit code {host.ExitCode}");
        Console.WriteLine($"artifacts: {string.Join(' ', host.ControllerArtifacts.Select(it => it.Uri))}");
    }

    public static async Task ExitAtOnce(HostOptions options)
    {
        TestHost host = await TestHost.LaunchAsync(options);
        await host.ExitAsync(TimeSpan.Zero);
        Console.WriteLine($"exit code {host.ExitCode}");
        host.StartRun();
    }

    public static async Task OutlastTheTimeLimit(HostOptions options)
    {
        await using WarmHost host = new(options);
        Print(await host.RunAsync(new() { TimeLimit = TimeSpan.Zero, DrainTimeout = TimeSpan.FromMilliseconds(100) }));
    }

    public static async Task WaitInTheHandler(HostOptions options)
    {
        await using TestHost host = await TestHost.LaunchAsync(options);
        TestOperation run = host.StartRun(new() { OnUpdate = (operation, _) => operation.WaitAsync().Wait() });
        await Attempt(() => run.WaitAsync());
        Console.WriteLine($"exit code {host.ExitCode}");
    }

    public static Task RunThrice(HostOptions options) => RunThriceOn(new WarmHost(options));

    public static Task RunThriceAtSomeRisk(HostOptions options)
        => RunThriceOn(new WarmHost(options) { ReuseWithoutDrain = true });

    public static async Task CancelWarmRun(HostOptions options)
    {
        await using WarmHost host = new(options);
        using CancellationTokenSource cancellation = new();
        TestHost? used = null;
        TestRequest request = new()
        {
            OnUpdate = (_, _) =>
            {
                used = host.Current;
                cancellation.Cancel();
            },
        };
        await Attempt(() => host.RunAsync(request, cancellation.Token));
        Console.WriteLine($"exit code {used?.ExitCode}");
    }

    private static async Task RunThriceOn(WarmHost host)
    {
        await using (host)
        {
            for (int run = 0; run < 3; run++)
            {
                TestRequest request = new() { StopOnFinalFailure = true, DrainTimeout = TimeSpan.MaxValue };
                TestOutcome outcome = await host.RunAsync(request);
                string fate = host.Current is null ? "gone" : "kept";
                Console.WriteLine($"host {host.Launches}: {outcome.Status}, {fate}");
            }
        }
    }

    private static void Print(TestOutcome outcome)
    {
        Console.WriteLine(
            $"{outcome.Status}, stop {outcome.StopReason}, reuse {outcome.Reuse}, {outcome.Results.Count} results.");
        if (outcome.Abort is Abort abort)
        {
            Console.WriteLine($"{abort.Cause}\n{abort.Message.ReplaceLineEndings(" ")}");
        }
    }

    private static async Task Attempt(Func<Task> action)
    {
        try
        {
            await action();
        }
        catch (Exception error)
        {
            Console.WriteLine($"{error.GetType().Name}: {error.Message.ReplaceLineEndings(" ")}");
        }
    }
}
