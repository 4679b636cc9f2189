namespace MtpDrain.MSTest.Execution;

/// <summary>One call of a test method, a constructor, an initialiser or a cleanup.</summary>
/// <param name="run">The run that it is a part of.</param>
/// <param name="name">What to call it in a message.</param>
/// <param name="isInterruptible">
/// Whether a stop signals it. Cleanups, and what several tests share, are left to finish.
/// </param>
internal sealed class UserCall(Run run, string name, bool isInterruptible)
{
    private readonly Attempt? _attempt = Attempt.Current;

    public string Name => name;

    public bool IsInterruptible => isInterruptible;

    public void Begin()
    {
        lock (run.Gate)
        {
            run.Add(this);
            _attempt?.OnCallBegun(this);
        }
    }

    public void End(Exception? exception)
    {
        if (exception is not null && Cancellation.IsLeftByAnEarlierStop(exception, run))
        {
            run.ReportNotReusable($"{name} failed on state that an earlier stop left canceled");
        }

        lock (run.Gate)
        {
            _attempt?.OnCallEnded(this, exception);
            run.Remove(this);
        }
    }
}
