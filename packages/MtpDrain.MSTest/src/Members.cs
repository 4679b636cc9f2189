using System.Reflection;

namespace MtpDrain.MSTest;

/// <summary>
/// Looks up members of any visibility, and throws <see cref="MissingMemberException"/> if there is none.
/// </summary>
internal static class Members
{
    public const BindingFlags Any =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    public static FieldInfo Field(this Type type, string name)
        => type.GetField(name, Any) ?? throw new MissingFieldException(type.Name, name);

    public static PropertyInfo Property(this Type type, string name)
        => type.GetProperty(name, Any) ?? throw new MissingMemberException(type.Name, name);

    public static MethodInfo Method(this Type type, string name)
        => type.GetMethod(name, Any) ?? throw new MissingMethodException(type.Name, name);
}
