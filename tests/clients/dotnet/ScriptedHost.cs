/// <summary>
/// A host that does what its script says. The script has a list of steps for each message that it reads. A step is a
/// message to send, in which <c>$id</c> and <c>$run</c> stand for those of the last request, or a text that is an
/// order.
/// </summary>
internal static class ScriptedHost
{
    public static void Serve(string[] arguments)
    {
        JsonArray script = JsonNode.Parse(arguments[1])!.AsArray();
        string port = arguments[Array.IndexOf(arguments, "--client-port") + 1];
        if (script.Count == 0)
        {
            Console.Error.WriteLine("This is no test app.");
            Environment.Exit(7);
        }

        using TcpClient client = new("127.0.0.1", int.Parse(port)) { NoDelay = true };
        NetworkStream stream = client.GetStream();
        StreamReader input = new(stream);
        JsonNode? request = null;
        foreach (JsonNode? steps in script)
        {
            JsonNode message = Read(input);
            request = message["id"] is null || message["method"] is null ? request : message;
            foreach (JsonNode? step in steps!.AsArray())
            {
                Perform(step!, stream, request!, port);
            }
        }

        Thread.Sleep(Timeout.Infinite);
    }

    private static JsonNode Read(StreamReader input)
    {
        char[] body = new char[int.Parse(input.ReadLine()!["Content-Length: ".Length..])];
        while (input.ReadLine() is { Length: > 0 })
        {
        }

        input.ReadBlock(body);
        return JsonNode.Parse(new string(body))!;
    }

    private static void Perform(JsonNode step, NetworkStream stream, JsonNode request, string port)
    {
        string[] order = step is JsonValue ? ((string)step!).Split(' ', 2) : ["message", step.ToJsonString()];
        switch (order[0])
        {
            case "message":
                stream.Write(Frame(order[1], request));
                break;
            case "bytewise":
                Array.ForEach(Frame(order[1], request), stream.WriteByte);
                break;
            case "bytes":
                stream.Write(Encoding.Latin1.GetBytes(order[1]));
                break;
            case "hang-up":
                stream.Socket.Shutdown(SocketShutdown.Send);
                break;
            case "exit":
                Environment.Exit(int.Parse(order[1]));
                break;
            case "flood":
                Console.Write(new string('o', 4 << 20));
                Console.Error.Write(new string('e', 4 << 20));
                break;
            case "shell":
                Process.Start("sh", ["-c", order[1]]).WaitForExit();
                break;
            case "untagged-child":
                ProcessStartInfo child = new("tail", ["-f", "/dev/null"]);
                child.Environment.Remove(child.Environment.Keys.Single(name => name.StartsWith("MTPDRAIN_HOST_")));
                Process.Start(child);
                break;
            case "child-host":
                string[] arguments = [Tool.App, "host", order[1], "--client-port", port];
                Process.Start(Environment.ProcessPath!, arguments).WaitForExit();
                break;
            default:
                throw new NotSupportedException(order[0]);
        }
    }

    private static byte[] Frame(string message, JsonNode request)
    {
        string body = message
            .Replace("\"$id\"", request["id"]!.ToJsonString())
            .Replace("\"$pid\"", Environment.ProcessId.ToString())
            .Replace("$run", ((Guid?)request["params"]!["runId"])?.ToString("N"));
        return Encoding.UTF8.GetBytes($"Content-Length: {Encoding.UTF8.GetByteCount(body)}\r\n\r\n{body}");
    }
}
