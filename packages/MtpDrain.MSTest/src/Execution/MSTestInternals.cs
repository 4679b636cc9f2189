using System.Collections;
using System.Reflection;
using System.Text.RegularExpressions;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// The internal members of MSTest that the package uses. All are looked up by the constructor, before anything is
/// advertised, so that a missing one costs the capability and not a run.
/// </summary>
internal sealed partial class MSTestInternals
{
    private const string Namespace = "Microsoft.VisualStudio.TestPlatform.MSTest.TestAdapter";

    private readonly Assembly _assembly = Assembly.Load("MSTestAdapter.PlatformServices");
    private readonly Type _testFailedException;
    private readonly FieldInfo _typeCache;
    private readonly FieldInfo _filtersBySource;
    private readonly MethodInfo _loadFilter;
    private readonly ConstructorInfo _newFilterBox;
    private readonly MethodInfo _newLazyFilterBox;
    private readonly PropertyInfo _timeoutInfo;
    private readonly PropertyInfo _timeout;
    private readonly PropertyInfo _isCooperative;
    private readonly PropertyInfo _tokenSource =
        typeof(TestContext).Property(nameof(TestContext.CancellationTokenSource));
    private readonly PropertyInfo _classOfTest;
    private readonly PropertyInfo _assemblyOfClass;
    private readonly PropertyInfo _globalCleanups;
    private readonly PropertyInfo[] _canceledMessages;
    private readonly PropertyInfo[] _cleanupMessages;

    public MSTestInternals()
    {
        Services = Find("PlatformServiceProvider").Property("Instance");
        SourceHost = Services.PropertyType.Method("CreateTestSourceHost").ReturnType;
        ReflectionOperations = Services.PropertyType.Property("ReflectionOperations").PropertyType;
        Invoke = Find("Extensions.MethodInfoExtensions").Method("GetInvokeResultAsync")
            .CreateDelegate<Func<MethodInfo, object?, object?[]?, Task?>>();

        // Interception knows these by their names.
        SourceHost.Method("CreateInstanceForType");
        ReflectionOperations.Method("GetCustomAttributesCached");
        ReflectionOperations.Method("GetTestMethodInvoker");
        ReflectionOperations.Method("GetConstructorInvoker");

        Runner = Find("Execution.UnitTestRunner");
        _typeCache = Runner.Field("_typeCache");
        _filtersBySource = _typeCache.FieldType.Field("_testFilterBySource");
        _loadFilter = _typeCache.FieldType.Method("GetOrLoadTestFilter");
        Type filterBox = Find("Execution.TypeCache+TestFilterBox");
        _newFilterBox = filterBox.GetConstructor([typeof(ITestFilter)])
            ?? throw new MissingMethodException(filterBox.Name, ".ctor");
        _newLazyFilterBox = typeof(MSTestInternals).Method(nameof(AsLazy)).MakeGenericMethod(filterBox);

        _timeoutInfo = Find("Execution.TestMethodInfo").Property("TimeoutInfo");
        _timeout = _timeoutInfo.PropertyType.Property("Timeout");
        _isCooperative = _timeoutInfo.PropertyType.Property("CooperativeCancellation");

        _classOfTest = Find("Execution.TestMethodInfo").Property("Parent");
        _assemblyOfClass = _classOfTest.PropertyType.Property("Parent");
        _globalCleanups = _assemblyOfClass.PropertyType.Property("GlobalTestCleanups");

        _testFailedException = Find("ObjectModel.TestFailedException");
        Type resources = _assembly.GetType(
            "Microsoft.VisualStudio.TestPlatform.MSTestAdapter.PlatformServices.Resources.Resource",
            throwOnError: true)!;
        _canceledMessages =
        [
            resources.Property("Execution_Test_Cancelled"),
            resources.Property("TestInitializeWasCancelled"),
            resources.Property("GlobalTestInitializeWasCancelled"),

            // MSTest 4.5.1 says this of a test that gave up, if its token has been replaced by the time that it looks.
            // For a test's own timeout, Attempt goes by the clock.
            resources.Property("Execution_Test_Timeout"),
        ];
        _cleanupMessages =
        [
            resources.Property("UTA_CleanupMethodThrows"),
            resources.Property("UTA_CleanupMethodThrowsGeneralError"),
        ];
    }

