using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace Scale;

/// <summary>A test app with as many tests as <c>ROWS</c> says, which do nothing.</summary>
[TestClass]
public sealed class Rows
{
    public static IEnumerable<object[]> Source()
    {
        int count = int.Parse(Environment.GetEnvironmentVariable("ROWS")!, CultureInfo.InvariantCulture);
        return Enumerable.Range(0, count).Select(row => new object[] { row });
    }

    [TestMethod]
    [DynamicData(nameof(Source))]
    public void Row(int row)
    {
    }
}
