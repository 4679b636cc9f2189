/// <summary>One instruction, and the one change to it. Each change leaves the types on the stack as they were.</summary>
internal sealed record Site(MethodDefinition Method, Instruction At, string Kind, string Change, Action Apply)
{
    private static readonly (OpCode, OpCode)[] Opposites =
    [
        (OpCodes.Brtrue, OpCodes.Brfalse), (OpCodes.Beq, OpCodes.Bne_Un),
        (OpCodes.Blt, OpCodes.Bge), (OpCodes.Blt_Un, OpCodes.Bge_Un),
        (OpCodes.Bgt, OpCodes.Ble), (OpCodes.Bgt_Un, OpCodes.Ble_Un),
    ];

    /// <summary>The sites of a module, always in the same order.</summary>
    public static IEnumerable<Site> All(ModuleDefinition module)
    {
        foreach (MethodDefinition method in Scope.Methods(module).Where(it => !Plumbing.IsGenerated(it)).ToArray())
        {
            // Long forms only, so that an insertion puts no branch out of range. The offsets stay the original's.
            method.Body.SimplifyMacros();
            foreach (Instruction at in method.Body.Instructions.ToArray())
            {
                if (Of(method, at) is Site site && !Plumbing.Contains(method, at))
                {
                    yield return site;
                }
            }
        }
    }

    /// <summary>The instruction, or the prefix that must stay directly before it.</summary>
    public Instruction Start => At.Previous?.OpCode.OpCodeType == OpCodeType.Prefix ? At.Previous : At;

    /// <summary>Rewrites an instruction in place, so that branches and handlers that name it reach the first new one.</summary>
    public static void Replace(MethodDefinition method, Instruction at, IReadOnlyList<Instruction> code)
    {
        (at.OpCode, at.Operand) = (code[0].OpCode, code[0].Operand);
        foreach (Instruction next in code.Skip(1).Reverse())
        {
            method.Body.GetILProcessor().InsertAfter(at, next);
        }
    }

    private static Site? Of(MethodDefinition method, Instruction at)
    {
        Site Set(string kind, object value) => new(method, at, kind, $"becomes {Show(value)}", () => at.Operand = value);

        return (at.OpCode.Code, at.Operand) switch
        {
            // 0 and 1 may be Booleans, so they swap.
            (Code.Ldc_I4, int value) => Set("constant", value == 1 ? 0 : unchecked(value + 1)),
            (Code.Ldc_I8, long value) => Set("constant", unchecked(value + 1)),
            (Code.Ldc_R8, double value) => Set("constant", value == 0 ? 1 : value * 2),
            (Code.Ldstr, string value) => Set("string", value + "X"),
            (Code.Call or Code.Callvirt, MethodReference { Name: not ".ctor" } callee) => DroppedCall(method, at, callee),
            _ => NegatedBranch(method, at),
        };
    }

    public static string Show(object? operand) => operand switch
    {
        string text => $"\"{text.ReplaceLineEndings("\\n")}\"",
        MemberReference { DeclaringType: not null } member => $"{member.DeclaringType.Name}::{member.Name}",
        Instruction target => $"IL_{target.Offset:x4}",
        Instruction[] => "...",
        _ => $"{operand}",
    };

    private static Site? NegatedBranch(MethodDefinition method, Instruction at) =>
        (from pair in Opposites
         where pair.Item1 == at.OpCode || pair.Item2 == at.OpCode
         let opposite = pair.Item1 == at.OpCode ? pair.Item2 : pair.Item1
         select new Site(method, at, "branch", $"becomes {opposite}", () => at.OpCode = opposite)).FirstOrDefault();

    /// <summary>A call can go if it returns nothing, a plain Task, or a value that the caller discards.</summary>
    private static Site? DroppedCall(MethodDefinition method, Instruction at, MethodReference callee)
    {
        TypeReference returns = callee.ReturnType is IModifierType modified ? modified.ElementType : callee.ReturnType;
        bool isDiscarded = at.Next?.OpCode == OpCodes.Pop && method.Body.Instructions.All(it => it.Operand != at.Next);
        Instruction? result = returns.FullName switch
        {
            "System.Void" => Instruction.Create(OpCodes.Nop),
            _ when isDiscarded => Instruction.Create(OpCodes.Ldnull),
            "System.Threading.Tasks.Task" when callee.Name != "get_CompletedTask" =>
                Instruction.Create(OpCodes.Call, new MethodReference("get_CompletedTask", returns, returns)),
            _ => null,
        };
        return result is null ? null : new Site(method, at, "call", "is dropped", () =>
        {
            if (at.Previous?.OpCode.OpCodeType == OpCodeType.Prefix)
            {
                Replace(method, at.Previous, [Instruction.Create(OpCodes.Nop)]);
            }

            int arguments = callee.Parameters.Count + (callee.HasThis ? 1 : 0);
            Replace(method, at, [.. Enumerable.Range(0, arguments).Select(_ => Instruction.Create(OpCodes.Pop)), result]);
        });
    }
}
