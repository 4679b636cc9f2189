// Takes the official client through one part of its lifecycle, which the first argument names, and prints what a
// caller sees. It is also the test app that the client launches, as a process or in this one.

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

using Microsoft.Testing.Platform.Builder;
using Microsoft.Testing.Platform.ServerMode.Client;
using Microsoft.VisualStudio.TestTools.UnitTesting;

if (args.Contains("--server"))
{
    return await TestApp.RunAsProcessAsync(args);
}

await (Task)typeof(Lifecycle).GetMethod(args[0])!.Invoke(null, null)!;
return 0;

/// <summary>The test app.</summary>
[TestClass]
public sealed class TestApp
{
    public const string Variable = "LIFECYCLE_APP";

    public static async Task<int> RunAsProcessAsync(string[] arguments)
    {
        switch (Environment.GetEnvironmentVariable(Variable))
        {
            case "fails-to-start":
                return 7;
            case "never-connects":
                return await Lifecycle.Never;
            default:
                return await RunAsync(arguments);
        }
    }

    public static async Task<int> RunAsync(string[] arguments)
    {
        ITestApplicationBuilder builder = await TestApplication.CreateBuilderAsync(arguments);
        builder.AddMSTest(() => [typeof(TestApp).Assembly]);
        using ITestApplication app = await builder.BuildAsync();
        return await app.RunAsync();
    }

    [TestMethod]
    public async Task Test()
    {
        switch (Environment.GetEnvironmentVariable(Variable))
        {
            case "exits-in-test":
                Environment.Exit(7);
                break;
            case "stuck-in-test":
                await Lifecycle.Never;
                break;
        }
    }
}

internal static class Lifecycle
{
    /// <summary>As a timeout, this shows by hanging that the client waited for it.</summary>
    private static readonly TimeSpan Long = TimeSpan.FromDays(1);
    private static readonly TimeSpan Short = TimeSpan.FromMilliseconds(1);

    public static Task<int> Never => new TaskCompletionSource<int>().Task;

    public static async Task ExternalLaunch()
    {
        using CancellationTokenSource launch = new();
        using IMtpServerClient client = await LaunchAsync("ordinary", launch.Token);
        using Process host = Process.GetProcessById(client.ProcessId);
        await launch.CancelAsync();
        await ServeAsync(client);
        await host.WaitForExitAsync();
        await ShutDownAsync(client);
    }

    public static Task ExternalFailureBeforeConnecting()
        => SeeAsync("launch", LaunchAsync("fails-to-start"), "code 7");

    public static async Task ExternalFailureAfterConnecting()
    {
        using IMtpServerClient client = await LaunchAsync("exits-in-test");
        using Process host = Process.GetProcessById(client.ProcessId);
        await client.InitializeAsync();
        await SeeAsync("run", client.RunTestsAsync());
        await host.WaitForExitAsync();
        await ShutDownAsync(client);
    }

    public static async Task ExternalLaunchCancelled()
    {
        using CancellationTokenSource launch = new();
        Task launching = LaunchAsync("never-connects", launch.Token);
        See("child processes", Children());
        await launch.CancelAsync();
        await SeeAsync("launch", launching);
        See("child processes", Children());
    }

    public static async Task ExternalShutdownInMidRun()
    {
        using IMtpServerClient client = await LaunchAsync("stuck-in-test");
        TaskCompletionSource running = new(TaskCreationOptions.RunContinuationsAsynchronously);
        client.TestNodesUpdated += (_, _) => running.TrySetResult();
        await client.InitializeAsync();
        Task run = client.RunTestsAsync();
        await running.Task;
        await SeeAsync("shutdown", client.ShutdownAsync());
        See("child processes", Children());
        await SeeAsync("run", run);
    }

    public static async Task InProcessLaunch()
    {
        using CancellationTokenSource launch = new();
        // If the variable reached an app in this process, its test would end the process.
        MtpServerClientOptions options = Options("exits-in-test");
        CancellationToken given = default;
        using IMtpServerClient client = await MtpServerClient.LaunchInProcessAsync(
            async (arguments, token) =>
            {
                given = token;
                See("on the thread pool", Thread.CurrentThread.IsThreadPoolThread);
                return await TestApp.RunAsync(arguments) + 40;
            },
            options,
            launch.Token);
        await launch.CancelAsync();
        await ServeAsync(client);
        See("callback cancelled", given.IsCancellationRequested);
        await ShutDownAsync(client);
    }

    public static async Task InProcessFailureBeforeConnecting()
    {
        await SeeAsync("throws", HostAsync((_, _) => throw new FormatException()));
        await SeeAsync("cancels itself", HostAsync((_, _) => Task.FromCanceled<int>(new(canceled: true))));
        await SeeAsync("returns", HostAsync((_, _) => Task.FromResult(7)), "code 7");
    }

