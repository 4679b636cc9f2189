using System.Runtime.CompilerServices;

namespace MtpDrain.Client;

/// <summary>Bounded waits.</summary>
internal static class Waits
{
    /// <summary>How long to go on reading from a process that has exited. A child may keep its streams open.</summary>
    public static readonly TimeSpan LastWords = TimeSpan.FromSeconds(2);

    private static readonly TimeSpan LongestTimer = TimeSpan.FromMilliseconds(uint.MaxValue - 1);

    /// <summary>A caller's timeout, as a timer takes it. One that is too long for a timer never expires.</summary>
    public static TimeSpan Checked(TimeSpan timeout, [CallerArgumentExpression(nameof(timeout))] string? name = null)
    {
        if (timeout == Timeout.InfiniteTimeSpan || timeout > LongestTimer)
        {
            return Timeout.InfiniteTimeSpan;
        }

        ArgumentOutOfRangeException.ThrowIfLessThan(timeout, TimeSpan.Zero, name);
        return timeout;
    }

    /// <summary>Whether the task ends in time, in any way.</summary>
    public static async Task<bool> EndsWithinAsync(this Task task, TimeSpan timeout)
    {
        await task.WaitAsync(timeout).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        return task.IsCompleted;
    }
}
