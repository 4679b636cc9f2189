using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.VisualStudio.TestTools.UnitTesting;

/// <summary>A suite that takes a minute: 5 s of set-up, which every run repeats, and 100 tests.</summary>
[TestClass]
public class Minute
{
    public static IEnumerable<object[]> Numbers => Enumerable.Range(0, 100).Select(number => new object[] { number });

    [AssemblyInitialize]
    public static Task SetUp(TestContext context) => Task.Delay(5000);

    [TestMethod, DynamicData(nameof(Numbers))]
    public Task Waits(int number) => Task.Delay(550);
}
