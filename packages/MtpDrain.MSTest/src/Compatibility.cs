using System.Reflection;
using System.Runtime.CompilerServices;

namespace MtpDrain.MSTest;

/// <summary>
/// Decides whether the package can serve this host. It names no type of MSTest or of the platform, because a version
/// that is too old could not be loaded.
/// </summary>
internal static class Compatibility
{
    private static readonly Version Oldest = new(4, 5, 1);

    /// <summary>
    /// The package relies on MSTest's internals, and a wrong guess about them could be a wrong verdict.
    /// </summary>
    private static readonly Version FirstUnknown = new(4, 6);

    /// <summary>The adapter's assembly was renamed in MSTest 4.</summary>
    private static readonly string[] AdapterNames =
        ["MSTest.TestAdapter", "Microsoft.VisualStudio.TestPlatform.MSTest.TestAdapter"];

    /// <summary>Why the package cannot serve this host, or null if it can.</summary>
    public static string? FindProblem()
    {
        if (!RuntimeFeature.IsDynamicCodeSupported)
        {
            return "it needs to generate code at run time, which Native AOT (PublishAot) turns off";
        }

        string? found = AdapterNames.Select(ReleaseOf).FirstOrDefault(release => release is not null);
        if (found is null)
        {
            return "this application does not use MSTest.TestAdapter";
        }

        bool isServed = Version.TryParse(found.Split('-')[0], out Version? version)
            && version >= Oldest
            && version < FirstUnknown;
        return isServed
            ? null
            : $"it needs MSTest {Oldest} or a later {Oldest.ToString(2)}.x, and this application has MSTest {found}";
    }

    /// <summary>Says why nothing is advertised. A client keeps a host's standard error as its log.</summary>
    public static void Decline(string problem)
        => Console.Error.WriteLine($"MtpDrain.MSTest advertises neither drain nor finality: {problem}.");

    /// <summary>Runs code that looks up internal members, and declines if one has gone or changed.</summary>
    public static bool TryBind(Action bind)
    {
        try
        {
            bind();
            return true;
        }
        catch (Exception error)
            when (error is MissingMemberException or AmbiguousMatchException or TypeLoadException or ArgumentException)
        {
            Decline($"this build of MSTest or of its platform is not one that it knows ({error.Message})");
            return false;
        }
    }

    private static string? ReleaseOf(string assemblyName)
    {
        try
        {
            var version = Assembly.Load(assemblyName).GetCustomAttribute<AssemblyInformationalVersionAttribute>();
            return version?.InformationalVersion.Split('+')[0];
        }
        catch (FileNotFoundException)
        {
            return null;
        }
    }
}
