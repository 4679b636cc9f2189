using System.ComponentModel;
using System.Diagnostics;

namespace MtpDrain.Client.Processes;

/// <summary>
/// The tree as .NET finds it on any system. It loses a process whose parent has exited, and it sees only the app and a
/// controller's host go.
/// </summary>
internal sealed class PortableProcessTree(Process root) : IProcessTree
{
    private readonly List<Process> _known = [root];

    public bool Claim(int processId)
    {
        try
        {
            // A process that is older than the app cannot be its child, and must never be killed.
            var host = Process.GetProcessById(processId);
            if (host.StartTime < root.StartTime)
            {
                return false;
            }

            _known.Add(host);
            return true;
        }
        catch (Exception error) when (error is ArgumentException or InvalidOperationException or Win32Exception)
        {
            return false;
        }
    }

    public IReadOnlyCollection<int> Kill()
    {
        List<Process> alive = _known.FindAll(process => !process.HasExited);
        foreach (Process process in alive)
        {
            try
            {
                process.Kill(entireProcessTree: true);
            }
            catch (Exception error) when (error is AggregateException or InvalidOperationException or Win32Exception)
            {
                // It was already on its way out, or it will show as a survivor.
            }
        }

        return alive.ConvertAll(process => process.Id);
    }
}
