/// <summary>Recognises what the compiler wrote, and the argument of ConfigureAwait. No mutant changes those.</summary>
internal static class Plumbing
{
    /// <summary>The members of a record. Lambdas and local functions have the same attribute, but a name in brackets.</summary>
    public static bool IsGenerated(MethodDefinition method) =>
        method.Name == "SetStateMachine"
        || (!method.Name.StartsWith('<')
            && method.CustomAttributes.Any(it => it.AttributeType.Name == "CompilerGeneratedAttribute"));

    /// <summary>The method's macros must be simplified.</summary>
    public static bool Contains(MethodDefinition method, Instruction at) => at.OpCode.FlowControl switch
    {
        FlowControl.Cond_Branch => TestsState(method, at) || TestsAwaiter(at) || TestsCachedDelegate(at) || Rethrows(at),
        FlowControl.Call => IsAsyncMachinery(at),
        _ => SetsState(at) || TestsState(method, at) || Calls(at.Next, "ConfigureAwait") || SizesInterpolation(at),
    };

    private static bool Calls(Instruction? at, string name) => at?.Operand is MethodReference callee && callee.Name == name;

    private static bool UsesField(Instruction? at, string prefix) =>
        at?.Operand is FieldReference field && field.Name.StartsWith(prefix, StringComparison.Ordinal);

    private static bool IsAsyncMachinery(Instruction? at) =>
        at?.Operand is MethodReference { DeclaringType.Name: string type }
        && (type.Contains("Awaiter") || type.Contains("MethodBuilder"));

    private static bool TestsAwaiter(Instruction at) => Calls(at.Previous, "get_IsCompleted") && IsAsyncMachinery(at.Previous);

    private static bool TestsCachedDelegate(Instruction at) =>
        at.Previous.OpCode == OpCodes.Dup
        && at.Previous.Previous.Operand is FieldReference field
        && (field.Name.StartsWith("<>9__", StringComparison.Ordinal) || field.DeclaringType.Name == "<>O");

    /// <summary>After an await in a finally block: <c>isinst Exception; dup; brtrue; ldloc; throw</c>.</summary>
    private static bool Rethrows(Instruction at) => at.Operand is Instruction target && Calls(target, "Capture")
        && at.Previous.OpCode == OpCodes.Dup;

    /// <summary>The state, or a number that says where to go on after an await in a catch or finally block.</summary>
    private static bool UsesState(Instruction? at, OpCode access) =>
        at?.OpCode == access
        && at.Operand is FieldReference { FieldType.MetadataType: MetadataType.Int32 }
        && (UsesField(at, "<>1__state") || UsesField(at, "<>7__wrap"));

    /// <summary><c>ldc; stfld state</c>, or <c>ldc; dup; stloc; stfld state</c>.</summary>
    private static bool SetsState(Instruction at) =>
        UsesState(at.Next?.OpCode == OpCodes.Dup ? at.Next.Next?.Next : at.Next, OpCodes.Stfld);

    /// <summary>Whether only arithmetic on constants lies between loading the state and this instruction.</summary>
    private static bool TestsState(MethodDefinition method, Instruction at)
    {
        Instruction? source = at.Previous;
        while (source?.OpCode.Code is Code.Ldc_I4 or Code.Sub)
        {
            source = source.Previous;
        }

        object? state = method.Body.Instructions
            .FirstOrDefault(it => it.OpCode == OpCodes.Ldfld && UsesField(it, "<>1__state"))?.Next.Operand;
        return source?.OpCode == OpCodes.Ldloc
            && (source.Operand == state
                || (source.Previous?.Operand == source.Operand && UsesState(source.Previous.Previous, OpCodes.Ldfld)));
    }

    /// <summary>The two numbers with which an interpolated string sizes its buffer.</summary>
    private static bool SizesInterpolation(Instruction at) =>
        at.OpCode == OpCodes.Ldc_I4
        && (at.Next.OpCode == OpCodes.Ldc_I4 ? at.Next.Next : at.Next).Operand
            is MethodReference { Name: ".ctor", DeclaringType.Name: "DefaultInterpolatedStringHandler" };
}
