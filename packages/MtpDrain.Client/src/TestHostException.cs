namespace MtpDrain.Client;

/// <summary>A host could not be launched, or its processes could not be ended.</summary>
/// <param name="message">What happened.</param>
/// <param name="innerException">The cause, if that was an exception.</param>
public sealed class TestHostException(string message, Exception? innerException = null)
    : Exception(message, innerException);
