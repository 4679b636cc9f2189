[assembly: DoNotParallelize]

namespace Shipping;

/// <summary>Quick tests, and then slow ones. None sends a parcel of 19 or 20 kg, so 20 mutants survive.</summary>
[TestClass]
public sealed class TariffTests(TestContext context)
{
    public static IEnumerable<int> Zones => Enumerable.Range(1, 10);

    [TestMethod]
    [DynamicData(nameof(Zones))]
    public void EachKilogramCostsFortyCents(int zone)
    {
        for (int kilograms = 1; kilograms <= 17; kilograms++)
        {
            Assert.AreEqual((300 * zone) + (40 * kilograms), Tariff.Price(zone, kilograms));
        }
    }

    /// <summary>The wait stands for a call to a carrier's service.</summary>
    [TestMethod]
    [DynamicData(nameof(Zones))]
    public async Task TheCarrierAgreesOnAHeavyParcel(int zone)
    {
        await Task.Delay(TimeSpan.FromMilliseconds(150), context.CancellationToken);
        Assert.AreEqual((300 * zone) + 720, Tariff.Price(zone, kilograms: 18));
    }
}
