"""The entry point of the `ludyn` command."""

import os
import signal
import sys

from ludyn._core import run_cli


def main() -> int:
    # Python defers its handlers until a C++ call returns, so restore the native program's defaults.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.argv[1:2] in (["plot"], ["figures"]):
        from ludyn.plot_command import run_plot_command

        return run_plot_command(sys.argv[1:])
    return run_cli([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
