// These are the few parts of Unity that the component uses, and a program that calls it as Unity would.
using System;
using System.IO;
using System.Reflection;

namespace UnityEngine {
    public class MonoBehaviour {}
    public class AudioSource {}
    public static class AudioSettings { public static int outputSampleRate = 48000; }
    public class RequireComponent : Attribute { public RequireComponent(Type type) {} }
}

static class Host {
    static void Send(object component, string message, params object[] arguments) {
        var hidden = BindingFlags.NonPublic | BindingFlags.Instance;
        component.GetType().GetMethod(message, hidden).Invoke(component, arguments);
    }

    // unity CHANNELS OUT.raw
    static void Main(string[] arguments) {
        int channels = int.Parse(arguments[0]);
        var component = new Synthaudio.game();
        Send(component, "Awake");
        using (var file = new BinaryWriter(File.Create(arguments[1]))) {
            for (int block = 0; block < 10; block++) {
                var data = new float[2500 * channels];
                Send(component, "OnAudioFilterRead", data, channels);
                foreach (var sample in data) file.Write(sample);
            }
        }
        Send(component, "OnDestroy");
        Send(component, "OnAudioFilterRead", new float[channels], channels);
    }
}
