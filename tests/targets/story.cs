// story OUT.raw: the calls of `story` in test_languages.py.
using System;
using System.Collections.Generic;
using System.IO;
using Synthaudio;

static class Story {
    static GameEngine engine;
    static BinaryWriter file;

    static void Run(int blocks) {
        var samples = new float[2 * 500];
        while (blocks-- > 0) {
            engine.Render(samples);
            foreach (var sample in samples) file.Write(sample);
        }
        foreach (var e in engine.Events()) Console.WriteLine("{0}|{1}|{2:F6}", e.Kind, e.Name, e.Seconds);
    }

    static void MustThrow<T>(Action action) where T : Exception {
        try { action(); } catch (T) { return; }
        throw new Exception("nothing was thrown");
    }

    static void Main(string[] arguments) {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        using (file = new BinaryWriter(File.Create(arguments[0])))
        using (engine = new GameEngine(seed: 7, parameters: new Dictionary<string, double> { { "pitch", 330 } })) {
            Run(20);
            var voice = engine.Play("blip", note: 3, gate: double.PositiveInfinity, position: new[] { -4.0, 0, -1 });
            voice.Move(new[] { 4.0, 0, -1 }, fade: 0.5);
            engine.Scene("wild", at: "bar", fade: GameEngine.Length.Beats(1));
            engine.Mark("d\u00f6r", at: "1:3");
            MustThrow<ArgumentException>(() => engine.Scene("tame"));
            MustThrow<ArgumentException>(() => engine.Play("drip"));
            Run(120);
            engine.Render(new float[0]);
            var saved = engine.State();
            voice.Release();
            engine.Load("cave");
            engine.Play("drip");
            engine.Set("pitch", 500, fade: 0.1);
            Run(30);
            engine.Restore(saved);
            Run(30);
            Console.WriteLine("{0}|{1}|{2}", engine.Clock.Scene, engine.Clock.Bar, engine.Clock.Beat);
        }
        MustThrow<ObjectDisposedException>(() => engine.Play("blip"));
    }
}
