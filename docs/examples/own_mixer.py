"""Feed `Engine.render` to a game's own mixer, here pygame's. Needs `pip install pygame-ce`."""

import pygame

import synthaudio as sa

FRAMES = 4096  # in each chunk. One plays while the next waits, so the game may stall for 85 ms

engine = sa.Engine("necromancer", scene="battle")
pygame.mixer.init(engine.rate, size=32, channels=2, buffer=512, allowedchanges=0)
channel, clock = pygame.mixer.Channel(0), pygame.Clock()

while engine.clock.bar < 3:  # the game's loop
    if not channel.get_queue():
        # Nothing limits an engine's level, so that is up to the mixer.
        channel.queue(pygame.mixer.Sound(buffer=engine.render(FRAMES).clip(-1, 1)))
    for event in engine.events():
        if event.kind == "beat":
            engine.play("footstep", velocity=0.5, at="beat")
    clock.tick(60)