    /// <summary>The static property through which MSTest gets its services.</summary>
    public PropertyInfo Services { get; }

    /// <summary>The interface of the service that creates a <see cref="Runner"/>.</summary>
    public Type SourceHost { get; }

    /// <summary>The interface of the service that reads attributes and invokes the user's code.</summary>
    public Type ReflectionOperations { get; }

    /// <summary>The class that runs the tests of one assembly for one request.</summary>
    public Type Runner { get; }

    /// <summary>
    /// Calls a test or a fixture on an instance, with arguments. It returns the task of an asynchronous one.
    /// </summary>
    public Func<MethodInfo, object?, object?[]?, Task?> Invoke { get; }

    /// <summary>Replaces the test filter, if any, that a runner would load for an assembly.</summary>
    public void ReplaceFilter(object runner, string source, Func<ITestFilter?, ITestFilter> replace)
    {
        object cache = _typeCache.GetValue(runner)!;
        ITestFilter? original;
        try
        {
            original = (ITestFilter?)_loadFilter.Invoke(cache, [source]);
        }
        catch (TargetInvocationException)
        {
            // The project's own filter cannot be loaded. MSTest reports that for every test, and runs none.
            return;
        }

        var filters = (IDictionary)_filtersBySource.GetValue(cache)!;
        filters[source] = _newLazyFilterBox.Invoke(null, [_newFilterBox.Invoke([replace(original)])]);
    }

    /// <summary>The timeout that applies to a test, whether from an attribute or from settings.</summary>
    public TestTimeout? TimeoutOf(ITestMethod test)
    {
        object info = _timeoutInfo.GetValue(test)!;
        int milliseconds = (int)_timeout.GetValue(info)!;
        return milliseconds == 0
            ? null
            : new TestTimeout(TimeSpan.FromMilliseconds(milliseconds), (bool)_isCooperative.GetValue(info)!);
    }

    /// <summary>Whether a <c>[GlobalTestCleanup]</c> applies to a test.</summary>
    public bool HasGlobalCleanups(ITestMethod test)
    {
        object? assembly = _assemblyOfClass.GetValue(_classOfTest.GetValue(test));
        return _globalCleanups.GetValue(assembly) is ICollection { Count: > 0 };
    }

    public void RenewToken(TestContext context) => _tokenSource.SetValue(context, new CancellationTokenSource());

    /// <summary>Whether MSTest made this exception, to carry the user's or to report something by itself.</summary>
    public bool IsMSTestFailure(Exception exception) => exception.GetType() == _testFailedException;

    /// <summary>
    /// Whether a message says that a test or its set-up was canceled. Only the message tells that from a fixture's
    /// timeout, so it is compared with MSTest's own text in the current language.
    /// </summary>
    public bool SaysCanceled(string message) => _canceledMessages.Any(format => Matches(format, message));

    /// <summary>Whether MSTest made this exception to report one of a test's cleanups, or of its disposal.</summary>
    public bool IsCleanupFailure(Exception exception)
        => IsMSTestFailure(exception) && _cleanupMessages.Any(format => Matches(format, exception.Message));

    private static bool Matches(PropertyInfo format, string message)
    {
        string[] literals = Placeholder().Split((string)format.GetValue(null)!);
        return Regex.IsMatch(message, $"^{string.Join(".*", literals.Select(Regex.Escape))}$", RegexOptions.Singleline);
    }

    [GeneratedRegex(@"\{\d+\}")]
    private static partial Regex Placeholder();

    private static Lazy<T> AsLazy<T>(T value) => new(value);

    private Type Find(string name) => _assembly.GetType($"{Namespace}.{name}", throwOnError: true)!;
}

/// <summary>
/// Unless a timeout is cooperative, MSTest stops waiting for the test when it expires or the token fires.
/// </summary>
internal sealed record TestTimeout(TimeSpan Length, bool IsCooperative);
