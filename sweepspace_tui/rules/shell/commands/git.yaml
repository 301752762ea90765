- names: git
  is: unreadable
  why: is given a subcommand that may be an alias for anything
  shares_options: false
  options: {cwd: -C, text: -c --config-env --namespace, list: --git-dir --work-tree}
  cases:
    - {operand: "^$", is: none}
    - option: -c --config-env
      value: ^(alias|include|credential|filter|protocol|url|remote|http\.extraheader|core\.(hookspath|sshcommand|fsmonitor|askpass)|diff\.external|(core\.(pager|editor)|sequence\.editor)=(?!(cat|true|less|:|)$)|clean\.)
      is: git-settings
      why: is given config that switches hooks off, or runs other programs
  asks: [git pu, "git -c alias.s=push s", git -c core.hooksPath=/dev/null commit, git -C .. status, "git $ACTION"]
  allows: [git --version, git -c user.name=Bot commit -m x, git -c core.editor=true rebase --continue, git -C src log]

- names: git push|send-pack|send-email|request-pull, git lfs|subtree push, git svn dcommit
  is: push
  operands: text
  asks: [git --no-pager push, git 2>/dev/null push --force, git lfs push origin, git subtree push -P a o b, "git pu\\\nsh"]
  allows: [git push --help]
- names: git lfs, git subtree, git svn
  operands: text
  allows: [git lfs ls-files]

- names: git log|show|diff|blame|annotate|whatchanged|cat-file|diff-tree|diff-index|range-diff
  options: {text: --grep --author -S -G --format --pretty --since --until -n -L --date, write: --output}
  operands: revision
  only_looks: true
  prints: data
  cases:
    - {with: --no-index, operands: read, takes: all}
    - {with: --name-only --name-status, prints: some-file, takes: none}
  asks: ["git show HEAD:.env", git diff --no-index build ., git diff --no-index /dev/null .env, git log -p -- .env]
  allows: [git log -S 'rm -rf' main..HEAD, "git diff --name-only | xargs ruff check", "git diff -- . ':!.env'", "git show HEAD:src/app.py"]
- names: git grep
  options: {text: -A -B -C, pattern: -e, bash: -O --open-files-in-pager}
  operands: pattern revision
  only_looks: true
  prints: some-file
  cases:
    - {with: --no-index --no-exclude-standard, without: --exclude-standard, operands: pattern read, searches: all}
    - {with: -l -L --name-only -c -q, searches: none}
  asks: [git grep KEY -- .env]
  allows: [git grep -n .env]
- names: git status|ls-tree|check-ignore|check-attr
  operands: text
  only_looks: true
  prints: some-file
  cases:
    - {with: --ignored, lists: all}
  allows: [git check-ignore .env, git status --porcelain]
- names: git ls-files
  options: {text: -x --exclude -X --exclude-from --format}
  operands: list
  only_looks: true
  prints: some-file
  lists: unignored
  cases:
    - {operand: "^:", operands: text}
    - {with: -o --others, without: --exclude-standard, lists: all}
    - {with: -i --ignored, lists: all}
  asks: ["git ls-files -o | xargs cat"]
  allows: [git ls-files .env, "git ls-files '*.py' | xargs cat"]
- names: >-
    git rev-parse|rev-list|describe|merge-base|shortlog|show-ref|show-branch|for-each-ref|name-rev,
    git count-objects|fsck|help|version|var|cherry|verify-commit|verify-tag
  operands: text
  only_looks: true
  prints: token
  cases:
    - {with: --show-toplevel, prints: project}
    - {with: --git-dir --git-common-dir --git-path --absolute-git-dir, prints: git-folder}
  asks: ['cp hook "$(git rev-parse --git-dir)/hooks/"']
  allows: ['cd "$(git rev-parse --show-toplevel)" && make']
- names: git add|stage|apply|am|hash-object
  operands: read
  asks: [git add -f .env, git apply ../a.diff]
  allows: [git add -A, git add .claude/settings.json]
- names: git commit|tag|merge|notes|revert|cherry-pick
  options: {text: -m --message --author -C -c -X -s, read: -F --file}
  operands: text
  asks: [git commit -F .env]
  allows:
    - git commit -am 'Stop rm -rf; never cat .env'
    - "git commit -m \"$(cat <<'EOF'\nDon't `git push` (yet)\nEOF\n)\""
    - git merge --abort
- names: git mv
  operands: move... into
  asks: [git mv .sweepspace/rules.yaml old.yaml]
  allows: [git mv src lib]
- names: git init|archive|format-patch|bundle|sparse-checkout|mergetool|rerere|maintenance|repack|update-index|symbolic-ref|commit-tree|write-tree|merge-tree|merge-file|pack-refs
  asks: [git init ../other]
  allows: [git archive -o build/a.tar HEAD]
- names: git fetch|pull|ls-remote, git remote update|show|prune, git submodule update|sync, git lfs pull|fetch
  options: {text: --depth, bash: --upload-pack}
  operands: text
  confined_needs: credentials
  asks: ["git fetch --upload-pack='git push' ."]
  allows: [git pull --rebase origin main, git fetch --all --prune, git submodule update --init]
- names: git clone
  options: {text: --depth -b --branch --filter, bash: -u --upload-pack}
  operands: copy make
  confined_needs: credentials
  cases: [{with: -c --config --template, is: git-settings}]
  asks: ["git clone https://example.com/a.git ../a"]
  allows: ["git clone --depth 1 git@example.com:a/b.git vendor/b"]
