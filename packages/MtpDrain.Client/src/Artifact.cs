namespace MtpDrain.Client;

/// <summary>A file that a host or its controller has published, such as a coverage report.</summary>
/// <param name="Uri">Where it is: a URI, or a bare file path.</param>
/// <param name="DisplayName">What to call it.</param>
/// <param name="Producer">The extension that made it.</param>
public sealed record Artifact(string? Uri, string? DisplayName, string? Producer);
