using System.Reflection;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// Surrounds the attribute that executes a test, which may be the project's own and may invoke the test any number of
/// times. Each of those invocations becomes an <see cref="Attempt"/>.
/// </summary>
internal sealed class DrainingExecutor(TestMethodAttribute original, Run run) : TestMethodAttribute
{
    /// <summary>A class's attribute has the last word on its tests' executors, so that is what is replaced.</summary>
    public static TestClassAttribute ForClass(TestClassAttribute original, Run run)
        => original is STATestClassAttribute ? new DrainingStaClass(original, run) : new DrainingClass(original, run);

    public override async Task<TestResult[]> ExecuteAsync(ITestMethod testMethod)
    {
        DrainingMethod method = new(testMethod, TestContext.Current!, run);
        TestResult[]? results = null;
        try
        {
            return results = await original.ExecuteAsync(method).ConfigureAwait(false);
        }
        finally
        {
            if (method.WasCanceled && results?.Any(NoOutcome.IsCanceled) != true)
            {
                string attribute = original.GetType().Name;
                run.ReportNotReusable($"{attribute} replaced the canceled result of {testMethod.TestMethodName}");
            }
        }
    }

    private static DrainingExecutor Surround(TestClassAttribute @class, TestMethodAttribute method, Run run)
        => new(@class.GetTestMethodAttribute(method) ?? method, run);

    private sealed class DrainingClass(TestClassAttribute original, Run run) : TestClassAttribute
    {
        public override TestMethodAttribute? GetTestMethodAttribute(TestMethodAttribute testMethodAttribute)
            => Surround(original, testMethodAttribute, run);
    }

    /// <summary>MSTest picks the thread for a class's fixtures by the type of its attribute.</summary>
    private sealed class DrainingStaClass(TestClassAttribute original, Run run) : STATestClassAttribute
    {
        public override TestMethodAttribute? GetTestMethodAttribute(TestMethodAttribute testMethodAttribute)
            => Surround(original, testMethodAttribute, run);
    }

    private sealed class DrainingMethod(ITestMethod original, TestContext context, Run run) : ITestMethod
    {
        public bool WasCanceled { get; private set; }

        public string TestMethodName => original.TestMethodName;

        public string TestClassName => original.TestClassName;

        public Type ReturnType => original.ReturnType;

        public object?[]? Arguments => original.Arguments;

        public ParameterInfo[] ParameterTypes => original.ParameterTypes;

        public MethodInfo MethodInfo => original.MethodInfo;

        public Attribute[]? GetAllAttributes() => original.GetAllAttributes();

        public TAttributeType[] GetAttributes<TAttributeType>()
            where TAttributeType : Attribute
            => original.GetAttributes<TAttributeType>();

        public async Task<TestResult> InvokeAsync(object?[]? arguments)
        {
            TestResult result = await new Attempt(run, original, context).RunAsync(arguments).ConfigureAwait(false);
            if (NoOutcome.IsCanceled(result))
            {
                WasCanceled = true;
                run.ReportCutShort();
            }

            return result;
        }
    }
}
