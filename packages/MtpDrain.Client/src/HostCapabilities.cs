namespace MtpDrain.Client;

/// <summary>What the client and a host have agreed on. A value that is false or unknown is not negotiated.</summary>
/// <param name="Drain">
/// The host answers a stop once its tests and cleanups have ended, and says whether it is reusable.
/// </param>
/// <param name="Finality">How the host says that a result is final.</param>
/// <param name="RequestIsolation">The host has drain, and serves overlapping requests independently.</param>
public sealed record HostCapabilities(bool Drain, Finality Finality, bool RequestIsolation);

/// <summary>How a host says that no further attempt will replace a result.</summary>
public enum Finality
{
    /// <summary>Not negotiated. Only the last attempt of a retried test is known to be final.</summary>
    None,

    /// <summary>Every pass and every failure says whether it is final.</summary>
    Explicit,

    /// <summary>Every result is final, unless it is marked as superseded.</summary>
    UnlessSuperseded,
}
