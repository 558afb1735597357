"""The options that commands share.

`--vault` and `--json` may stand before or after a command's name. So their values are kept in the state that all of
click's nested contexts share, and are not passed to the command's function.
"""

import click

from vaultwire.ops.home import Home, locate_vault


def vault_option() -> click.Option:
    about = "The vault. Default: $VAULTWIRE_VAULT, the enclosing vault, or the only known one."
    folder = click.Path(file_okay=False)
    return click.Option(["--vault"], type=folder, metavar="PATH", help=about, expose_value=False, callback=_keep_value)


def json_option() -> click.Option:
    about = "Print the answer as JSON."
    return click.Option(["--json", "as_json"], is_flag=True, help=about, expose_value=False, callback=_keep_value)


def shared_options() -> list[click.Parameter]:
    return [vault_option(), json_option()]


def agent_option() -> click.Option:
    return click.Option(["--agent"], metavar="NAME", help="Use the name and rights of this registered agent.")


def get_vault_option() -> str | None:
    return click.get_current_context().meta.get("vault")


def locate_chosen_vault() -> Home:
    return locate_vault(get_vault_option())


def wants_json() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("as_json"))


def choose_json() -> None:
    """Act as if --json had been given."""
    click.get_current_context().meta["as_json"] = True


def _keep_value(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        context.meta[str(option.name)] = value
