using System.Text.RegularExpressions;

/// <summary>The code of server mode.</summary>
internal static class Scope
{
    private const string Platform = "Microsoft.Testing.Platform";

    /// <summary>Each assembly, and a pattern for the full names of its types. Nested types go with their outer type.</summary>
    public static readonly (string Assembly, string Types)[] Table =
    [
        // The message loop and the handling of requests.
        (Platform, @"\.Hosts\.ServerTestHost$"),
        // JSON-RPC, without the pipe protocol of `dotnet test`. Jsonite has a namespace of its own.
        (Platform, @"\.ServerMode\.(Json\.)?(?!DotnetTest|IPushOnly|Jsonite)[^.]+$"),
        // From a request to a discovery or a run, and its stop.
        ("MSTest.TestAdapter", @"\.(MSTestTestFramework|MSTestEngine|MtpTestElementFilter|MSTest\w+Context\w*|MSTestGracefulStop\w+)$"),
        // From tests and results to nodes.
        ("MSTest.TestAdapter", @"\.(MSTestTestNode\w+|MtpTestResultRecorder|MtpUnitTestElementSink|MSTestFrameworkHandle)$"),
    ];

    public static IEnumerable<MethodDefinition> Methods(ModuleDefinition module) =>
        from row in Table
        where row.Assembly == module.Assembly.Name.Name
        from type in Types(module, row.Types)
        from method in WithNested(type).SelectMany(it => it.Methods)
        where method.HasBody && !ServesOnlyJsonite(type, method)
        select method;

    /// <summary>
    /// SerializerUtilities has Jsonite's reader and writer of each message. On .NET, the class Json has its own for all
    /// but a key-value pair, so only that one, the filling of the tables and FormatException ever run.
    /// </summary>
    private static bool ServesOnlyJsonite(TypeDefinition type, MethodDefinition method) =>
        type.Name == "SerializerUtilities"
        && !Regex.IsMatch(method.Name, @"^(\.cctor|Register|Serialize|FormatException)")
        && method.Parameters is not [{ ParameterType.Name: "KeyValuePair`2" }];

    private static TypeDefinition[] Types(ModuleDefinition module, string pattern) =>
        module.Types.Where(type => Regex.IsMatch(type.FullName, pattern)).ToArray() is [_, ..] types
            ? types
            : throw new InvalidOperationException($"no type of {module.Name} matches {pattern}: update Scope.cs");

    private static IEnumerable<TypeDefinition> WithNested(TypeDefinition type) =>
        type.NestedTypes.SelectMany(WithNested).Prepend(type);
}
