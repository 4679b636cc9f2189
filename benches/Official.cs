// Times the official client, connected straight to its host. The arguments are the host's program, the number of
// runs, and the UIDs to select, if any. For each run it prints the number of results, and the seconds.

using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;

using Microsoft.Testing.Platform.ServerMode.Client;

using IMtpServerClient client = await MtpServerClient.LaunchAsync(args[0]);
int results = 0;
client.TestNodesUpdated += (_, update) => results += update.Changes.Count(it => it.ExecutionState != "in-progress");
await client.InitializeAsync();

string[] uids = args[2..];
for (int left = int.Parse(args[1], CultureInfo.InvariantCulture); left > 0; left--)
{
    results = 0;
    long began = Stopwatch.GetTimestamp();
    await (uids.Length == 0 ? client.RunTestsAsync() : client.RunTestsAsync(uids));
    Console.WriteLine(FormattableString.Invariant($"[{results}, {Stopwatch.GetElapsedTime(began).TotalSeconds}]"));
}
