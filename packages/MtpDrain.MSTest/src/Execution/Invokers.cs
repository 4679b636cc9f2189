using System.Diagnostics;
using System.Reflection;

using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace MtpDrain.MSTest.Execution;

/// <summary>
/// MSTest asks for a source-generated invoker before each call of a test, a fixture or a constructor. These stand in
/// for one, so that a <see cref="Run"/> knows exactly which of the user's code is running, and how it ended.
/// </summary>
[StackTraceHidden]
internal static class Invokers
{
    /// <summary>Set while an invoker hands its call back to MSTest, which then asks for an invoker again.</summary>
    [ThreadStatic]
    private static bool t_isHandingBack;

    /// <summary>MSTest skips the global cleanups of a test that ends before its class has been constructed.</summary>
    private static bool MayGiveUpWithoutAnInstance => Attempt.Current is { HasGlobalCleanups: false };

    public static object? ForMethod(Run run, MethodInfo method, object? generated)
    {
        if (t_isHandingBack)
        {
            t_isHandingBack = false;
            return null;
        }

        var invoke = (Func<object?, object?[]?, object?>?)generated;
        return new Func<object?, object?[]?, object?>((instance, arguments) => Track(
            new UserCall(run, $"{method.DeclaringType?.Name}.{method.Name}", IsInterruptible(method)),
            () => invoke is null ? HandBack(method, instance, arguments) : invoke(instance, arguments)));
    }

    public static object ForConstructor(Run run, Type type, object? generated)
    {
        var construct = (Func<object?[]?, object>?)generated;
        return new Func<object?[]?, object>(arguments =>
        {
            object instance = null!;
            Track(new UserCall(run, $"the constructor of {type.Name}", MayGiveUpWithoutAnInstance), () =>
            {
                Type[] parameters = arguments is null ? [] : [typeof(TestContext)];
                instance = construct?.Invoke(arguments) ?? type.GetConstructor(parameters)!.Invoke(arguments);
                return null;
            });
            return instance;
        });
    }

    private static bool IsInterruptible(MethodInfo method)
        => method == Attempt.Current?.Method
            || method.IsDefined(typeof(TestInitializeAttribute))
            || (method.IsDefined(typeof(GlobalTestInitializeAttribute)) && MayGiveUpWithoutAnInstance);

    /// <summary>MSTest's own reflection infers generic arguments, and explains arguments that do not fit.</summary>
    private static Task? HandBack(MethodInfo method, object? instance, object?[]? arguments)
    {
        // For a method that takes one array, MSTest has made the whole row one argument, and would do so again.
        if (arguments is [object?[] row] && method.GetParameters()[0].ParameterType == typeof(object[]))
        {
            arguments = row;
        }

        t_isHandingBack = true;
        try
        {
            return Interception.MSTest.Invoke(method, instance, arguments);
        }
        finally
        {
            t_isHandingBack = false;
        }
    }

    /// <summary>
    /// Ends a call before MSTest can see that it has ended. This is no async method, which would undo the changes that
    /// a synchronous initialiser makes to async locals.
    /// </summary>
    private static Task? Track(UserCall call, Func<object?> invoke)
    {
        call.Begin();
        Task? task;
        try
        {
            object? returned = invoke();
            task = returned is ValueTask valueTask ? valueTask.AsTask() : (Task?)returned;
        }
        catch (Exception exception)
        {
            call.End(exception);
            throw;
        }

        if (task is null)
        {
            call.End(exception: null);
            return null;
        }

        return task.ContinueWith(
            ended =>
            {
                call.End(ExceptionOf(ended));
                return ended;
            },
            CancellationToken.None,
            TaskContinuationOptions.ExecuteSynchronously,
            TaskScheduler.Default).Unwrap();
    }

    private static Exception? ExceptionOf(Task ended)
    {
        try
        {
            ended.GetAwaiter().GetResult();
            return null;
        }
        catch (Exception exception)
        {
            return ended.Exception ?? exception;
        }
    }
}
