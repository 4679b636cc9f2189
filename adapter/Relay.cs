#nullable enable

using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

using Microsoft.Testing.Platform.Builder;

namespace MSTestDrain;

/// <summary>
/// The line to <c>mtp-conformance drain-relay</c>, which keeps <c>$/cancelRequest</c> from the host and
/// reports it here. With no relay, or with a client that did not opt in, the adapter does nothing.
/// </summary>
public static class Relay
{
    private const string Variable = "MTP_CONFORMANCE_DRAIN_RELAY";
    private static readonly BlockingCollection<Run?> Replies = [];
    private static volatile Run? s_current;

    /// <summary>The latest run, if it can be drained. The relay lets only one be active.</summary>
    internal static Run? Current => s_current;

    /// <summary>The builder hook.</summary>
    public static void AddExtensions(ITestApplicationBuilder builder, string[] arguments)
    {
        if (Environment.GetEnvironmentVariable(Variable)?.Split(' ') is not [string port, string token])
        {
            return;
        }

        // A host that a test starts is not this relay's.
        Environment.SetEnvironmentVariable(Variable, null);
        Socket socket = new(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
        socket.Connect(IPAddress.Loopback, int.Parse(port, CultureInfo.InvariantCulture));
        socket.Send(Encoding.ASCII.GetBytes(token + "\n"));
        StreamReader orders = new(new NetworkStream(socket));
        // The relay must know of the adapter before the host connects, so this waits for its greeting.
        orders.ReadLine();

        // Tests may fill the thread pool, and a stop must get through all the same.
        new Thread(() => Obey(orders)) { IsBackground = true, Name = "Drain relay" }.Start();

        // MTP calls this factory at the start of each run.
        builder.TestHost.AddDataConsumer(services =>
        {
            socket.Send("run\n"u8);
            Replies.TryTake(out Run? run, Timeout.Infinite);
            return new NodeTagger(run, services);
        });
    }

    /// <summary>A stop that came too late precedes the reply for the next run, and so cannot reach that run.</summary>
    private static void Obey(StreamReader orders)
    {
        try
        {
            while (orders.ReadLine() is string order)
            {
                if (order == "stop")
                {
                    s_current?.Stop();
                }
                else
                {
                    Replies.Add(s_current = order == "stand-by" ? null : new Run(stopped: order == "start-stopped"));
                }
            }
        }
        catch (IOException)
        {
            // The relay has gone, and the host's own connection with it.
        }

        Replies.CompleteAdding();
    }
}
