using System.Threading.Tasks;

using NUnit.Framework;

namespace Fixtures;

public sealed class Serial
{
    [Test]
    public Task Slot1() => Play.Test(TestContext.CurrentContext.CancellationToken);
}
