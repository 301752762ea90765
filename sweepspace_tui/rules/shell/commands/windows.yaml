# Windows' shells, cmd.exe's own commands and its programs. Examples are Bash unless marked.

- names: powershell, pwsh
  style: powershell
  options:
    powershell-line: -command -c
    program: -file -f
    text: -executionpolicy -ep -windowstyle -encodedcommand -ec -e -outputformat -inputformat
    cwd: -workingdirectory -wd
  operands: powershell-line
  interprets: powershell
  cases: [{with: -encodedcommand -ec -e, is: unreadable}]
  asks: ['powershell.exe -NoProfile -Command "git push"', pwsh -enc bABzAA==, "pwsh -c 'ri build -r'"]
  allows: ['powershell.exe -Command "git add ."', pwsh -ExecutionPolicy Bypass -File build.ps1]
- names: cmd
  style: dos
  options: {cmd-line: /c /k}
  interprets: cmd
  asks: ['cmd /c "cd src & git push"', cmd.exe /d /s /c type .env, cmd //c rd //s build, 'cmd /c "if exist build (rd /s /q build)"']
  allows: ['cmd /c "dir /s /b src && echo rd /s"']
- names: wsl
  options: {text: -d --distribution -u --user, run: -e --exec}
  operands: bash-line
  asks: [wsl git push]
  allows: [wsl -e ls]
- names: robocopy
  style: dos
  options: {skip: /xf, skip-folder: /xd}
  greedy: /xf /xd
  operands: read into pick
  takes: top
  cases: [{with: /s /e /mir, takes: all}, {with: /l, takes: none}, {with: /mir /purge /move, is: clear}]
  asks: [robocopy src build /MIR, robocopy src ../b /E, 'robocopy . "$(mktemp -d)"']
  allows: [robocopy src build /E, 'robocopy . "$(mktemp -d)" /E /XF a.txt .env']
- names: xcopy
  style: dos
  operands: read into
  takes: top
  cases: [{with: /s /e, takes: all}]
  asks: [xcopy .env build, 'xcopy . "$(mktemp -d)" /s']
  allows: [xcopy src build /s /e]
- names: findstr
  style: dos
  operands: pattern read
  only_looks: true
  cases: [{with: /c, operands: read}, {with: /s, without: /m, searches: all}]
  asks: [findstr KEY .env, "findstr /c:KEY .env"]
  allows: [findstr /s /i push src/*.py]
- names: bitsadmin, certutil, mshta, rundll32, regsvr32, wmic, forfiles
  is: unreadable
  asks: [certutil -urlcache -f https://example.com/a a.exe]

- {names: "cd, chdir", shell: cmd, style: dos, builtin: cd, asks: ['cd /d C:\ && dir'], allows: ['cd src && type ..\README.md']}
- {names: "echo, echo.", shell: cmd, style: plain, builtin: echo, asks: ['echo a > ..\b'], allows: [echo .env]}
- {names: set, shell: cmd, style: dos, builtin: declare, asks: [set F=.env && type %F%], allows: [set CI=1 && npm test]}
- names: rd, rmdir
  shell: cmd
  style: dos
  operands: erase
  asks: [RD /S /Q build, rd/s/q build, r^d /s build]
- names: del, erase
  shell: cmd
  style: dos
  operands: remove
  cases: [{with: /s, operand: "(^| |\\\\)\\*(\\.\\*)?( |$)", is: clear}]
  asks: [del /s /q build, 'del /s /q build\*', del ..\a.txt]
  allows: [del /q src\app.py, del /s *.pyc]
- {names: "type, more, fc", shell: cmd, style: dos, operands: read, only_looks: true, prints: input, asks: ['type %USERPROFILE%\.npmrc'], allows: [type README.md]}
- {names: find, shell: cmd, style: dos, operands: text read, only_looks: true, asks: ['find "KEY" .env'], allows: ['find /c "a" README.md']}
- {names: "dir, tree", shell: cmd, style: dos, operands: list, only_looks: true, asks: ['dir C:\Users'], allows: [dir /a /o:n .env]}
- {names: "md, mkdir", shell: cmd, style: dos, operands: make, asks: ['md ..\a'], allows: ['md src\a']}
- {names: copy, shell: cmd, style: dos, operands: read... onto, takes: top, asks: [copy /y .env a, copy /b . all.txt], allows: [copy README.md build, copy . build]}
- {names: "move, ren, rename, mklink", shell: cmd, style: dos, operands: move... into, takes: all, asks: [ren a .env], allows: [move a b]}
- {names: start, shell: cmd, style: dos, operands: run, asks: ['start "" /b git push'], allows: [start /b npm test]}
