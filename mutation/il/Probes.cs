using System.Text;
using static Mono.Cecil.Cil.Instruction;

/// <summary>Makes each site write <c>[site ASSEMBLY NUMBER]</c> to the raw standard error when it is first reached.</summary>
internal static class Probes
{
    public static void Add(ModuleDefinition module, IReadOnlyList<Site> sites)
    {
        var holder = new TypeDefinition("", "<Probes>", TypeAttributes.Abstract | TypeAttributes.Sealed, module.TypeSystem.Object);
        module.Types.Add(holder);
        MethodDefinition report = Report(module);
        holder.Methods.Add(report);
        foreach ((int number, Site site) in sites.Index())
        {
            var seen = new FieldDefinition($"seen{number}", FieldAttributes.Assembly | FieldAttributes.Static, module.TypeSystem.Boolean);
            holder.Fields.Add(seen);
            Instruction original = Create(OpCodes.Nop);
            (original.OpCode, original.Operand) = (site.Start.OpCode, site.Start.Operand);
            string line = $"[site {module.Assembly.Name.Name} {number}]\n";
            Site.Replace(site.Method, site.Start, [Create(OpCodes.Ldsflda, seen), Create(OpCodes.Ldstr, line), Create(OpCodes.Call, report), original]);
        }
    }

    /// <summary><c>Report(ref bool seen, string line)</c>. It avoids <c>Console.Error</c>, which frameworks capture.</summary>
    private static MethodDefinition Report(ModuleDefinition module)
    {
        Instruction Call(Type type, string name, params Type[] parameters)
        {
            MethodReference callee = module.ImportReference(type.GetMethod(name, parameters));
            return Create(callee.HasThis ? OpCodes.Callvirt : OpCodes.Call, callee);
        }

        var method = new MethodDefinition("Report", MethodAttributes.Assembly | MethodAttributes.Static, module.TypeSystem.Void);
        method.Parameters.Add(new ParameterDefinition(module.TypeSystem.Boolean.MakeByReferenceType()));
        method.Parameters.Add(new ParameterDefinition(module.TypeSystem.String));
        Instruction end = Create(OpCodes.Ret);
        Instruction[] code =
        [
            // if (seen) return; seen = true;
            Create(OpCodes.Ldarg_0), Create(OpCodes.Ldind_U1), Create(OpCodes.Brtrue, end),
            Create(OpCodes.Ldarg_0), Create(OpCodes.Ldc_I4_1), Create(OpCodes.Stind_I1),
            // stream = Console.OpenStandardError(); stream.Write(Encoding.ASCII.GetBytes(line), 0, line.Length); stream.Dispose();
            Call(typeof(Console), nameof(Console.OpenStandardError)), Create(OpCodes.Dup),
            Call(typeof(Encoding), "get_ASCII"), Create(OpCodes.Ldarg_1), Call(typeof(Encoding), nameof(Encoding.GetBytes), typeof(string)),
            Create(OpCodes.Ldc_I4_0), Create(OpCodes.Ldarg_1), Call(typeof(string), "get_Length"),
            Call(typeof(Stream), nameof(Stream.Write), typeof(byte[]), typeof(int), typeof(int)),
            Call(typeof(Stream), nameof(Stream.Dispose)),
            end,
        ];
        Array.ForEach(code, method.Body.Instructions.Add);
        return method;
    }
}
