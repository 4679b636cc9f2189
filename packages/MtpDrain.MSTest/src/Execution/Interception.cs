using System.Reflection;
using System.Runtime.CompilerServices;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// Wraps MSTest's services, once drain is negotiated, so that a <see cref="Run"/> sees each test
/// (<see cref="StopFilter"/>), each attempt and row (<see cref="DrainingExecutor"/>), and each call into the user's
/// code (<see cref="Invokers"/>).
/// </summary>
internal static class Interception
{
    /// <summary>
    /// The run that this code belongs to. Code that MSTest has abandoned keeps its own, and discovery has none.
    /// </summary>
    private static readonly AsyncLocal<Run?> OwningRun = new();

    /// <summary>MSTest asks for this service dozens of times for each test.</summary>
    private static readonly ConditionalWeakTable<Run, object> ReflectionOfRun = [];

    private static MSTestInternals? s_internals;
    private static volatile Run? s_latestRun;

    public static MSTestInternals MSTest
        => s_internals ?? throw new InvalidOperationException("Drain is not negotiated.");

    public static void Install()
    {
        if (s_internals is null)
        {
            MSTestInternals internals = new();
            PropertyInfo services = internals.Services;
            services.SetValue(null, Interceptor.Wrap(services.PropertyType, services.GetValue(null)!, ReplaceService));
            Cancellation.WatchExceptions();
            s_internals = internals;
        }
    }

    /// <summary>Creates the state of the request that MSTest serves next. The relay lets only one be active.</summary>
    public static Run BeginRun() => s_latestRun = new Run();

    /// <summary>Makes what the caller goes on to do a part of this run.</summary>
    public static void Enter(Run run) => OwningRun.Value = run;

    private static object? ReplaceService(string method, object?[] arguments, object? service) => method switch
    {
        "CreateTestSourceHost" => WrapSourceHost(service!, source: (string)arguments[0]!),
        "get_ReflectionOperations" when OwningRun.Value is Run run
            => ReflectionOfRun.GetValue(run, _ => WrapReflection(service!, run)),
        _ => service,
    };

    private static object WrapSourceHost(object host, string source)
        => Interceptor.Wrap(MSTest.SourceHost, host, (_, _, result) =>
        {
            // MSTest has discovered the tests, and the method that asks for the runner goes on to execute them.
            if (MSTest.Runner.IsInstanceOfType(result) && s_latestRun is Run run)
            {
                MSTest.ReplaceFilter(result, source, original => new StopFilter(run, original));
                Enter(run);
            }

            return result;
        });

    private static object WrapReflection(object operations, Run run)
        => Interceptor.Wrap(MSTest.ReflectionOperations, operations, (method, arguments, result) => method switch
        {
            "GetCustomAttributesCached" when arguments[0] is Type => Array.ConvertAll(
                (Attribute[])result!,
                attribute => attribute is TestClassAttribute original
                    ? DrainingExecutor.ForClass(original, run)
                    : attribute),
            "GetTestMethodInvoker" => Invokers.ForMethod(run, (MethodInfo)arguments[0]!, result),
            "GetConstructorInvoker" => Invokers.ForConstructor(run, (Type)arguments[0]!, result),
            _ => result,
        });
}
