using System.Globalization;

namespace Shipping;

/// <summary>The code under test, as a mutation tester leaves it: each of its 200 prices has a mutant compiled in.</summary>
internal static class Tariff
{
    private const int Zones = 10;
    private const int MaxKilograms = 20;

    private static readonly Lazy<int[]> Prices = new(Load);

    /// <summary>What it costs, in cents, to send a parcel to one of the zones 1 to 10.</summary>
    public static int Price(int zone, int kilograms)
    {
        int row = ((zone - 1) * MaxKilograms) + kilograms - 1;
        return IsActive(mutant: row + 1) ? Prices.Value[row] + 1 : Prices.Value[row];
    }

    /// <summary>The wait stands for set-up that a process does once, such as building a database model.</summary>
    private static int[] Load()
    {
        Thread.Sleep(TimeSpan.FromMilliseconds(500));
        return
        [
            .. from zone in Enumerable.Range(1, Zones)
               from kilograms in Enumerable.Range(1, MaxKilograms)
               select (300 * zone) + (40 * kilograms),
        ];
    }

    private static bool IsActive(int mutant)
        => Environment.GetEnvironmentVariable("ACTIVE_MUTANT_FILE") is string file
            && int.Parse(File.ReadAllText(file), CultureInfo.InvariantCulture) == mutant;
}
