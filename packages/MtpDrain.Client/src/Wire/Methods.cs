namespace MtpDrain.Client.Wire;

/// <summary>The names of the JSON-RPC methods.</summary>
internal static class Methods
{
    public const string Initialize = "initialize";
    public const string Discover = "testing/discoverTests";
    public const string Run = "testing/runTests";
    public const string TestUpdate = "testing/testUpdates/tests";
    public const string AttachmentUpdate = "testing/testUpdates/attachments";
    public const string Cancel = "$/cancelRequest";
    public const string Exit = "exit";
}
