# Programs that read, search, change and delete files.

- names: cat, tac, nl, less, more, bat, batcat, zcat
  operands: read
  only_looks: true
  prints: input
  asks: [cat .e""nv, "cat .en?", "cat {README.md,.env}", cat /etc/passwd, 'cat "$FILE"', "cat .*", "cat **/.e*"]
  allows: [cat .env.example, cat src/*.py, cat /etc/os-release, cat .git/HEAD, cat *.md, "cat src/**/*"]
- names: head, tail
  options: {text: -n -c --lines --bytes}
  operands: read
  only_looks: true
  prints: input
  asks: [head -n 3 .env, tail -f /var/log/syslog]
  allows: [tail -n +2 README.md]
- names: sort, shuf, uniq
  options: {text: -k -t -S, write: -o --output, bash: --compress-program}
  operands: read
  only_looks: true
  prints: input
  asks: [sort -o ../sorted README.md]
  allows: ["sort -t / -k2 README.md | uniq -c"]
- names: cut, paste, column, fold, join
  options: {text: -d -f -c -s -w --delimiter --output-delimiter}
  operands: read
  only_looks: true
  prints: reshaped
  asks: [cut -d= -f2 .env]
  allows: ["git ls-files | cut -d / -f1"]
- names: tr
  operands: text
  only_looks: true
  prints: reshaped
  asks: ["tr a b < .env"]
  allows: ["echo a/b | tr / _"]
- names: base64, base32, xxd, od, hexdump, strings, rev, iconv, cmp, comm, envsubst
  operands: read
  only_looks: true
  prints: data
  asks: [base64 .env, "find . -type f -exec strings {} +"]
  allows: ["find src -type f -exec strings {} +"]
- names: diff
  options: {text: -I, skip: -x --exclude, skip-list: -X --exclude-from}
  operands: read
  only_looks: true
  prints: data
  takes: pairs
  cases:
    - {with: -N --new-file --unidirectional-new-file, takes: all}
    - {with: -q --brief, takes: none}
  asks: [diff .env .env.example, "diff <(cat .env) README.md", diff -ruN build .]
  allows: ["diff -ru src build", "diff <(sort README.md) README.md", diff -r build ., diff -rN -x .env build .]
- names: wc, md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum, stat, file, du
  options: {text: --format --exclude}
  operands: list
  only_looks: true
  prints: token
  asks: [du -sh ~, stat ~/.ssh/id_rsa]
  allows: ["wc -l $(git ls-files)", stat .env]
- names: ls, tree, eza, dir
  options: {text: -L, skip: -I --ignore}
  operands: list
  only_looks: true
  prints: names
  lists: top-visible
  cases: [{with: -a -A --all --almost-all, lists: top}]
  asks: [ls .., ls ~/.ssh, "cat $(ls .env)", "cat $(ls -A)"]
  allows: [ls -la .env .git/hooks, "ls -a; ls | xargs cat", "tree -L 2 -I 'node_modules|.git'"]
- names: realpath, readlink, cygpath
  operands: text
  only_looks: true
  prints: operands
  asks: ['cat "$(realpath .env)"']
  allows: ['cat "$(realpath README.md)"', "readlink -f /usr/bin/python3"]
- names: dirname
  operands: text
  prints: parent
  only_looks: true
  asks: ['cd "$(dirname "$PWD")" && ls']
  allows: ['mkdir -p "$(dirname src/a/b.py)"']
- names: basename
  operands: text
  prints: base
  only_looks: true
  allows: ['for f in src/*.py; do cp "$f" "build/$(basename "$f")"; done']
- names: grep, egrep, fgrep, zgrep
  options: &search-options
    text: -A -B -C -m -t -T -d --directories --type --max-count --context --replace
    pattern: -e --regexp
    read: -f --file
    pick: --include -g --glob --iglob
    skip: --exclude
    skip-folder: --exclude-dir
    skip-list: --exclude-from --ignore-file
    bash: --pre
  operands: pattern read
  only_looks: true
  prints: input
  searches: named
  cases:
    - &pattern-by-option {with: -e --regexp -f --file, operands: read}
    - {with: -r -R --recursive --dereference-recursive -d --directories, prints: some-file, searches: all}
    - &only-names {with: -l -L --files-with-matches --files-without-match, prints: some-file, lists: matches}
    - &no-lines {with: -c --count -q --quiet, searches: none}
  asks: [grep -e KEY .env, "grep -r KEY --include=.env* ."]
  allows: [grep -rn .env src, "grep -A 3 '/etc/passwd' README.md"]
- names: rgrep
  options: *search-options
  operands: pattern read
  only_looks: true
  prints: some-file
  searches: all
  cases: [*pattern-by-option, *only-names, *no-lines]
  allows: [rgrep TODO]
- names: rg, ag, ack
  options: *search-options
  operands: pattern read
  only_looks: true
  prints: input
  searches: visible
  cases:
    - *pattern-by-option
    - {with: --hidden -. -u --unrestricted, searches: all}
    - {with: --files, operands: list, prints: some-file, searches: none, lists: visible}
    - {with: --files, and_with: --hidden -. -u --unrestricted, lists: all}
    - *only-names
    - *no-lines
  asks: [rg token ~/.config, "rg -g '*.pem' BEGIN", "rg --files -uu | xargs cat"]
  allows: ["rg -g '!.env' KEY", "rg -e ../a -e b", "rg --files | xargs cat"]
- names: fd, fdfind
  options: {text: -t -d --type, ending: -e --extension, skip: -E --exclude, run: -x -X --exec --exec-batch}
  operands: pattern list
  lists: visible
  cases: [{with: -H --hidden -u --unrestricted, lists: all}]
  only_looks: true
  prints: some-file
  asks: [fd -e py -x rm, fd -t d build -x rm -rf, fd notes ~, fd -u -x cat, "fd -HI | xargs cat"]
  allows: [fd -e py . src, "fd .env", fd -H -e py -x cat, fd -H app -X cat]
- names: sed
  options: {snippet: -e --expression, read: -f --file}
  operands: snippet read
  prints: reshaped
  cases:
    - {with: -e --expression -f --file, operands: read}
    - {with: -i --in-place, operands: snippet write}
    - {with: -i --in-place, and_with: -e --expression -f --file, operands: write}
    - {with: -i, operand: "^ ", operands: text snippet write}
  asks: [sed -n 1p .env, sed -i s/a/b/ ~/.bashrc, sed -i -e s/a/b/ .claude/settings.json]
  allows: ["sed -n '/^def /p' src/app.py", "sed -i '' '/.env/d' .gitignore", sed -n 1p .git/config]
- names: awk, gawk, mawk
  options: {text: -F -v, read: -f}
  operands: snippet read
  prints: reshaped
  cases: [{with: -f, operands: read}]
  asks: ["awk 1 .env", "awk 'BEGIN{system(\"git push\")}'"]
  allows: ["awk -F/ '/\\/etc/{print $1}' README.md"]
- names: jq, yq
  options: {text: --indent -o, read: -f --from-file}
  operands: text read
  only_looks: true
  prints: data
  cases:
    - {with: --arg --argjson --rawfile --slurpfile, operands: text... json}
    - {operand: "^e(val)? ", operands: text text read}
    - {with: -i --inplace, operands: text write}
  asks: [jq . secrets.json, "jq --arg a b .x ~/a.json", "yq -i .a=1 .sweepspace/rules.yaml"]
  allows: [jq .key package.json, "jq -r '.scripts.env' package.json", "jq --arg a b .key a.json", "cat a | jq .."]

- names: rm, unlink, shred
  operands: remove
  cases:
    - {with: -r -R --recursive -d --dir, operands: erase}
    - {with: -r -R --recursive, operand: ^$, is: delete}
  asks: [rm --rec build, rm -rf node_modules, 'rm -rf "$DIR"', rm ../a, rm .env, "rm -rf *", '\rm -r src']
  allows: [rm -f build/*.o, rm -rf README.md, rm -- -r, rm .git/index.lock]
- names: rmdir, rimraf, trash, trash-put, del-cli
  operands: erase
  asks: [rmdir build, npx rimraf dist]
  allows: [trash README.md]
- names: mkdir
  options: {text: -m --mode}
  operands: make
  asks: [mkdir ../next, mkdir -p .git/hooks]
  allows: ["mkdir -p out/{a,b} && cd out; cmake ..", mkdir -p .sweepspace/team]
- names: touch, truncate
  options: {text: -d -t -s --size, list: -r}
  operands: write
  asks: [touch ~/a, truncate -s 0 .sweepspace/rules.yaml]
  allows: [touch src/new.py]
- names: tee, sponge
  operands: write
  prints: input
  asks: [make | tee ../log]
  allows: [make 2>&1 | tee -a build/log /dev/stderr]
- names: chmod, chown, chgrp, chattr
  style: plain
  operands: text write
  asks: [chmod +x .git/hooks/pre-push, chmod -x .git/hooks/pre-commit, chown -R me ~/a]
  allows: [chmod +x run.sh]
- names: ditto
  operands: read... into
  takes: all
  cases: [{with: -c, operands: read... write}]
  asks: [ditto -c -k . a.zip]
  allows: [ditto . build/copy]
- names: jar
  options: {write: -f --file, base: -C}
  cases:
    - {with: -c --create -u --update, operands: read, takes: all}
    - {operand: "^[cu][a-z0M]* ", operands: text write read, takes: all}
    - {with: -t --list -x --extract, options: {archive: -f --file}}
  asks: [jar cf a.jar ., jar -cf a.jar .]
  allows: [jar cf a.jar -C build ., jar tf a.jar]
- names: cp, install
  options: {into: -t --target-directory, text: -m}
  operands: read... into
  takes: all
  cases: [{with: -t --target-directory, operands: read}]
  asks: [cp .env.example .env, cp -t .. README.md, cp -r tools/.claude ., cp ~/a.txt ., 'cp -a . "$(mktemp -d)"']
  allows: [cp -r src build/, cp -r . build/copy, 'cp -r src "$(mktemp -d)"', cp .git/hooks/pre-push.sample notes.txt]
- names: mv
  options: {into: -t --target-directory}
  operands: move... into
  takes: all
  asks: [mv .env a, mv .sweepspace old, mv build ..]
  allows: [mv src/app.py src/main.py, mv build out]
- names: ln
  operands: read... into
  cases: [{with: -s --symbolic, without: -r --relative, operands: link-target... into}]
  asks: [ln -s .env a.txt, ln -s ~ home, ln -s ../../hook .git/hooks/pre-commit]
  allows: [ln -s README.md a.md]
- names: dd
  operands: setting
  asks: [dd if=.env, dd if=/dev/zero of=/dev/sda]
  allows: [dd if=/dev/zero of=build/blank bs=1k count=1]
- names: tar
  builtin: tar
  asks: [tar xzf a.tgz -C .., tar cf ../a.tar src, tar c ., "cd src && tar czf a.tgz -C .. .", "find . | tar cf a.tar -T -", "find . > a; tar cf a.tar -T a"]
  allows:
    - tar czf a.tgz --exclude .env .
    - tar czf a.tgz --exclude=./.env .
    - tar czf a.tgz -C build .
    - tar cf a.tar s* b*
    - tar -tf a.tar
    - tar xf a.tar .
    - git ls-files | tar cf a.tar -T -
- names: gtar, bsdtar
  options:
    archive: -f --file
    name-list: -T --files-from
    text: --transform --strip-components
    skip: --exclude
    skip-list: -X --exclude-from
    base: -C --directory
    bash: --to-command -I --use-compress-program
  operands: read
  cases:
    - {with: -c --create -r --append -u --update, options: {write: -f --file}, takes: all}
    - {with: -x --extract, options: {write: -C --directory}}
    - {with: --remove-files, is: clear}
  asks: [gtar -cf a.tar -C ~ notes]
  allows: [gtar -xf a.tar -C build]
- names: zip
  options: {skip-path: -x --exclude, pick: -i --include}
  greedy: -x --exclude -i --include
  operands: write read
  cases: [{with: -r -R --recurse-paths --recurse-patterns -@, takes: all}]
  asks: [zip -r a.zip src .env, zip -qr - ., "find . -type f | zip a.zip -@"]
  allows: [zip -r a.zip . -x .env, "zip -r a.zip . -x '.git/*' '*.env'", "zip -r a.zip . -i '*.py'", zip -r a.zip src]
- names: 7z|7za|7zr|7zz|rar a|u
  options: {skip-path: -x, text: -p -t -m}
  operands: write read
  takes: all
  cases: [{operand: '^\S+$', takes: here}]
  asks: [7z a a.7z ., 7z a a.7z, "7z a -tzip a.zip '*'", rar a -r a.rar .]
  allows: [7z a a.7z src, "7z a a.7z . '-xr!.env'", 7z x a.7z]
- names: cpio, pax
  operands: read
  cases: [{with: -o --create -p --pass-through -w, takes: all}]
  asks: ["find . | cpio -o", pax -w .]
  allows: ["find src | cpio -o", "cpio -id < a.cpio"]
- names: gzip, pigz
  cases: [{with: -r --recursive, operands: read, takes: all}]
  asks: [gzip -rc ., gzip .env]
  allows: [gzip -rk build, gzip build/app.o]
- names: zipfile, tarfile, zipapp
  options: {write: -c --create -o --output}
  cases: [{with: -c --create -o --output, operands: read, takes: all}]
  asks: [python -m zipfile -c a.zip .]
  allows: [python -m tarfile -c a.tar src, python -m zipfile -e a.zip .]
- names: unzip
  options: {write: -d}
  operands: read text
  asks: [unzip a.zip -d ~/a]
  allows: [unzip -o a.zip -d build]
- names: patch
  options: {read: -i --input, cwd: -d --directory, text: -p}
  operands: write read
  asks: [patch .git/config a.diff]
  allows: [patch -p1 < a.diff]
- names: mkfs, mkfs.ext4, fdisk, parted, wipefs, diskpart, format
  is: delete
  why: can erase a whole disk
  asks: [mkfs.ext4 disk]
