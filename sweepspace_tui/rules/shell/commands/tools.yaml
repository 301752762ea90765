# Package managers, builds and containers. Programs with no row may build, test and install.

- names: npm, pnpm, yarn, bun
  options: {text: --registry -w --workspace --filter -F --tag --loglevel, cwd: --prefix -C --dir --cwd}
  launches: true
  scripts: package.json
  asks: [npm --prefix ../other install]
  allows: [npm run push, npm test -- --grep publish, yarn, pnpm -F web build, npm install @types/node]
- names: npm|pnpm|yarn|bun run|run-script|test|view|info|ls|list|help|why|search
  allows: [npm --silent run publish, npm view publish]
- names: npm|pnpm|yarn|bun publish|unpublish|deprecate|dist-tag|owner|access, yarn npm publish, lerna|changeset|vsce|ovsx|jsr|deno publish
  is: upload
  cases: [{with: --dry-run, is: none}]
  asks: [npm --registry https://example.com publish, pnpm -r publish, yarn npm publish, npm --otp 1 publish]
  allows: [npm publish --dry-run]
- names: npm|pnpm|yarn login|adduser|token, docker|podman|cargo login, huggingface-cli login, passwd, chpasswd
  is: password
  asks: [npm login, docker login -u a]
- names: npm|pnpm|bun install|i|add|uninstall|remove|rm|update|up
  operands: any
  cases: [{with: -g --global, is: machine, why: with `--global` changes this computer's programs}]
  asks: [npm i -g typescript, npm -g install a]
  allows: [npm i -D vitest]
- names: yarn global, npm|pnpm link, npm|pnpm|yarn|pip config set|delete|unset, npm set
  is: machine
  asks: [yarn global add a, npm config set registry https://example.com]
  allows: [npm config get registry]
- names: npx, bunx, pnpx, uvx, npm|pnpm|yarn|bun exec|x|dlx, pipx run, uv tool run
  options: {text: -p --package --from --with --python --spec, bash: -c --call}
  operands: run
  asks: [npx -y rimraf build, npm exec -- rimraf build, "npx -c 'git push'", uvx twine upload a]
  allows: [npx -y prettier@3 --write src, pnpm exec tsc -p ., uvx ruff check]
- names: pnpm|yarn rimraf
  operands: erase
  asks: [yarn rimraf build]
- names: yarn workspace
  operands: text any
  launches: true
  scripts: package.json
  cases: [{operand: "^\\S+ (npm )?publish", is: upload}]
  asks: [yarn workspace a publish]
  allows: [yarn workspace a test]
- names: uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|mamba|micromamba run, bundle|mise|asdf|composer|rbenv|pyenv exec
  options:
    text: --with --python -p --extra --group --package -n --name -e
    read: --env-file
    cwd: --directory --project
  operands: run
  asks: [uv run --with a git push, bundle exec gem push a.gem, uv run --env-file .env app.py]
  allows: [uv run --python 3.12 pytest -q, poetry run python -m app, conda run -n a pytest]
- names: >-
    twine upload, uv|poetry|hatch|flit|pdm|rye|maturin|cargo|dart|flutter publish, cargo yank|owner,
    gem push|yank, nuget push|delete, dotnet nuget push|delete, dart|flutter pub publish,
    mix hex.publish, pod trunk, huggingface-cli|hf upload, goreleaser release, conan upload,
    docker|podman|buildah|oras|crane push, docker|podman image|manifest|compose push,
    docker-compose push, hg|jj push, jj git push, svn commit|ci
  is: upload
  cases: [{with: --dry-run --snapshot, is: none}]
  asks: [cargo publish, dotnet nuget push a.nupkg, docker image push a, cargo +nightly publish]
  allows: [cargo publish --dry-run, dotnet publish -c Release, twine check dist/*]
- names: cargo +nightly|+stable|+beta
  cases: [{operand: "^(publish|yank)\\b", is: upload}]
  allows: [cargo +nightly fmt]
- names: mvn, mvnw, gradle, gradlew, sbt
  style: long
  options: {text: -pl -x --tests}
  cases: [{operand: "(^| |:)(deploy|release:perform|publish(?!\\w*local)\\w*|jib|uploadArchives)( |$)", is: upload}]
  asks: [mvn clean deploy, ./gradlew :lib:publish]
  allows: [mvn -q install, ./gradlew publishToMavenLocal]
- names: pip install|uninstall, uv pip install|uninstall
  options: {read: -r --requirement -c, write: -t --target --prefix}
  cases: [{with: --user --system --break-system-packages, is: machine, why: would install outside the project}]
  asks: [pip install --user a, pip3 install -e ../lib]
  allows: [pip install -r requirements.txt, "python -m pip install -e '.[dev]'", pip install a==1.0]
- names: >-
    pipx|cargo|gem|go|rustup|nvm|pyenv install, pipx|cargo|gem uninstall, uv tool install|uninstall,
    apt|apt-get|dnf|yum|zypper|apk|brew|port|snap|winget|choco|scoop install|add|remove|del|purge|uninstall|upgrade|update|autoremove|reinstall
  is: machine
  why: changes this computer's programs
  asks: [brew install jq, apt-get -y install jq, cargo install ripgrep, winget install Git.Git]
  allows: [brew list, apt-cache search jq, go build ./...]
- names: >-
    pacman, dpkg, systemctl, service, launchctl, crontab, schtasks, shutdown, reboot, poweroff, halt,
    mount, umount, iptables, ufw, useradd, usermod, userdel, chsh, sysctl, defaults, setx, reg, netsh,
    msiexec
  is: machine
  operands: text
  cases:
    - {operand: "^(status|show|list\\S*|is-\\w+|read|query)\\b", is: none}
    - {with: -l -L -Q -Qs, is: none}
  asks: [systemctl restart nginx, crontab -r, shutdown -h now]
  allows: [systemctl status nginx, crontab -l, dpkg -l]
- names: pkill, killall
  is: processes
  operands: text
  cases: [{with: -l, is: none}]
  asks: [pkill -f node]
- names: go env
  operands: text
  cases: [{operand: "^(GOROOT|GOMODCACHE)$", prints: library}]
  asks: ['rm -f "$(go env GOMODCACHE)/a"']
  allows: [go env GOFLAGS]
- names: just, ninja
  options: &make {cwd: -C --directory, read: -f --file}
  asks: [ninja -C ../other]
  allows: [just lint]
- names: make, gmake
  options: *make
  scripts: Makefile
  asks: [make -C ../other, make install DESTDIR=../out]
  allows: [make -C build -j4, make lint FILE=a, make clean]
- names: pytest, jest, vitest, mocha
  options: {text: -k -m -t -g --grep --testNamePattern}
  asks: [pytest ../other]
  allows: ["pytest -k server.key tests/test_env.py::test_push", "jest -t '/etc'"]

- names: docker, podman, docker-compose, podman-compose, nerdctl
  options: {read: --env-file, text: --context --format}
  operands: text
  confined_needs: machine
  cases: [{with: --push, is: upload}]
  asks: [docker compose --env-file .env up]
  allows: [docker ps -a, docker compose up -d --build]
- names: docker|podman build, docker buildx build|bake
  options: {text: -t --tag --build-arg --target --platform -o --output, read: -f --file, mount: --secret}
  operands: read
  cases:
    - {with: --push, is: upload}
    - {option: -o --output, value: "push=true|type=registry", is: upload}
  asks: [docker buildx build --push -t a ., docker build ..]
  allows: [docker build -t a/b:1 .]
- names: docker|podman run|create|exec, docker|podman compose|container run|exec, docker-compose run|exec
  launches: true
  options: {mount: -v --volume --mount, text: -e --env -p --publish -w --workdir --name --network -u --user --entrypoint --platform}
  operands: text
  stops_at: 0
  cases: [{with: --privileged, is: machine}]
  asks: ["docker run -v /:/host a", "docker run --rm -v ~/.aws:/a:ro a", docker run --env-file .env a]
  allows: ['docker run --rm -v "$PWD":/app -w /app node npm test', "docker exec a cat /etc/hosts"]
- names: docker|podman cp
  operands: copy... into
  asks: ["docker cp .env app:/a"]
  allows: ["docker cp app:/a.log ."]
- names: docker|podman compose, docker-compose
  options: {read: -f --file --env-file, text: -p --project-name --profile}
  operands: text
  allows: [docker compose -f a.yml -p shop ps]

- names: sweepspace, sweepspace_tui, sweepspace-tui, sweep-sandbox
  is: settings
  why: can answer cards, trust projects and type into panes
  operands: text
  asks: [sweepspace trust, uv run sweepspace asks list, python -m sweepspace_tui stop]
- names: claude, opencode, codex, gemini, aider, kimi
  is: settings
  why: is an agent, which these rules would not hold
  operands: text
  asks: [claude mcp add a b, opencode run 'tidy up']
  allows: [claude --version]
- names: pass, op, bw, vault, security, secret-tool, keyring, cmdkey, ssh-add, sops, doppler
  is: secret
  asks: [pass show a, security find-generic-password -w]
- names: gpg, gpg2
  cases: [{with: -d --decrypt --export-secret-keys --export-secret-subkeys, is: secret}]
  asks: [gpg --export-secret-keys]
  allows: [gpg --verify a.sig]
