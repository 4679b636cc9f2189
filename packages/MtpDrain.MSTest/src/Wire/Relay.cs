using System.Text.Json;

using MtpDrain.MSTest.Execution;

namespace MtpDrain.MSTest.Wire;

/// <summary>
/// Speaks the contract for the platform: it decides what happens to each frame. The platform's own cancellation skips
/// cleanups, drops results and can cut a frame short, so with drain it never sees a stop. The <see cref="Run"/> does.
/// </summary>
internal sealed class Relay
{
    private readonly object _gate = new();
    private string? _initializeId;
    private bool _isInitialized;
    private bool _hasFinality;
    private bool _isClosing;
    private volatile bool _hasDrain;
    private volatile bool _isStandingAside;
    private volatile ActiveRequest? _active;
    private string? _whyNotReusable;

    public bool HasDrain => _hasDrain;

    /// <summary>Whether the handshake has ended without drain. From then on, every byte passes as it is.</summary>
    public bool IsStandingAside => _isStandingAside;

    public (Frame? ForHost, Frame? ForClient) FromClient(Frame frame)
    {
        using JsonDocument? document = _isStandingAside ? null : frame.Parse();
        JsonElement message = document?.RootElement ?? default;
        string? id = message.At("id").AsText();
        lock (_gate)
        {
            switch (message.At("method").AsText())
            {
                case "initialize" when id is not null && _initializeId is null && !_isInitialized:
                    Negotiate(id, message.At("params", "capabilities", "testing"));
                    break;
                case "testing/runTests" or "testing/discoverTests" when id is not null && _hasDrain:
                    if (Admit(id, message.At("params")) is Refusal refusal)
                    {
                        return (null, refusal.ToResponse(message.At("id")));
                    }

                    break;
                case "$/cancelRequest" when id is null && _hasDrain:
                    if (_active is ActiveRequest request && request.Id == message.At("params", "id").AsText())
                    {
                        request.Run.Stop();
                    }

                    return (null, null);
                case "exit" when id is null:
                    _isClosing = true;
                    break;
            }
        }

        return (frame, null);
    }

    /// <summary>What the client gets in place of a frame of the platform's.</summary>
    public async ValueTask<Frame?> FromHostAsync(Frame frame)
    {
        ActiveRequest? request = _active;
        if (frame.HasMethod())
        {
            return request is { Run.IsStopped: true } ? StoppedUpdate.Rewrite(frame) : frame;
        }

        using JsonDocument document = JsonDocument.Parse(frame.Body);
        JsonElement response = document.RootElement;
        string? id = response.At("id").AsText();
        if (request is not null && request.Id == id)
        {
            await request.Run.EndAsync().ConfigureAwait(false);
            return Complete(response, request.Run) ?? frame;
        }

        lock (_gate)
        {
            return (id is not null && id == _initializeId ? Advertise(response) : null) ?? frame;
        }
    }

    /// <summary>
    /// This takes effect at once, since a client need not wait for the response before it sends a run.
    /// </summary>
    private void Negotiate(string id, JsonElement offer)
    {
        bool wantsDrain = offer.At("cancellationDrain").IsTrue();
        bool canServe = !wantsDrain || Compatibility.TryBind(Interception.Install);
        _initializeId = id;
        _hasDrain = canServe && wantsDrain;
        _hasFinality = canServe && offer.At("outcomeFinality").IsTrue();
    }

    private Frame? Advertise(JsonElement response)
    {
        string[] path = ["result", "capabilities", "testing"];
        _initializeId = null;
        _isInitialized = !response.At(path).IsAbsent();
        _hasDrain &= _isInitialized;
        _hasFinality &= _isInitialized;
        _isStandingAside = _isInitialized && !_hasDrain;
        return !_hasDrain && !_hasFinality ? null : Json.Extend(response, path, writer =>
        {
            if (_hasDrain)
            {
                writer.WriteBoolean("cancellationDrain", true);
            }

            // MSTest publishes a test's attempts once the last has ended, and marks all the others.
            if (_hasFinality)
            {
                writer.WriteString("outcomeFinality", "unless-superseded");
            }
        });
    }

    /// <summary>Makes a request the active one, or says why it cannot be.</summary>
    private Refusal? Admit(string id, JsonElement parameters)
    {
        Guid? runId = Guid.TryParse(parameters.At("runId").AsText(), out Guid parsed) ? parsed : null;
        Refusal? refusal = FindRefusal(runId, parameters);
        if (refusal is null)
        {
            _active = new ActiveRequest(id, runId, Interception.BeginRun());
            return null;
        }

        // The errors that the platform would give come first.
        return _isClosing ? Refusal.Closing : runId is null ? Refusal.MalformedRunId : refusal;
    }

    private Refusal? FindRefusal(Guid? runId, JsonElement parameters)
    {
        if (_active is ActiveRequest active)
        {
            return active.RunId == runId ? Refusal.RunIdActive : Refusal.Busy;
        }

        if (_whyNotReusable is not null)
        {
            return Refusal.NotReusable(_whyNotReusable);
        }

        bool selectsByFilter = parameters.At("filter").ValueKind == JsonValueKind.String
            && parameters.At("tests").IsAbsent();
        return selectsByFilter ? Refusal.Filter : null;
    }

    /// <summary>Adds the completion to a result. An error has no place for one, and guarantees nothing.</summary>
    private Frame? Complete(JsonElement response, Run run)
    {
        string? reason;
        lock (_gate)
        {
            _active = null;
            reason = _whyNotReusable ??= run.WhyNotReusable;
        }

        return response.At("result").IsAbsent() ? null : Json.Extend(response, ["result"], writer =>
        {
            writer.WriteStartObject("completion");
            writer.WriteString("status", run.IsCutShort ? "stopped" : "completed");
            writer.WriteBoolean("reusable", reason is null);
            if (reason is not null)
            {
                writer.WriteString("reason", reason);
            }

            writer.WriteEndObject();
        });
    }

    private sealed record ActiveRequest(string Id, Guid? RunId, Run Run);
}
