"""A corridor, two doors, a lift, and something that hunts you. Needs `pip install pygame-ce`.

Arrow keys walk. Space opens or shuts a door. In the lift, 1 to 9 choose a floor; 9 is the roof.
Tab is slow motion. F5 saves and F9 loads. Escape pauses, and the arrow keys then set the volumes.
"""

import json
import math
from pathlib import Path

import pygame
from pygame import Vector2

import synthaudio as sa

PRESET = Path(__file__).with_name("hunted.toml")
LENGTH, WIDTH, LIFT = 40, 4, 37  # metres; the lift is the corridor's far end
SIGHT, STRIDE, ROOF, SLOW = 7, 0.9, 9, 0.4
PACE = {"patrol": 1.2, "search": 1.6, "chase": 3.2, "boss": 2.5}  # the hunter's; yours is 4
SCALE = 24  # pixels in a metre


def in_space(point):
    """Up the screen is the way that the listener faces, which is -z."""
    return point.x, 0, point.y


class Walker:
    def __init__(self, game, x, weight):
        self.game, self.place, self.weight, self.walked = game, Vector2(x, WIDTH / 2), weight, 0

    def walk(self, step):
        to = self.place + step
        to.update(min(max(to.x, 0), LENGTH), min(max(to.y, 0), WIDTH))
        if self.game.is_open(self.place.x, to.x):
            self.walked += self.place.distance_to(to)
            self.place = to
        if self.walked > STRIDE:
            self.walked = 0
            voice = self.game.sound("footstep", self.place, weight=self.weight)
            if not self.game.is_open(self.place.x, self.game.you.place.x):
                voice.occlude(0.8)


