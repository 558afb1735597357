from vaultwire.adapters import client
from vaultwire.adapters.cli.owner_calls import call_daemon
from vaultwire.ops.home import find_home
from vaultwire.schemas.operations.reads import STATUS


def test_status_of_a_daemon_that_stops_before_it_answers_is_not_running(installed, monkeypatch):
    vault = installed({"a.md": "a"})
    monkeypatch.setenv("VAULTWIRE_HOME", str(vault.home))
    home = find_home(vault.root)
    connection = client.connect(home, "owner")
    vault.run("stop")
    monkeypatch.setattr(client, "try_connect", lambda *_: connection)
    assert call_daemon(home, STATUS).pid is None
