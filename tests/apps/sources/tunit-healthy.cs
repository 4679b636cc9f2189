using TUnit.Core;

public class Tests
{
    [Test] public void Passes() { }
    [Test] public void PassesNot() => throw new Exception();
    [Test, Explicit] public void Manual() => Environment.Exit(9);
    [Test, Skip("no")] public void Ignored() { }
    [Test, DependsOn(nameof(Passes))] public void Depends() { }
    [Test, Arguments(1), Arguments(2)] public void Row(int number) { }
}
