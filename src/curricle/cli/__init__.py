"""Parse, call, print. Commands import what they need when they run, so `--help` is instant."""

import gc
import sys
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from curricle.base.errors import InputError, RunError
from curricle.cli import networks, reading, search, studies

app = App(
    name="curricle",
    help="Design training curricula for recurrent networks, train them, and see what transferred.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    exit_on_error=False,
    result_action="return_none",
)
_COMMANDS: tuple[Any, ...] = (
    *studies.COMMANDS,
    *reading.COMMANDS,
    *networks.COMMANDS,
    *search.COMMANDS,
)
for _order, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_order)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 2 on bad input, 1 if the run failed, and 130 on Ctrl-C."""
    gc.set_threshold(100_000)  # imports and tables make many objects, and no garbage
    try:
        app(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except CycloptsError:
        sys.exit(2)
    except BrokenPipeError:  # as in `curricle table DIR | head`
        sys.stderr.close()
    except (InputError, RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
