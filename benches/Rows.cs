using System.Collections.Generic;
using System.Linq;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace Scale;

/// <summary>A test app with 100,000 tests that do nothing.</summary>
[TestClass]
public sealed class Rows
{
    public static IEnumerable<object[]> Source() => Enumerable.Range(0, 100_000).Select(row => new object[] { row });

    [TestMethod]
    [DynamicData(nameof(Source))]
    public void Row(int row)
    {
    }
}
