#!/usr/bin/env bash
# Runs the core's unit tests, and those of the mesh and of elections, for aarch64 Linux under QEMU's user-mode emulator.
set -euo pipefail
source .ci/platforms/rust.sh
needs_from_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

target=aarch64-unknown-linux-gnu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
cargo_test() { cargo test --locked --target "$target" --package rootmesh-core --package rootmesh-tests "$@"; }

cargo_test --quiet --no-fail-fast --lib --test elections

# The kernel cannot start a program for aarch64. So a script stands in for the worker, until Cargo next runs.
mesh=$(cargo_test --test mesh --no-run --message-format json-render-diagnostics | grep -o '"executable":"[^"]*/mesh-[^"]*' | cut -d'"' -f4)
worker=$CARGO_TARGET_DIR/$target/debug/unruly-worker
rm -f "$worker.elf"
mv "$worker" "$worker.elf"
printf '#!/usr/bin/env bash\nexec qemu-aarch64 %q "$@"\n' "$worker.elf" >"$worker"
chmod +x "$worker"

left_out=(
    # These start their own program again, in a state that they prepare.
    commands::no_child_or_grandchild_outlives_a_host_that_is_killed
    commands::no_child_outlives_a_host_whose_whole_group_is_killed
    commands::a_child_starts_with_no_blocked_or_ignored_signal
    commands::a_handler_gets_its_job_and_none_of_our_secrets
    # QEMU turns vfork into fork, so a child cannot say why it did not start.
    bad_input::a_bad_call_is_refused_by_name
    processes::a_child_that_cannot_start
    # These measure the memory or processor time of a process, which is then the emulator's.
    bounds::ten_million_jobs_offered
    bounds::jobs_cancelled_behind_a_blocked_worker
    bounds::jobs_that_end_during_their_back_off
    processes::a_flood_of_error_output
    limits::a_workers_processor_time
    # QEMU does not apply limits on memory.
    host::when_the_system_refuses_a_thread
    limits::a_worker_is_refused_memory
    # QEMU adds a line to the last words of a child that aborts.
    processes::a_child_that_dies_is_replaced
    processes::a_crash_carries_nothing
)

# Each test has a process of its own, and is told so. Then none needs to start one.
cd tests
report=$CARGO_TARGET_DIR/$target/mesh.log
qemu-aarch64 "$mesh" --list "${left_out[@]/#/--skip=}" | sed -n 's/: test$//p' |
    ROOTMESH_TEST_ALONE=1 xargs -n 1 -P "$(nproc)" timeout 600 qemu-aarch64 "$mesh" --exact >"$report" 2>&1 ||
    { cat "$report" && exit 1; }
passed=$(grep -c 'ok\. 1 passed' "$report")
echo "mesh: $passed passed, ${#left_out[@]} left out"
