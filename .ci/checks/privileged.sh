#!/usr/bin/env bash
# What only root can set up: the commands as process 1, a command that becomes another user, and a full disk.
set -euo pipefail

cargo build --quiet --workspace
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cp "${CARGO_TARGET_DIR:-target}/debug/rootmesh" "$work"
cd "$work"
as_init=(timeout 60 unshare --pid --fork --kill-child --mount-proc ./rootmesh)

echo "== process 1 reaps orphans, and keeps its commands' statuses"
# A dead process stays in /proc until it is reaped.
cat >orphan.sh <<'END'
orphan=$(true & echo $!)
while [ -e "/proc/$orphan" ]; do sleep 0.01; done
echo reaped
END
[[ $(seq 50 | "${as_init[@]}" run --workers 4 -- sh orphan.sh | grep -c reaped) == 50 ]]
"${as_init[@]}" serve --listen 127.0.0.1:0 --handler-option o.schedule.every=1s \
    --handler "o=sh -c 'sh orphan.sh >&2; kill -TERM 1'" 2>log >/dev/null
grep -q 'o: reaped' log

echo "== process 1 ends on SIGTERM with the status that a shell would show"
status=0
echo x | "${as_init[@]}" run -- sh -c 'kill -TERM 1; sleep 1000' 2>/dev/null || status=$?
[[ $status == 143 ]]

# So it does before it listens for signals: here, while it waits for its settings.
mkfifo settings.toml
status=0
timeout 60 unshare --pid --fork --kill-child --mount-proc sh -c \
    '(exec 3>settings.toml; kill -TERM 1; sleep 1000) & exec ./rootmesh serve --config settings.toml' || status=$?
[[ $status == 143 ]]

echo "== a kill that is refused is reported, and the run does not wait for it"
for command in 'exec setpriv --reuid 65534 sleep 1000' 'setpriv --reuid 65534 sleep 1000; true'; do
    status=0
    # The namespace ends what we could not.
    echo x | timeout 60 unshare --pid --fork --kill-child --mount-proc \
        setpriv --reuid 65533 --inh-caps +setuid --ambient-caps +setuid \
        ./rootmesh run --timeout 2s -- sh -c "$command" 2>log || status=$?
    [[ $status == 1 ]]
    grep -q 'cannot kill sh .*not permitted' log
done

echo "== on a full disk the server refuses jobs and says why, and goes on when there is room"
cat >full.sh <<'END'
mount -t tmpfs -o size=4m tmpfs disk
./rootmesh serve --listen 127.0.0.1:0 --store disk/jobs.db >said 2>log &
until url=$(grep -o 'http://.*' said); do sleep 0.02; done
ask() { curl -s --noproxy '*' "$@"; }
submit() { head -c 100000 /dev/zero | ask -H 'Prefer: respond-async' --data-binary @- "$url/jobs/echo"; }
ticket=$(ask -H 'Prefer: respond-async' -d 300 -o /dev/null -w '%header{location}' "$url/jobs/sleep")
cat /dev/zero >disk/ballast 2>/dev/null || true
until [[ $(submit) == *'"full"'*'is full'* ]]; do :; done
until [[ $(ask "$url/healthz") == *'is full'* ]]; do sleep 0.02; done
[[ $(ask -d waiting "$url/jobs/echo") == waiting ]]
rm disk/ballast
until [[ $(ask "$url/healthz") == ok ]]; do sleep 0.02; done
[[ $(submit) == *accepted* ]]
[[ $(ask -H 'Prefer: wait=60' "$url$ticket") == 300 ]]
END
mkdir disk
touch said
timeout 60 unshare --mount --pid --fork --kill-child bash -eu full.sh
