"""The model gives the odds of each bit, by context mixing: a weighted vote of several contexts.

A context is a part of the clues. For each value that it has had, and each beginning of a byte, a
slot holds the bits that came next and a bias. Slots are hashed, and a clash only costs a little.
"""

import numpy as np

from synthaudio.compiler.subset.library import Ints, Words
from synthaudio.targets.web.compression.reader import (
    BYTES,
    CLUES,
    ECHO,
    INSTRUCTION,
    LOCALS,
    OPCODE_COUNT,
    OPCODES,
    STACK,
    Reader,
)

# Each context masks some clues. A search found these and the rates, on the runtime and kernels.
_CONTEXTS = [
    {INSTRUCTION: -1},
    {INSTRUCTION: -1, OPCODES: 0xFFFFFF},
    {INSTRUCTION: -1, STACK: 0xFFFF},
    {INSTRUCTION: -1, OPCODES: 0xFF, STACK: 0xFF, ECHO: 0xFF},
    {OPCODES: 0xFFFFFFFFFF, ECHO: 0xFF},
    {OPCODES: 0xFF, BYTES: 0xFF0000, STACK: 0xFF},
    {BYTES: 0xFFFF},
    {BYTES: 0xFF00},
    {INSTRUCTION: -1, BYTES: 0xFF},
    {INSTRUCTION: -1, OPCODES: 0xFFFFFFFF},
    {INSTRUCTION: -1, OPCODES: 0xFFFF, BYTES: 0xFF000000},
]
# The last few vote on how a byte differs from a guess: a byte of a clue, plus the step that they
# last took from there. So they follow locals, offsets and tables that count up.
_ORIGINS = (ECHO, 0), (LOCALS, 8), (BYTES, 24)
_COUNT, _FIRST_GUESSER = len(_CONTEXTS), len(_CONTEXTS) - len(_ORIGINS)
_NEW_BIAS, _BIAS, _MEANING, _TRUST, _OVERALL_TRUST = 84, 22, 3, 8, 5  # rates, in 256ths

_SLOT_BITS = 23
_BUCKET = 16  # the slots for half of a byte, which share a cache line, and one for a step
_ONE = 2**16  # of a chance, a trust, or a vote, which is the log of the odds
_SUREST, _NO_SURPRISE = 11 * _ONE, _ONE // 128


def _mixed(key: int, number: int) -> int:
    total = key + number
    return (total + (total >> 29) & 0x3FFFFFFF) * 0x9E3779B1 >> 16


def _bucket(key: int) -> int:
    """Return a place at the start of a key's bucket."""
    return key & (_BUCKET << _SLOT_BITS) - _BUCKET


def _slot(place: int) -> int:
    """Return a place's slot. Keys that share a bucket shuffle it differently, so seldom clash."""
    return place & (1 << _SLOT_BITS) - 1 ^ place >> _SLOT_BITS


