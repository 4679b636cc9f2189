using System.Runtime.CompilerServices;

using MtpDrain.MSTest.Wire;

namespace MtpDrain.MSTest;

/// <summary>Adds the cancel-and-drain contract to an MSTest application.</summary>
public static class BuilderHook
{
    /// <summary>
    /// Lets a JSON-RPC client negotiate drain and finality. It does nothing unless such a client has started the
    /// application. The generated <c>AddSelfRegisteredExtensions</c> calls this, so call it yourself only from an
    /// entry point that does not call that.
    /// </summary>
    /// <param name="builder">
    /// The <c>ITestApplicationBuilder</c>. It is an <see cref="object"/> here so that a project with a platform that is
    /// too old for this package still builds and runs.
    /// </param>
    /// <param name="arguments">The application's command line.</param>
    public static void AddExtensions(object builder, string[] arguments)
    {
        ArgumentNullException.ThrowIfNull(builder);
        ArgumentNullException.ThrowIfNull(arguments);
        if (!arguments.Any(argument => argument.Contains("-client-port", StringComparison.OrdinalIgnoreCase)))
        {
            return;
        }

        if (Compatibility.FindProblem() is string problem)
        {
            Compatibility.Decline(problem);
            return;
        }

        Register(builder);
    }

    /// <summary>
    /// Compiling this method loads the platform's types, so it stays apart from the check of their version.
    /// </summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Register(object builder) => RelayInstaller.Register(builder);
}
