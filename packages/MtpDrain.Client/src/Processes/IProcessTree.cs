namespace MtpDrain.Client.Processes;

/// <summary>A process and its descendants, as far as the operating system lets the client find them.</summary>
internal interface IProcessTree
{
    /// <summary>Notes a process that has answered as the host. Returns false if it is known to be no member.</summary>
    bool Claim(int processId);

    /// <summary>
    /// Kills every member, and returns those that have not gone yet. One may start another before it dies.
    /// </summary>
    IReadOnlyCollection<int> Kill();
}
