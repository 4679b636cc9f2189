#nullable enable

using System;
using System.Linq;
using System.Reflection;

using Microsoft.Testing.Platform.Services;
using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MSTestDrain;

/// <summary>
/// MSTest abandons a test's initialiser or cleanup that has a timeout, when that expires or the test is
/// signalled, and then goes on as if it had returned. So the adapter can only ask whether one may have a timeout.
/// </summary>
internal static class FixtureTimeouts
{
    private static readonly string[] Settings = ["testInitialize", "testCleanup", "globalTestInitialize", "globalTestCleanup"];
    private static readonly Type[] Attributes = [typeof(TestInitializeAttribute), typeof(TestCleanupAttribute), typeof(GlobalTestInitializeAttribute), typeof(GlobalTestCleanupAttribute)];
    private static readonly string[] RunSettingsVariables = ["TESTINGPLATFORM_VSTESTBRIDGE_RUNSETTINGS_FILE", "TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS"];
    private static bool? s_mayApply;

    /// <summary>A .runsettings file is not read, so any counts.</summary>
    public static bool MayApply(IServiceProvider services) => s_mayApply ??=
        Settings.Any(setting => services.GetConfiguration()[$"mstest:timeout:{setting}"] is not null)
        || services.GetCommandLineOptions().IsOptionSet("settings")
        || RunSettingsVariables.Any(name => Environment.GetEnvironmentVariable(name) is not null)
        || AnyHasTheAttribute();

    private static bool AnyHasTheAttribute()
    {
        try
        {
            return typeof(FixtureTimeouts).Assembly.GetTypes()
                .Where(type => type.IsDefined(typeof(TestClassAttribute), inherit: true))
                .SelectMany(type => type.GetMethods())
                .Any(method => method.IsDefined(typeof(TimeoutAttribute)) && Attributes.Any(method.IsDefined));
        }
        catch (ReflectionTypeLoadException)
        {
            // MSTest runs the classes that do load, and any of them may have one.
            return true;
        }
    }
}
