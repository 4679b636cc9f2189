// Reads the assemblies of a host's FOLDER, and writes changed ones to OUT.
//   sites FOLDER                       prints every site, as JSON
//   probe FOLDER OUT                   writes the assemblies with a probe at every site
//   mutate FOLDER OUT ASSEMBLY NUMBER  writes one assembly with one change

using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.RegularExpressions;

IEnumerable<string> assemblies = Scope.Table.Select(row => row.Assembly).Distinct();
switch (args)
{
    case ["sites", string folder]:
        var sites = assemblies.SelectMany(name => Site.All(Read(folder, name)).Select(Describe));
        Console.WriteLine(JsonSerializer.Serialize(sites));
        return 0;
    case ["probe", string folder, string output]:
        foreach (ModuleDefinition module in assemblies.Select(name => Read(folder, name)))
        {
            Probes.Add(module, [.. Site.All(module)]);
            module.Write(Path.Combine(output, module.Name));
        }

        return 0;
    case ["mutate", string folder, string output, string assembly, string number]:
        ModuleDefinition mutant = Read(folder, assembly);
        Site site = Site.All(mutant).ElementAt(int.Parse(number));
        string before = string.Join('\n', site.Method.Body.Instructions);
        site.Apply();
        if (before == string.Join('\n', site.Method.Body.Instructions))
        {
            Console.Error.WriteLine("the mutant does not differ from the original");
            return 1;
        }

        mutant.Write(Path.Combine(output, mutant.Name));
        return 0;
    default:
        Console.Error.WriteLine("expected sites, probe or mutate, with their arguments");
        return 2;
}

static ModuleDefinition Read(string folder, string assembly)
{
    var resolver = new DefaultAssemblyResolver();
    resolver.AddSearchDirectory(folder);
    resolver.AddSearchDirectory(RuntimeEnvironment.GetRuntimeDirectory());
    return ModuleDefinition.ReadModule(Path.Combine(folder, $"{assembly}.dll"), new ReaderParameters { AssemblyResolver = resolver });
}

static object Describe(Site site, int number)
{
    static string Line(Instruction at) => $"IL_{at.Offset:x4} {at.OpCode} {Site.Show(at.Operand)}".TrimEnd();

    var code = site.Method.Body.Instructions;
    int index = code.IndexOf(site.At);
    return new
    {
        assembly = site.Method.Module.Assembly.Name.Name,
        number,
        method = NameOf(site.Method),
        offset = $"IL_{site.At.Offset:x4}",
        kind = site.Kind,
        change = $"{site.At.OpCode} {Site.Show(site.At.Operand)} {site.Change}",
        callee = Callee(site.At) is MethodReference callee ? Site.Show(callee) : null,
        context = code.Take(Math.Max(index - 6, 0)..(index + 6)).Select(Line).ToArray(),
    };
}

// Overloads get their place among their namesakes, so that a name and an offset mean one site.
static string NameOf(MethodDefinition method)
{
    int overload = method.DeclaringType.Methods.Where(it => it.Name == method.Name).ToList().IndexOf(method);
    string type = Regex.Replace(method.DeclaringType.FullName, @"^[^/]*\.", "");
    return $"{type}::{method.Name}{(overload > 0 ? $"#{overload + 1}" : "")}";
}

// The call itself, or the first call after a value that does more than build a text. A branch has none.
static MethodReference? Callee(Instruction? at)
{
    for (; at?.OpCode.FlowControl is FlowControl.Next or FlowControl.Call or FlowControl.Meta; at = at.Next)
    {
        if (at.OpCode.FlowControl == FlowControl.Call && at.Operand is MethodReference callee
            && callee.DeclaringType.Name is not ("String" or "DefaultInterpolatedStringHandler")
            && callee.Name != "ToString" && !callee.Name.StartsWith("get_", StringComparison.Ordinal))
        {
            return callee;
        }

        if (at.OpCode.Code is Code.Stfld or Code.Stsfld or Code.Stloc)
        {
            break;
        }
    }

    return null;
}
