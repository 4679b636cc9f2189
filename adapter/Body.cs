#nullable enable

using System;
using System.Threading;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MSTestDrain;

/// <summary>One execution of a test method: one attempt, or one row.</summary>
internal sealed class Body
{
    private readonly TestContext _context;
    private readonly CancellationTokenSource _source;
    private readonly Action<Body> _onTagged;
    private (UnitTestOutcome Outcome, Exception? Exception) _state;
    private string? _tag;
    private volatile bool _isSignalled;
    private volatile bool _hasReturned;

    public Body(TestContext context, Action<Body> onTagged)
    {
        (_context, _source, _onTagged) = (context, context.CancellationTokenSource, onTagged);
        _state = (context.CurrentTestOutcome, context.TestException);
        _source.Token.Register(Tag);
    }

    /// <summary>Whether the method and its cleanup are known to have ended. A timeout may leave either running.</summary>
    public bool HasReturned => _hasReturned;

    public void Signal()
    {
        // MSTest gives the cleanup a source of its own. By then the result is real, and a signal could only spoil it.
        if (_context.CancellationTokenSource == _source && !_source.IsCancellationRequested)
        {
            _isSignalled = true;
            Tag();
            // The test's callbacks may block or throw, and must not hold up the other tests' signals.
            _ = _source.CancelAsync();
        }
    }

    public void End()
    {
        if (_source.IsCancellationRequested)
        {
            Tag();
        }

        // MSTest sets the outcome when the method returns. If it has given up on the method, it cleans up without.
        (UnitTestOutcome, Exception?) before = _state;
        _state = (_context.CurrentTestOutcome, _context.TestException);
        _hasReturned = _state != before;
    }

    /// <summary>Whether a failure of this body is nothing but its answer to the stop.</summary>
    /// <param name="message">The failure's message. A cleanup that fails replaces the method's with its own.</param>
    /// <param name="wasThrown">Whether the failure has a stack trace.</param>
    public bool GaveUp(string message, bool wasThrown)
    {
        if (!wasThrown)
        {
            return _isSignalled && (!_hasReturned || _state.Outcome == UnitTestOutcome.Timeout);
        }

        // MSTest knows only the context's own token. A linked one's exception is an ordinary failure to it.
        Exception? cause = _hasReturned ? _state.Exception : null;
        while (cause is not (null or OperationCanceledException))
        {
            cause = cause.InnerException;
        }

        return _isSignalled && cause is not null && message.Contains(cause.GetType().Name, StringComparison.Ordinal);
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
}
