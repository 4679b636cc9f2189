// Times MtpDrain.Client, with the arguments and the output of Official.cs. Its handler counts as that one's does, and
// the client also keeps every result.

using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;

using MtpDrain.Client;

await using TestHost host = await TestHost.LaunchAsync(new HostOptions(args[0]));
int results = 0;
TestRequest request = new()
{
    Tests = args.Length > 2 ? [.. args[2..].Select(uid => new TestNode(uid, uid))] : null,
    OnUpdate = (_, nodes) => results += nodes.Count(it => it.State != TestState.InProgress),
};

for (int left = int.Parse(args[1], CultureInfo.InvariantCulture); left > 0; left--)
{
    results = 0;
    long began = Stopwatch.GetTimestamp();
    await host.StartRun(request).WaitAsync();
    Console.WriteLine(FormattableString.Invariant($"[{results}, {Stopwatch.GetElapsedTime(began).TotalSeconds}]"));
}