class Options:
    """The options menu, which shows while the game is paused."""

    def __init__(self, audio):
        self.audio, self.volumes, self.chosen = audio, {"music": 10, "effects": 10}, "music"

    def press(self, key):
        if key in (pygame.K_UP, pygame.K_DOWN):
            self.chosen = "effects" if self.chosen == "music" else "music"
        step = (key == pygame.K_RIGHT) - (key == pygame.K_LEFT)
        self.volumes[self.chosen] = min(max(self.volumes[self.chosen] + step, 0), 10)
        self.apply()
        self.audio.play("click")

    def apply(self):
        for layer, notches in self.volumes.items():
            self.audio.volume((notches / 10) ** 2, layer=layer, fade=0.1)

    def draw(self, screen):
        for row, (layer, notches) in enumerate(self.volumes.items()):
            colour = "white" if layer == self.chosen else "gray50"
            screen.fill(colour, (15 * SCALE, (1 + row) * SCALE, 2 + notches * SCALE, SCALE // 2))


class Game:
    def __init__(self, audio, save_file):
        self.audio, self.save_file, self.options = audio, save_file, Options(audio)
        self.doors = {10: False, 28: False}  # whether each is open
        self.you, self.hunter = Walker(self, 2, weight=0.2), Walker(self, 22, weight=1)
        self.mood, self.goal, self.patience = "patrol", Vector2(12, 1), 0
        self.floor, self.ride_left, self.flash = 1, 0, 0
        self.paused, self.speed, self.level = False, 1, None
        self.load_level()

    def load_level(self):
        name = "roof" if self.floor == ROOF else "offices"
        if self.level and self.level.name != name:
            self.level.unload(fade=1)
        if not self.level or self.level.name != name:
            self.level = self.audio.load(name)
            self.audio.play(f"{name}.air", gate=math.inf, velocity=0.4)

    def sound(self, name, place, **params):
        return self.audio.play(name, position=in_space(place), params=params)

    def is_open(self, a, b):
        return all(is_open or (a < x) == (b < x) for x, is_open in self.doors.items())

    def press(self, key):
        door = min(self.doors, key=lambda x: abs(x - self.you.place.x))
        if key == pygame.K_ESCAPE:
            self.paused = not self.paused
            (self.audio.pause if self.paused else self.audio.resume)(layer="world")
        elif key == pygame.K_F5 and not self.ride_left:
            self.save()
        elif key == pygame.K_F9 and self.save_file.exists():
            self.load()
        elif self.paused:
            self.options.press(key)
        elif key == pygame.K_TAB:
            self.speed = SLOW if self.speed == 1 else 1
            self.audio.speed(self.speed, layer="world", fade=0.3)
        elif key == pygame.K_SPACE and abs(door - self.you.place.x) < 2:
            self.doors[door] = not self.doors[door]
            self.sound("door_creak" if self.doors[door] else "door_latch", Vector2(door, WIDTH / 2))
        elif pygame.K_1 <= key <= pygame.K_9 and self.you.place.x > LIFT and not self.ride_left:
            self.ride(key - pygame.K_0)

    def save(self):
        places = [list(walker.place) for walker in (self.you, self.hunter)]
        saved = {"floor": self.floor, "mood": self.mood, "places": places}
        self.save_file.write_text(json.dumps({**saved, "audio": self.audio.state()}))

    def load(self):
        saved = json.loads(self.save_file.read_text())
        self.floor, self.mood, self.ride_left = saved["floor"], saved["mood"], 0
        self.you.place, self.hunter.place = map(Vector2, saved["places"])
        self.load_level()
        self.audio.restore(saved["audio"])
        self.options.apply()  # the volumes are the player's, and not the saved game's

    def ride(self, floor):
        if floors := abs(floor - self.floor):
            self.floor, self.ride_left = floor, 1.5 * floors
            self.sound("elevator_motion", self.you.place, floors=floors)
            self.audio.set("aggression", floor / 9, fade=1.5 * floors)

    def arrive(self):
        self.ride_left, self.doors = 0, dict.fromkeys(self.doors, self.floor == ROOF)
        self.hunter.place = Vector2(22, WIDTH / 2)
        self.load_level()
        self.sound("elevator_door", Vector2(LIFT, WIDTH / 2))

    def hunt(self, seconds):
        you, it = self.you.place, self.hunter.place
        self.patience -= seconds
        is_seen = you.distance_to(it) < SIGHT and self.is_open(you.x, it.x)
        if not self.ride_left and (is_seen or self.floor == ROOF):
            mood, self.goal, self.patience = "boss" if self.floor == ROOF else "chase", +you, 6
        else:
            mood = "search" if self.patience > 0 else "patrol"
        if mood != self.mood:
            self.mood = mood
            self.audio.scene(mood)  # the preset's transitions say when, and by what way
        if mood in ("chase", "boss") and you.distance_to(it) < 0.5:
            self.you.place = Vector2(2, WIDTH / 2)  # caught: back to the start
            self.audio.play("sting", at="beat", follow=["tempo", "key"])
        elif it == self.goal or not self.is_open(it.x, self.goal.x):
            ends = Vector2(it.x - 7, 1), Vector2(it.x + 7, 3)
            self.goal = next((end for end in ends if self.may_patrol(it, end)), it)
        self.hunter.walk(it.move_towards(self.goal, PACE[self.mood] * seconds) - it)

    def may_patrol(self, start, end):
        return 0 < end.x < LIFT and self.is_open(start.x, end.x)

    def update(self, seconds, heading):
        self.flash *= math.exp(-6 * seconds)
        for event in self.audio.events():
            if event.kind == "beat":
                self.flash = 1
            elif event.kind == "fault":
                print("audio:", event.name)
        if self.paused:
            return
        seconds *= self.speed
        if self.ride_left > seconds:
            self.ride_left -= seconds
        elif self.ride_left:
            self.arrive()
        else:
            self.you.walk(heading * 4 * seconds)
        self.audio.listener(in_space(self.you.place))
        self.hunt(seconds)

    def draw(self, screen):
        screen.fill((20 + round(40 * self.flash), 18, 24))
        screen.fill("gray30", (LIFT * SCALE, 0, LENGTH * SCALE, WIDTH * SCALE))
        for x, is_open in self.doors.items():
            screen.fill("tan", (x * SCALE - 2, 0, 4, SCALE // 2 if is_open else WIDTH * SCALE))
        for walker, colour in ((self.you, "white"), (self.hunter, "red")):
            pygame.draw.circle(screen, colour, walker.place * SCALE, 8)
        if self.paused:
            self.options.draw(screen)
        status = f"paused; {self.options.chosen} volume" if self.paused else self.mood
        pygame.display.set_caption(f"Floor {self.floor}: {status}")
        pygame.display.flip()


def run(game):
    pygame.display.init()
    screen, clock = pygame.display.set_mode((LENGTH * SCALE, WIDTH * SCALE)), pygame.Clock()
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.KEYDOWN:
                game.press(event.key)
        keys = pygame.key.get_pressed()
        across, down = (
            keys[pygame.K_RIGHT] - keys[pygame.K_LEFT],
            keys[pygame.K_DOWN] - keys[pygame.K_UP],
        )
        game.update(min(clock.tick(60) / 1000, 0.1), Vector2(across, down))
        game.draw(screen)


if __name__ == "__main__":
    with sa.Player(PRESET) as player:
        run(Game(player, Path("hunted-save.json")))
