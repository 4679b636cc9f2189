#nullable enable

using System;
using System.Linq;
using System.Threading;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MSTestDrain;

/// <summary>One execution of a test method: one attempt, or one row.</summary>
internal sealed class Body
{
    private readonly TestContext _context;
    private readonly CancellationTokenSource _source;
    private readonly Action<Body> _onTagged;
    private readonly CancellationTokenRegistration _expiry;
    private readonly Ending _before;
    private volatile Ending? _ending;
    private volatile bool _isSignalled;
    private string? _tag;

    public Body(TestContext context, Action<Body> onTagged)
    {
        (_context, _source, _onTagged) = (context, context.CancellationTokenSource, onTagged);
        _before = new(context.CurrentTestOutcome, context.TestException);
        _expiry = _source.Token.Register(Tag);
    }

    /// <summary>MSTest sets the outcome when the method returns, and nothing else shows that it has.</summary>
    private bool HasReturned => _context.CurrentTestOutcome != _before.Outcome || _context.TestException != _before.Exception;

    public void Signal()
    {
        // The cleanup has the method's token, unless that fired before. A signal would make MSTest skip cleanups.
        if (_source.IsCancellationRequested || HasReturned)
        {
            return;
        }

        // The tag takes long enough for the method to return.
        Tag();
        if (!HasReturned)
        {
            _isSignalled = true;
            // The test's callbacks may block or throw, and must not delay the other tests' signals.
            _ = _source.CancelAsync();
        }
    }

    /// <summary>Attempts share a token, and a later one's signal is not this body's.</summary>
    public void Forget() => _expiry.Unregister();

    /// <summary>Follows the test's cleanup. If MSTest has given up on the method, it cleans up without waiting.</summary>
    public void End()
    {
        Forget();
        if (_source.IsCancellationRequested)
        {
            Tag();
        }

        _ending = HasReturned ? new(_context.CurrentTestOutcome, _context.TestException) : null;
    }

    /// <summary>Whether a failure is nothing but this body's answer to the stop, and whether code was abandoned.</summary>
    public (bool IsCancelled, bool IsAbandoned) Explain(Failure failure, bool fixturesMayTimeOut)
    {
        bool mayBeTheStop = _isSignalled && !failure.IsJoined;
        return _ending switch
        {
            null => (mayBeTheStop && failure.IsMSTests, true),
            { GaveUp: true } => (mayBeTheStop, failure.IsMSTests && fixturesMayTimeOut),
            // The signal came just as the method returned, and may have cost it its cleanup.
            { Outcome: UnitTestOutcome.Passed } when !fixturesMayTimeOut => (mayBeTheStop && failure.IsMSTests, failure.IsMSTests),
            _ => (false, failure.IsMSTests),
        };
    }

    public bool Wrote(string output) => _tag is not null && output.Contains(_tag, StringComparison.Ordinal);

    /// <summary>No API leads from a result to its context, but a line in the test's output does.</summary>
    private void Tag()
    {
        lock (_source)
        {
            if (_tag is null)
            {
                _tag = $"The test's token was cancelled ({Guid.NewGuid():N}).";
                _context.WriteLine(_tag);
                _onTagged(this);
            }
        }
    }

    private sealed record Ending(UnitTestOutcome Outcome, Exception? Exception)
    {
        /// <summary>MSTest calls the context's own token a timeout, and a linked one an ordinary failure.</summary>
        public bool GaveUp => Outcome == UnitTestOutcome.Timeout || IsCancellation(Exception);

        private static bool IsCancellation(Exception? exception) => exception switch
        {
            null => false,
            OperationCanceledException => true,
            AggregateException { InnerExceptions: [_, _, ..] all } => all.All(IsCancellation),
            _ => IsCancellation(exception.InnerException),
        };
    }
}