- names: git submodule, git bisect
  operands: any
  allows: [git submodule status, git bisect start]
- names: git submodule foreach
  operands: bash-line
  asks: [git submodule foreach git push]
  allows: [git submodule foreach --recursive 'git status']
- names: git bisect run
  operands: run
  allows: [git bisect run pytest]
- names: git rebase|difftool
  options: {bash: -x --exec --extcmd}
  operands: text
  asks: ["git rebase -x 'git push' main"]
  allows: [git rebase --onto main a b]

- names: git reset
  operands: text
  cases: [{with: --hard, is: revert}]
  asks: [git reset --hard origin/main, git reset HEAD~3 --har]
  allows: [git reset --soft HEAD~1, git reset .env]
- names: git clean
  is: revert
  options: {text: -e --exclude}
  operands: text
  cases: [{with: -n --dry-run, is: none}]
  asks: [git clean -xdf, git clean -f -e -n]
  allows: [git clean -fdn]
- names: git checkout
  options: {text: -b -B --orphan}
  operands: text
  cases:
    - {exists: true, without: -b -B --orphan, is: revert}
    - {operand: " |\\D\\.[a-z]{1,4}$", without: -b -B --orphan -t --track, is: revert}
    - {with: -- -p --pathspec-from-file, is: revert}
    - {with: --ours --theirs, is: none}
    - {with: -f --force, is: revert}
  asks: [git checkout ., git checkout src/app.py, git checkout HEAD~1 gone, git checkout -fb a]
  allows: [git checkout main, git checkout -b a origin/main, git checkout stable/4.2.x, git checkout --theirs src/app.py]
- names: git switch
  options: {text: -c --create}
  operands: text
  cases:
    - {with: -f --force --discard-changes, is: revert}
    - {with: -C --force-create, is: discard}
  asks: [git switch --discard-changes main]
  allows: [git switch -c fix]
- names: git restore
  is: revert
  options: {text: -s --source}
  operands: text
  cases: [{with: -S --staged, without: -W --worktree, is: none}]
  asks: [git restore ., git restore -SW src]
  allows: [git restore -S .]
- names: git branch
  operands: text
  prints: token
  cases: [{with: -D -f --force, is: discard}]
  asks: [git branch --delete --force a, git branch -f main HEAD~2]
  allows: [git branch -d merged, git branch -avv]
- names: git stash, git reflog, git worktree, git remote
  options: {text: -m --message}
  operands: text
  allows: [git stash push -m drop, git stash pop, git reflog -5, git worktree list, git remote -v]
- names: git stash push|save|show|apply|pop|list
  operands: text
  allows: [git stash -u push]
- names: git stash drop|clear, git reflog expire|delete|drop, git filter-branch|filter-repo|prune|update-ref, git submodule deinit
  is: discard
  operands: text
  asks: [git stash clear, git reflog expire --all, git update-ref -d refs/heads/a]
- names: git checkout-index|read-tree
  is: revert
  options: {write: --prefix}
  operands: text
  asks: [git checkout-index -af]
- names: git gc
  cases: [{with: --prune, is: discard}]
  asks: [git gc --prune=now]
  allows: [git gc]
- names: git rm
  operands: remove
  cases:
    - {with: -r, operands: erase}
    - {with: -f --force, is: revert}
    - {with: --cached -n --dry-run, is: none, operands: text}
  asks: [git rm -r src, git rm -f src/app.py]
  allows: [git rm src/app.py, git rm -r --cached build .env]
- names: git worktree add|move
  options: {text: -b -B}
  operands: make text
  asks: [git worktree add ../fix main]
  allows: [git worktree add -b a build/a]
- names: git worktree remove
  is: delete
  # A bare name can mean another worktree of that name, wherever it is.
  cases: [{operand: "^(/|[a-z]:)", is: none, operands: erase}]
  asks: [git worktree remove --force a]

- names: git config
  options: {read: -f --file, text: --type --default}
  operands: text
  prints: token
  cases:
    - {operand: "^(?!(get|list) )\\S+ ", without: --get --get-all --get-regexp, is: git-settings}
    - {operand: "^(set )?(user\\.(name|email)|core\\.(autocrlf|filemode)|pull\\.rebase) ", is: plain-git-settings}
    - {with: --global --system, operand: "^(?!(get|list) )\\S+ ", without: --get --get-all --get-regexp, is: settings, why: changes git's config for every project}
    - {with: --unset --unset-all -e --edit --remove-section --rename-section, is: git-settings}
    - {operand: ^edit$, is: git-settings}
  asks: [git config core.hooksPath h, git config --global user.name Bot, git config --unset core.hooksPath, "git config alias.s '!sh'"]
  allows: [git config user.name, git config --global --list, git config user.email a@example.com, git config get core.editor]
- names: git remote set-url, git lfs install|uninstall, git hook
  is: git-settings
  asks: ["git remote set-url origin https://example.com/a.git"]
- names: git remote add|remove|rm|rename, git submodule add|init
  is: plain-git-settings
  operands: text
  allows: ["git remote add upstream https://example.com/a.git"]
- names: git credential|credential-store|credential-cache|credential-manager
  is: secret
  asks: [git credential fill]
- names: pre-commit|prek|lefthook install|uninstall, husky
  is: git-settings
  asks: [pre-commit install, npx husky init]
  allows: [pre-commit run --all-files]
