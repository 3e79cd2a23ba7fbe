"""NGGP's genetic programming, restarted from each batch of the policy."""

from dataclasses import dataclass
from random import Random

from causym.regression.policy.language import Language, Tokens
from causym.regression.policy.rewards import Judge

_SUBTREE_DEPTH = 3


@dataclass
class Evolution:
    language: Language
    judge: Judge
    random: Random
    tournament: int
    crossover: float
    mutation: float

    def __post_init__(self) -> None:
        arity = self.language.arity
        self._by_arity = [[token for token, own in enumerate(arity) if own == count] for count in range(3)]
        self._operators = self._by_arity[1] + self._by_arity[2]

    def run(self, population: list[Tokens], generations: int, budget: int) -> list[Tokens]:
        """Every expression met, best first. Each changed child counts as a sample."""
        met = dict.fromkeys(population)
        for _ in range(generations):
            parents = [
                max(self.random.choices(population, k=self.tournament), key=self.judge.reward)
                for _ in population
            ]
            population = self.breed(parents)
            changed = [child for child, parent in zip(population, parents, strict=True) if child != parent]
            changed = changed[: budget - self.judge.samples]
            self.judge.rewards(changed)
            met.update(dict.fromkeys(changed))
            if self.judge.samples >= budget or self.judge.solved:
                break
        return sorted(met, key=self.judge.reward, reverse=True)

    def breed(self, parents: list[Tokens]) -> list[Tokens]:
        """A change that breaks one of the policy's masks is undone."""
        children = list(parents)
        for index in range(1, len(children), 2):
            if self.random.random() < self.crossover:
                left, right = self._cut(children[index - 1]), self._cut(children[index])
                for place, own, other in (index - 1, left, right), (index, right, left):
                    children[place] = self._allowed(own[0] + other[1] + own[2], children[place])
        return [
            self._allowed(self._mutate(child), child) if self.random.random() < self.mutation else child
            for child in children
        ]

    def _allowed(self, child: Tokens, parent: Tokens) -> Tokens:
        return child if self.language.allows(child) else parent

    def _cut(self, tokens: Tokens) -> tuple[Tokens, Tokens, Tokens]:
        """A random subtree, between what precedes and follows it."""
        start = self.random.randrange(len(tokens))
        end = self.language.subtree_end(tokens, start)
        return tokens[:start], tokens[start:end], tokens[end:]

    def _mutate(self, tokens: Tokens) -> Tokens:
        before, subtree, after = self._cut(tokens)
        change = self.random.choice((self._regrow, self._replace_node, self._insert, self._shrink))
        return before + change(subtree) + after

    def _regrow(self, _: Tokens) -> Tokens:
        return self._full_tree(self.random.randint(0, _SUBTREE_DEPTH))

    def _full_tree(self, depth: int) -> Tokens:
        root = self.random.choice(self._operators if depth else self._by_arity[0])
        return sum((self._full_tree(depth - 1) for _ in range(self.language.arity[root])), start=(root,))

    def _replace_node(self, subtree: Tokens) -> Tokens:
        return (self.random.choice(self._by_arity[self.language.arity[subtree[0]]]), *subtree[1:])

    def _insert(self, subtree: Tokens) -> Tokens:
        shell = self._full_tree(1)
        place = self.random.randrange(1, len(shell))
        return shell[:place] + subtree + shell[place + 1 :]

    def _shrink(self, subtree: Tokens) -> Tokens:
        if len(subtree) == 1:
            return subtree
        middle = self.language.subtree_end(subtree, 1)
        return self.random.choice((subtree[1:middle], subtree[middle:] or subtree[1:]))
