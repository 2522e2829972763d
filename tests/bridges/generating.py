"""What the generators of models share."""

import random
from itertools import count


class Dice:
    """The seeded choices of one generated model and of its sample data."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = count()

    def chance(self, probability):
        return self.rng.random() < probability

    def several(self, sample):
        return [sample() for _ in range(self.rng.randrange(3))]
