// Usage: LoadCheck FOLDER FILE...
// Fails, and says why, unless the app in FOLDER could load each of these assemblies of its folder.

using System;
using System.IO;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;

string folder = args[0];
foreach (string file in args[1..])
{
    if ((LoadProblem(file) ?? VersionProblem(file)) is string problem)
    {
        Console.Error.WriteLine($"{file} {problem}");
        Environment.ExitCode = 1;
    }
}

string? LoadProblem(string file)
{
    try
    {
        string? name = new AssemblyLoadContext(file).LoadFromAssemblyPath(Path.Combine(folder, file)).GetName().Name;
        return $"{name}.dll".Equals(file, StringComparison.OrdinalIgnoreCase)
            ? null
            : $"is really the assembly {name}: give the file its own name back.";
    }
    catch (Exception error) when (error is BadImageFormatException or IOException)
    {
        string cause = error.Message.Replace(folder + Path.DirectorySeparatorChar, "").Trim();
        return $"is not an assembly that .NET can load: build it again, and take it from bin, not ref. {cause}";
    }
}

// The runtime refuses an assembly that is older than the one which another was compiled against.
string? VersionProblem(string file)
{
    AssemblyName own = AssemblyName.GetAssemblyName(Path.Combine(folder, file));
    foreach (string other in Directory.GetFiles(folder, "*.dll"))
    {
        if (VersionNeeded(other, own.Name) is Version needed && needed > own.Version)
        {
            return $"has version {own.Version}, but {Path.GetFileName(other)} needs {needed}: name an older target.";
        }
    }

    return null;
}

static Version? VersionNeeded(string path, string? name)
{
    try
    {
        using var image = new PEReader(File.OpenRead(path));
        MetadataReader metadata = image.GetMetadataReader();
        foreach (AssemblyReferenceHandle handle in metadata.AssemblyReferences)
        {
            AssemblyReference reference = metadata.GetAssemblyReference(handle);
            if (metadata.GetString(reference.Name) == name)
            {
                return reference.Version;
            }
        }
    }
    catch (Exception error) when (error is BadImageFormatException or InvalidOperationException)
    {
        // A native library needs no assembly.
    }

    return null;
}
