using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;
using System.Text;

namespace MtpDrain.Client.Processes;

/// <summary>
/// The tree as <c>/proc</c> shows it. A member is the child of a member, or has inherited the host's tag in its
/// environment, so it is found even after its parent has died.
/// </summary>
internal sealed class LinuxProcessTree(Process root, string tag) : IProcessTree
{
    private readonly byte[] _tag = Encoding.ASCII.GetBytes(tag + "=");
    private readonly Entry? _root = Entry.Read(root.Id);

    /// <summary>
    /// The members so far. A dying process loses its environment and its parent, so it must be remembered.
    /// </summary>
    private readonly HashSet<(int Id, long StartTime)> _seen = [];

    public bool Claim(int processId) => FindMembers().Contains(processId);

    public IReadOnlyCollection<int> Kill()
    {
        HashSet<int> members = FindMembers();
        foreach (int id in members)
        {
            try
            {
                using var member = Process.GetProcessById(id);
                member.Kill();
            }
            catch (Exception error) when (error is ArgumentException or InvalidOperationException or Win32Exception)
            {
                // It has gone in the meantime, or it will show as a survivor.
            }
        }

        return members;
    }

    private static byte[] ReadProcFile(int id, string name)
    {
        try
        {
            return File.ReadAllBytes($"/proc/{id}/{name}");
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // The process has gone, or is another user's.
            return [];
        }
    }

    private HashSet<int> FindMembers()
    {
        List<Entry> candidates = [.. Entry.ReadAll().Where(entry => entry.StartTime >= (_root?.StartTime ?? 0))];
        ILookup<int, Entry> children = candidates.ToLookup(entry => entry.ParentId);
        Stack<Entry> found = new(candidates.Where(IsMemberByItself));
        HashSet<int> members = [];
        while (found.TryPop(out Entry? member))
        {
            if (members.Add(member.Id))
            {
                _seen.Add(member.Identity);
                children[member.Id].ToList().ForEach(found.Push);
            }
        }

        return members;
    }

    private bool IsMemberByItself(Entry entry)
        => entry.Identity == _root?.Identity
            || _seen.Contains(entry.Identity)
            || ReadProcFile(entry.Id, "environ").AsSpan().IndexOf(_tag) >= 0;

    /// <summary>A live process. Its start time tells it from a later one with the same ID.</summary>
    private sealed record Entry(int Id, int ParentId, long StartTime)
    {
        // Positions in `stat`, counted from the field after the command's name.
        private const int StateField = 0, ParentField = 1, StartTimeField = 19;

        public (int, long) Identity => (Id, StartTime);

        public static IEnumerable<Entry> ReadAll()
            => Directory.EnumerateDirectories("/proc")
                .Select(folder => int.TryParse(Path.GetFileName(folder), out int id) ? Read(id) : null)
                .OfType<Entry>();

        /// <summary>Null if the process has exited. A zombie has.</summary>
        public static Entry? Read(int id)
        {
            // The command's name is in brackets, and may itself contain a bracket.
            string stat = Encoding.Latin1.GetString(ReadProcFile(id, "stat"));
            string[] fields = stat[(stat.LastIndexOf(')') + 1)..].Split(' ', StringSplitOptions.RemoveEmptyEntries);
            if (fields.Length <= StartTimeField || fields[StateField] is "Z" or "X")
            {
                return null;
            }

            int parentId = int.Parse(fields[ParentField], CultureInfo.InvariantCulture);
            return new Entry(id, parentId, long.Parse(fields[StartTimeField], CultureInfo.InvariantCulture));
        }
    }
}
