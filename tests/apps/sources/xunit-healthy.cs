using Xunit;

public class Tests
{
    public static IEnumerable<object[]> Unserializable => [[new object()], [new object()]];
    [Fact] public void Passes() { }
    [Fact] public void PassesNot() => throw new Exception();
    [Fact(Explicit = true)] public void Manual() => Environment.Exit(9);
    [Fact(Skip = "no")] public void Ignored() { }
    [Theory, InlineData(1), InlineData(2)] public void Row(int number) { }
    [Theory, MemberData(nameof(Unserializable))] public void Folded(object item) { }
}