class Model:
    """A model is asked to `predict` a bit, and then told to `learn` it."""

    reader: Reader
    masks: Words
    slots: Ints  # each has a bias, above eight bits of history
    meanings: Words  # the vote that each history stands for, in each context
    trusts: Words  # in each context: a row that always counts, and then two for each opcode
    homes: Words  # the slot in which each context keeps its step for this byte
    places: Words  # its place for this bit: a bucket, and the bits so far behind a 1
    guesses: Words  # its guess, moved up so that the eighth bit is the one to come
    votes: Words
    bits: int  # a 1, and then those of this byte so far
    row: int  # of the trusts
    chance: float

    def __init__(self) -> None:
        self.reader, self.slots = Reader(), np.zeros(2**_SLOT_BITS, np.int32)
        self.masks = np.array([each.get(clue, 0) for each in _CONTEXTS for clue in range(CLUES)])
        self.meanings = np.zeros(256 * _COUNT, np.int64)
        self.trusts = np.zeros((1 + 2 * OPCODE_COUNT) * _COUNT, np.int64)
        self.homes, self.places, self.guesses, self.votes = np.zeros((4, _COUNT), np.int64)
        self.bits, self.row, self.chance = 1, 0, 0.0

    def predict(self) -> float:
        """Return the chance that the next bit is 1."""
        if self.bits == 1:
            self._begin_byte()
        slots, meanings, trusts, votes = self.slots, self.meanings, self.trusts, self.votes
        places, guesses, row, total = self.places, self.guesses, self.row, 0
        for n in range(_COUNT):
            slot, flip = slots.item(_slot(places.item(n))), -(guesses.item(n) >> 7 & 1)
            votes[n] = vote = meanings.item(256 * n + (slot & 255)) + (slot >> 4) ^ flip
            total += vote * (_ONE + trusts.item(n) + trusts.item(row + n))
        # This is near enough to the logistic function.
        total = max(-_SUREST, min(total >> 16, _SUREST))
        odds = float(32 * _ONE + total) / (32 * _ONE - total)
        for _ in range(4):
            odds *= odds
        self.chance = odds / (1 + odds)
        return self.chance

    def _begin_byte(self) -> None:
        reader, masks, homes, places = self.reader, self.masks, self.homes, self.places
        self.row, clues = (2 * reader.opcode + (reader.operands != 0) + 1) * _COUNT, reader.clues
        for n in range(_COUNT):
            key = n
            for clue in range(CLUES):
                key = _mixed(key, clues.item(clue) & masks.item(n * CLUES + clue))
            homes[n], places[n] = _slot(_bucket(key)), _bucket(key) + 1
        for n in range(_FIRST_GUESSER, _COUNT):
            self.guesses[n] = self._origin(n) + self.slots.item(homes.item(n))

    def _origin(self, n: int) -> int:
        clue, shift = _ORIGINS[n - _FIRST_GUESSER]
        return self.reader.clues.item(clue) >> shift

    def learn(self, bit: int) -> None:
        """Take in the bit that has come. Most were foreseen, and it is quicker to leave those."""
        if abs(error := int((bit - self.chance) * _ONE)) > _NO_SURPRISE:
            self._adjust(bit, error)
        places, guesses = self.places, self.guesses
        self.bits = bits = 2 * self.bits + bit
        for n in range(_COUNT):
            place, guess = places.item(n), guesses.item(n) & 255
            place += (place & _BUCKET - 1) + (bit ^ guess >> 7)
            if bits >> 4 == 1:  # the second half of the byte has a bucket of its own
                place = _bucket(_mixed(n, place)) + 1
            places[n], guesses[n] = place, 2 * guess
        if bits > 255:
            for n in range(_FIRST_GUESSER, _COUNT):
                self.slots[self.homes.item(n)] = bits - self._origin(n) & 255
            self.reader.read(bits & 255)
            self.bits = 1

    def _adjust(self, bit: int, error: int) -> None:
        slots, meanings, trusts, row = self.slots, self.meanings, self.trusts, self.row
        for n in range(_COUNT):
            index, flip = _slot(self.places.item(n)), self.guesses.item(n) >> 7 & 1
            slot, own, gain = slots.item(index), error ^ -flip, error * self.votes.item(n)
            trusts[n] = trusts.item(n) + (gain * _OVERALL_TRUST >> 24)
            trusts[row + n] = trusts.item(row + n) + (gain * _TRUST >> 24)
            meaning = 256 * n + (history := slot & 255)
            meanings[meaning] = meanings.item(meaning) + (own * _MEANING >> 8)
            slot += own * (_NEW_BIAS if history < 8 else _BIAS) + 2048 >> 12 << 8
            # A history is a 1, and then up to seven bits.
            slot = slot & -128 | 2 * (history or 1) & 255 | bit ^ flip
            slots[index] = (slot + 2**31 & 2**32 - 1) - 2**31
