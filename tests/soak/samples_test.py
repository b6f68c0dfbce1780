"""The soak runs seldom, so this keeps what it expects in step with the server."""

from contextlib import closing
from random import Random

from tests.soak.clients import Clients, End
from tests.soak.main import FLAGS, make_loads
from tests.support.server import Server


def test_an_idle_server_answers_each_sample_as_expected():
    random = Random(0)
    with Server(*FLAGS) as server, closing(Clients(server)) as clients:
        ends = {
            share.call(sample, random)
            for load in make_loads(clients).values()
            for share in load.mix
            if not share.vanishes
            for sample in share.samples
        }
    assert ends == {End.ANSWERED}