    public static async Task InProcessFailureAfterConnecting()
    {
        ConcurrentQueue<string> log = [];
        MtpServerClientOptions options = Options();
        options.Logger = new DelegateMtpClientLogger((_, message) => log.Enqueue(message));
        Task<IMtpServerClient> FailingAsync(Exception failure) => HostAsync(
            async (arguments, _) =>
            {
                await TestApp.RunAsync(arguments);
                throw failure;
            },
            options);

        using IMtpServerClient faulted = await FailingAsync(new FormatException());
        await ShutDownAsync(faulted);
        using IMtpServerClient cancelled = await FailingAsync(new OperationCanceledException());
        await SeeAsync("shutdown", cancelled.ShutdownAsync());
        (await FailingAsync(new FormatException("On purpose."))).Dispose();
        See("Dispose logs the failure", log.Any(line => line.Contains("On purpose.")));
    }

    public static async Task InProcessLaunchCancelled()
    {
        using CancellationTokenSource launch = new();
        CancellationToken given = default;
        Task launching = MtpServerClient.LaunchInProcessAsync(
            (_, token) =>
            {
                given = token;
                launch.Cancel();
                return Never;
            },
            Options(),
            launch.Token);
        await SeeAsync("launch", launching);
        See("callback cancelled", given.IsCancellationRequested);
    }

    public static Task InProcessShutdownCancels() => OutstayAsync(token => Never.WaitAsync(token));

    public static Task InProcessShutdownAbandons() => OutstayAsync(_ => Never);

    /// <summary>Shuts down an app whose callback goes on after the app itself has ended.</summary>
    private static async Task OutstayAsync(Func<CancellationToken, Task<int>> afterwards)
    {
        MtpServerClientOptions options = Options();
        options.ServerShutdownTimeout = Short;
        CancellationToken given = default;
        using IMtpServerClient client = await HostAsync(
            (arguments, token) =>
            {
                given = token;
                _ = TestApp.RunAsync(arguments);
                return afterwards(token);
            },
            options);
        await client.InitializeAsync();
        await ShutDownAsync(client);
        See("callback cancelled", given.IsCancellationRequested);
    }

    private static MtpServerClientOptions Options(string app = "ordinary") => new()
    {
        ConnectionTimeout = Long,
        ServerShutdownTimeout = Long,
        EnvironmentVariables = { [TestApp.Variable] = app },
    };

    private static async Task<IMtpServerClient> LaunchAsync(string app, CancellationToken token = default)
        => await MtpServerClient.LaunchAsync(typeof(TestApp).Assembly.Location, Options(app), token);

    private static async Task<IMtpServerClient> HostAsync(
        Func<string[], CancellationToken, Task<int>> callback, MtpServerClientOptions? options = null)
        => await MtpServerClient.LaunchInProcessAsync(callback, options ?? Options());

    private static async Task ServeAsync(IMtpServerClient client)
    {
        List<string?> states = [];
        client.TestNodesUpdated += (_, update) => states.AddRange(update.Changes.Select(it => it.ExecutionState));
        await client.InitializeAsync();
        await client.DiscoverTestsAsync();
        await client.RunTestsAsync();
        See("states", string.Join(", ", states.Where(state => state != "in-progress")));
        await client.ExitAsync();
    }

    private static async Task ShutDownAsync(IMtpServerClient client)
    {
        await SeeAsync("shutdown", client.ShutdownAsync());
        await SeeAsync("shutdown again", client.ShutdownAsync());
        client.Dispose();
        See("exit code", client.ServerExitCode);
    }

    /// <summary>How many processes have this one as their parent.</summary>
    private static int Children() => Process.GetProcesses().Count(process =>
    {
        try
        {
            return File.ReadAllText($"/proc/{process.Id}/status").Contains($"\nPPid:\t{Environment.ProcessId}\n");
        }
        catch (IOException)
        {
            return false;
        }
    });

    /// <summary>Prints how a call ended, and whether the message of its failure has a phrase.</summary>
    private static async Task SeeAsync(string what, Task call, string? phrase = null)
    {
        static string Name(Exception failure)
            => failure is OperationCanceledException ? "cancellation" : failure.GetType().Name;
        try
        {
            await call;
            See(what, "returns");
        }
        catch (Exception failure)
        {
            string cause = failure.InnerException is { } inner ? $" caused by {Name(inner)}" : "";
            string naming = phrase is not null && failure.Message.Contains(phrase) ? $" naming {phrase}" : "";
            See(what, Name(failure) + cause + naming);
        }
    }

    private static void See(string what, object? seen) => Console.WriteLine($"> {what}: {seen ?? "none"}");
}
