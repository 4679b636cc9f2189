using System.Diagnostics;
using System.Reflection;

namespace MtpDrain.MSTest;

/// <summary>
/// Implements an internal interface by passing each call to a real object, and may replace what that returns.
/// </summary>
[StackTraceHidden]
internal class Interceptor : DispatchProxy
{
    private object _target = null!;
    private Replacer _replace = null!;

    /// <summary>Given a call and the real object's result, returns the result for the caller.</summary>
    public delegate object? Replacer(string method, object?[] arguments, object? result);

    public static object Wrap(Type @interface, object target, Replacer replace)
    {
        var proxy = (Interceptor)Create(@interface, typeof(Interceptor));
        proxy._target = target;
        proxy._replace = replace;
        return proxy;
    }

    protected override object? Invoke(MethodInfo? targetMethod, object?[]? args)
    {
        object? result = targetMethod!.Invoke(
            _target, BindingFlags.DoNotWrapExceptions, binder: null, args, culture: null);
        return _replace(targetMethod.Name, args ?? [], result);
    }
}
