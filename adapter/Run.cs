#nullable enable

using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MSTestDrain;

/// <summary>One run: whether it has been stopped, and the bodies that are running.</summary>
internal sealed class Run(bool stopped)
{
    /// <summary>The message of a result for a body that a stop kept from starting.</summary>
    public const string NotStarted = "The run was stopped before this could start.";

    private readonly Dictionary<TestContext, Body> _running = [];
    private readonly ConcurrentStack<Body> _tagged = new();
    private volatile bool _isStopped = stopped;

    public bool IsStopped => _isStopped;

    /// <summary>Under one lock, so that a body is either refused or signalled.</summary>
    public bool TryBegin(TestContext context)
    {
        lock (_running)
        {
            // An attempt whose constructor or Dispose threw never gets to End.
            _running.Remove(context, out Body? earlier);
            earlier?.Forget();
            if (!_isStopped)
            {
                _running[context] = new Body(context, _tagged.Push);
            }

            return !_isStopped;
        }
    }

    public void End(TestContext context)
    {
        lock (_running)
        {
            _running.Remove(context, out Body? body);
            body?.End();
        }
    }

    public void Stop()
    {
        lock (_running)
        {
            _isStopped = true;
            foreach (Body body in _running.Values)
            {
                body.Signal();
            }
        }
    }

    /// <summary>The body that a result with this output came from, if its token fired.</summary>
    public Body? BodyOf(string? output) => output is null ? null : _tagged.FirstOrDefault(body => body.Wrote(output));
}
