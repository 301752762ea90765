"""Print the script that makes Tab complete these commands."""

import argparse

from sweepspace_tui.cli.frame import Arguments, Parser, argument, command

_SETUP = {
    "powershell": "$PROFILE: sweepspace completion powershell | Out-String | Invoke-Expression",
    "bash": '~/.bashrc: eval "$(sweepspace completion bash)"',
    "zsh": '~/.zshrc, after compinit: eval "$(sweepspace completion zsh)"',
    "fish": "config.fish: sweepspace completion fish | source",
}
# The first word may also be a folder to open. Bash offers those by itself.
_FOLDERS = {
    "zsh": """
_sweepspace() {
    _python_argcomplete
    [[ $CURRENT == 2 && -n $PREFIX && $PREFIX != -* ]] && _files -/
    (( compstate[nmatches] ))
}
compdef _sweepspace sweepspace
""",
    "fish": """
complete -c sweepspace -n 'test (count (commandline -opc)) = 1' \\
    -n 'string length -q -- (commandline -ct)' -a '(__fish_complete_directories)'
""",
}


def _explain_setup(parser: Parser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "Add one line to\n  " + "\n  ".join(_SETUP.values())


@command(argument("shell", choices=list(_SETUP)), _explain_setup, json=False)
def completion(arguments: Arguments) -> None:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["sweepspace"], shell=arguments.shell) + _FOLDERS.get(arguments.shell, ""))
