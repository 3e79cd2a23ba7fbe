import json
from dataclasses import dataclass, field

import pytest

from causym.data.cohorts import ett_cohort
from causym.encrypted.key_holder import Plan, search
from causym.encrypted.keys import PublicKeys, SecretKey, generate_keys
from causym.encrypted.link import Link
from causym.encrypted.owner import make_share, send_share, split_rows
from causym.encrypted.server import Server
from causym.encrypted.study import Study

LIMITS = {"age": [0.001, 18], "height": [25, 210], "diameter": [0, 12]}


class Keys:
    def __init__(self, mode):
        self.secret_message, self.public_message = generate_keys(mode)
        self.secret, self.public = SecretKey(self.secret_message), PublicKeys(self.public_message)


@dataclass
class Roles:
    """The three roles in one process. `received` is every byte that reaches the server."""

    study: Study
    keys: Keys
    server: Server
    log: object
    received: list = field(default_factory=list)

    def exchange(self, content):
        self.received.append(content)
        return self.server.handle(content)

    @property
    def link(self):
        return Link(self.exchange, self.study, self.keys.public.fingerprint)

    def share(self, table, name="hospital"):
        share = make_share(split_rows(table, self.study), self.study, self.keys.public, own_key=True)
        return send_share(share, name, self.exchange, self.study, self.keys.public)[0]

    def search(self, **plan):
        return search(self.study, self.keys.secret, Plan(**plan), self.exchange)

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture(scope="session")
def keys_of():
    """Keys for a mode, made once. Another `name` gives another party's."""
    made = {}
    return lambda mode, name="ours": made.get((mode, name)) or made.setdefault((mode, name), Keys(mode))


@pytest.fixture(scope="session")
def study_of():
    return lambda **terms: Study(**{"target": "diameter", "limits": LIMITS, **terms})


@pytest.fixture(scope="session")
def tubes():
    table = ett_cohort(600, seed=3)[["age", "height", "diameter"]]
    return table.assign(group=table.index % 3)


@pytest.fixture
def roles_of(keys_of, study_of, tmp_path):
    started = []

    def start(owners=1, max_queries=10_000, **terms):
        study, log = study_of(**terms), tmp_path / f"{len(started)}.log"
        keys = keys_of(study.mode)
        started.append(Roles(study, keys, Server(study, keys.public, log, owners, max_queries), log))
        return started[-1]

    yield start
    for roles in started:
        roles.server.close()


@pytest.fixture(scope="session")
def printed_algorithm():
    """Algorithm 2 as the paper prints it, with branches and plain numbers."""

    def optimise(loss, start, stages):
        constants = list(start)
        cost = loss(constants)
        for step, repeats, relative in stages:
            for _ in range(repeats):
                for index in range(len(constants)):
                    for sign in (1, -1):
                        changed = list(constants)
                        changed[index] += sign * step * (constants[index] if relative else 1)
                        if loss(changed) < cost:
                            constants, cost = changed, loss(changed)
        return constants

    return optimise
