[assembly: TestFilterProvider(typeof(Shop.OwnFilter))]

namespace Shop;

/// <summary>The project's own test filter, which the package's must not displace.</summary>
public sealed class OwnFilter : ITestFilter
{
    public TestFilterResult Filter(TestFilterContext context)
        => context.MethodName == nameof(Features.IsFilteredOut)
            ? TestFilterResult.Skip("Not today.")
            : TestFilterResult.Run;
}

/// <summary>Tests whose results must be the same whether or not the package invokes them.</summary>
[TestClass]
public sealed class Features(TestContext context)
{
    private static readonly AsyncLocal<string> Ambient = new();

    [TestInitialize]
    [Timeout(600_000)]
    public void Initialize() => Ambient.Value = "set";

    [TestMethod]
    public void IsFilteredOut() => Assert.Fail("The filter must skip this.");

    [TestMethod]
    public void SeesItsInitializersAsyncLocal() => Assert.AreEqual("set", Ambient.Value);

    [TestMethod]
    public async ValueTask FailsInAValueTask()
    {
        await Task.Yield();
        Assert.Fail(context.TestName);
    }

    [TestMethod]
    public void IsInconclusive() => Assert.Inconclusive("Who knows.");

    [TestMethod]
    public Task ReturnsACanceledTask() => Task.FromCanceled(new CancellationToken(canceled: true));

    [TestMethod]
    [DataRow(1)]
    [DataRow("one")]
    public void IsGeneric<T>(T value) => Assert.AreEqual(typeof(T), value!.GetType());

    [TestMethod]
    [DataRow(1, "two")]
    public void TakesAnArray(object[] values) => Assert.HasCount(2, values);

    [TestMethod]
    [DataRow(1, 2, 3)]
    [DataRow(6)]
    public void TakesParams(int first, params int[] rest) => Assert.AreEqual(6, first + rest.Sum());

    [TestMethod]
    [DataRow("text")]
    [DataRow(1, 2)]
    public void HasRowsThatDoNotFit(int number) => Assert.Fail($"{number} must not arrive.");
}
