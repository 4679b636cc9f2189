using Microsoft.VisualStudio.TestTools.UnitTesting;

[TestClass]
public class Tests
{
    [TestMethod] public void Passes() { }
    [TestMethod] public void PassesNot() => Assert.Fail();
    [TestMethod, Ignore] public void Ignored() { }
    [TestMethod] public void Inconclusive() => Assert.Inconclusive();
    [TestMethod, DataRow(1), DataRow(2)] public void Row(int number) { }
}
