"""A corridor, two doors, a lift, and something that hunts you. Needs `pip install pygame-ce`.

Arrow keys walk. Space opens or shuts a door. In the lift, 1 to 9 choose a floor.
"""

import math

import pygame
from pygame import Vector2

import synthaudio as sa

MUSIC = ["kick", "bass", "violin", "horn", "bell", "tom"]
EFFECTS = ["footstep", "door_creak", "door_latch", "elevator_door", "elevator_motion"]
PRESET = sa.Preset(
    extends="stalker",
    use=MUSIC + EFFECTS,  # a list replaces the one that it extends, so the music's is given again
    layers={"world": {"gain": 0.4, "sends": {"corridor": 1}}},
    master={"gain": 0.8},
)
LENGTH, WIDTH, LIFT = 40, 4, 37  # metres; the lift is the corridor's far end
SIGHT, STRIDE = 7, 0.9
PACE = {"patrol": 1.2, "search": 1.6, "chase": 3.2}  # the hunter's; yours is 4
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
            self.game.sound("footstep", self.place, weight=self.weight)


class Game:
    def __init__(self, audio):
        self.audio, self.doors = audio, {10: False, 28: False}  # whether each is open
        self.you, self.hunter = Walker(self, 2, weight=0.2), Walker(self, 22, weight=1)
        self.mood, self.goal, self.patience = "patrol", Vector2(12, 1), 0
        self.floor, self.riding, self.flash = 1, False, 0

    def sound(self, name, place, **params):
        return self.audio.play(name, position=in_space(place), layer="world", params=params)

    def is_open(self, a, b):
        return all(is_open or (a < x) == (b < x) for x, is_open in self.doors.items())

    def press(self, key):
        door = min(self.doors, key=lambda x: abs(x - self.you.place.x))
        if key == pygame.K_SPACE and abs(door - self.you.place.x) < 2:
            self.doors[door] = not self.doors[door]
            self.sound("door_creak" if self.doors[door] else "door_latch", Vector2(door, WIDTH / 2))
        elif pygame.K_1 <= key <= pygame.K_9 and self.you.place.x > LIFT and not self.riding:
            self.ride(key - pygame.K_0)

    def ride(self, floor):
        if floors := abs(floor - self.floor):
            self.floor, self.riding = floor, True
            self.sound("elevator_motion", self.you.place, floors=floors)
            self.audio.mark("arrived", at=self.audio.clock.seconds + 1.5 * floors)
            self.audio.set("aggression", floor / 9, fade=1.5 * floors)

    def arrive(self):
        self.riding, self.doors = False, dict.fromkeys(self.doors, False)
        self.hunter.place = Vector2(22, WIDTH / 2)
        self.sound("elevator_door", Vector2(LIFT, WIDTH / 2))

    def feel(self, mood):
        if mood != self.mood:
            self.mood = mood
            # Alarm cannot wait; calm can.
            self.audio.scene(mood, at="beat", fade=0.2 if mood == "chase" else 2)

    def hunt(self, seconds):
        you, it = self.you.place, self.hunter.place
        self.patience -= seconds
        if not self.riding and you.distance_to(it) < SIGHT and self.is_open(you.x, it.x):
            self.feel("chase")
            self.goal, self.patience = you.copy(), 6
        else:
            self.feel("search" if self.patience > 0 else "patrol")
        if self.mood == "chase" and you.distance_to(it) < 0.5:
            self.you.place = Vector2(2, WIDTH / 2)  # caught: back to the start
        elif it == self.goal or not self.is_open(it.x, self.goal.x):
            ends = Vector2(it.x - 7, 1), Vector2(it.x + 7, 3)
            self.goal = next((end for end in ends if self.may_patrol(it, end)), it)
        self.hunter.walk(it.move_towards(self.goal, PACE[self.mood] * seconds) - it)

    def may_patrol(self, start, end):
        return 0 < end.x < LIFT and self.is_open(start.x, end.x)

    def update(self, seconds, heading):
        if not self.riding:
            self.you.walk(heading * 4 * seconds)
        self.audio.listener(in_space(self.you.place))
        self.hunt(seconds)
        self.flash *= math.exp(-6 * seconds)
        for event in self.audio.events():
            if event.kind == "beat":
                self.flash = 1
            elif event.kind == "fault":
                print("audio:", event.name)
            elif event.name == "arrived":
                self.arrive()

    def draw(self, screen):
        screen.fill((20 + round(40 * self.flash), 18, 24))
        screen.fill("gray30", (LIFT * SCALE, 0, LENGTH * SCALE, WIDTH * SCALE))
        for x, is_open in self.doors.items():
            screen.fill("tan", (x * SCALE - 2, 0, 4, SCALE // 2 if is_open else WIDTH * SCALE))
        for walker, colour in ((self.you, "white"), (self.hunter, "red")):
            pygame.draw.circle(screen, colour, walker.place * SCALE, 8)
        pygame.display.set_caption(f"Floor {self.floor}: {self.mood}")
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
        run(Game(player))
