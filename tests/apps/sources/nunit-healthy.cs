using NUnit.Framework;

public class Tests
{
    [Test] public void Passes() { }
    [Test] public void PassesNot() => Assert.Fail();
    [Test, Explicit] public void Manual() => Environment.Exit(9);
    [Test, Ignore("no")] public void Ignored() { }
    [TestCase(1), TestCase(2)] public void Row(int number) { }
}
