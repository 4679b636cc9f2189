namespace MtpDrain.Client;

/// <summary>How to launch a test app as a host.</summary>
/// <param name="App">
/// The test app: an executable, or a <c>.dll</c>. A <c>.dll</c> is started by the <c>dotnet</c> in <c>DOTNET_ROOT</c>,
/// or else by the one on the path. A relative path starts from the current folder.
/// </param>
public sealed record HostOptions(string App)
{
    /// <summary>
    /// Arguments for the app, such as <c>--report-trx</c>. The client adds those that make it a server.
    /// </summary>
    public IReadOnlyList<string> Arguments { get; init; } = [];

    /// <summary>Variables to add to the environment that the app inherits. A null value removes one.</summary>
    public IReadOnlyDictionary<string, string?> Environment { get; init; } = new Dictionary<string, string?>();

    /// <summary>The app's working folder. The default is the current one.</summary>
    public string? WorkingDirectory { get; init; }

    /// <summary>Where the app's standard output and standard error go. The default is nowhere.</summary>
    public TextWriter? Output { get; init; }

    /// <summary>
    /// How long the app may take to connect and to answer <c>initialize</c>. The default is a minute.
    /// </summary>
    public TimeSpan LaunchTimeout { get; init => field = Waits.Checked(value); } = TimeSpan.FromMinutes(1);

    /// <summary>Whether to opt in to drain, with which a stopped host can be reused. The default is true.</summary>
    public bool OfferDrain { get; init; } = true;

    /// <summary>
    /// Whether to opt in to finality, with which a failure is known to be final. The default is true.
    /// </summary>
    public bool OfferFinality { get; init; } = true;

    /// <summary>
    /// Whether a request may start while another is going. The default is false. A host that has negotiated drain
    /// must also have <see cref="HostCapabilities.RequestIsolation"/>. Any other host promises nothing: MSTest lets a
    /// stop of one run hit both.
    /// </summary>
    public bool AllowOverlap { get; init; }
}
