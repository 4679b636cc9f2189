#nullable enable

using System;

namespace MSTestDrain;

/// <summary>What a failed result tells. Only a message and a stack trace are left, and their words depend on the language.</summary>
internal readonly struct Failure(Exception exception)
{
    /// <summary>Whether MSTest made it, and no code threw it. That is how it reports a timeout or a cancellation.</summary>
    public bool IsMSTests => string.IsNullOrEmpty(exception.StackTrace)
        || exception.StackTrace.Split('\n')[0].Contains(" Microsoft.VisualStudio.TestPlatform.MSTest", StringComparison.Ordinal);

    /// <summary>Whether it is the failures of a method and of its cleanup together.</summary>
    public bool IsJoined => exception.Message.StartsWith(new AggregateException().Message, StringComparison.Ordinal);
}
