# shellcheck shell=bash
# The mutants that run.sh tries. Each has a name, the test that must fail, a file of mesh-core/src/mesh, the text to
# take out of it, and the text to put in.

simulator=simulation::the_mesh_keeps_its_promises

mutant "rule 1: a death takes a root with no leaves out of the registry" $simulator state/registry.rs \
    'self.move_to(node, Place::Leaving(None));' \
    'if self.hungry_group.contains(&(0, node.id)) { return; } self.move_to(node, Place::Leaving(None));'

mutant "rule 2: a leaf is promoted" $simulator state/registry.rs \
    '&& leaves > 1' '&& false'
mutant "rule 2: the last leaf is not promoted" $simulator state/registry.rs \
    '&& leaves > 1' '&& leaves > 0'
mutant "rule 2: a root is demoted when no leaf is left" $simulator state/registry.rs \
    'leaves > 0 && roots <=' 'roots <='
mutant "rule 2: a spare root is demoted" $simulator state/registry.rs \
    'leaves > 0 && roots <= self.layout.min_roots' 'leaves > 0'
mutant "rule 2: the leader is demoted last" $simulator state/registry.rs \
    'Some(root.node.id) != leader' 'Some(root.node.id) == leader'
mutant "rule 2: a demoted root does not go through join" $simulator control/manager.rs \
    'self.take_place(shared, registry, Some(to))' \
    'registry.move_to(&self.node, Place::Joining); self.join(shared, registry)'

mutant "rule 3: reassignment compares the holder" recovery_leaves_a_job job/claim.rs \
    '(Claim(word).holder() == dead)' '(Claim(word) != Claim::DONE)'
mutant "rule 3: a theft swaps the holder" $simulator dispatch/taking.rs \
    'job.pass(victim.holder, thief.holder())' '!job.is_done()'
mutant "rule 3: the holder is compared and swapped in one step" a_result_a_deadline_and job/claim.rs \
    'self.claim.compare_exchange(from.0, to.0, Ordering::SeqCst, Ordering::SeqCst).is_ok()' \
    '(self.claim() == from).then(|| self.claim.store(to.0, Ordering::SeqCst)).is_some()'

mutant "rule 4: a thief records the job that it starts" $simulator dispatch/taking.rs \
    'shared.intake.record(&node.page.stolen, node.holder(), slice::from_ref(job));' ''
mutant "rule 4: a thief records the jobs that it keeps" $simulator dispatch/taking.rs \
    'shared.intake.record(&thief.page.stolen, thief.holder(), &rest);' ''
mutant "rule 4: a submitter records the job that it routes" $simulator dispatch/routing.rs \
    'entrance.record(&leaf.page.routed, holder, jobs.as_ref());' ''
mutant "rule 4: a sweep keeps the ids that the leaf holds" $simulator node/ledger.rs \
    'holds_any(ids_of(block))' 'false'
mutant "rule 4: a sweep keeps the newest entry" $simulator node/ledger.rs \
    'block == newest' 'false'
mutant "rule 4: a rejoining leaf records its jobs" $simulator state/registry.rs \
    'root.send(Message::Adopt(Arc::clone(&node.page)));' \
    'if !node.is_serving() { root.send(Message::Adopt(Arc::clone(&node.page))); }'

mutant "rule 5: death closes the pending list" $simulator control/membership.rs \
    'node.stop_serving(Stage::Dead)' 'node.life.enter(Stage::Dead)'
mutant "rule 5: promotion closes the pending list" $simulator control/manager.rs \
    'self.node.stop_serving(Stage::Standby)' 'self.node.life.enter(Stage::Standby); Vec::new()'
mutant "rule 5: leaving closes the pending list" $simulator control/manager.rs \
    'self.node.stop_serving(Stage::Leaving)' 'self.node.life.enter(Stage::Leaving); Vec::new()'
mutant "rule 5: a refused push is routed again" a_theft_survives_the_death_of_the_thief dispatch/taking.rs \
    'routing::route_refused(shared, thief.holder(), refused);' ''
mutant "rule 5: a push by a stale copy of the roots is routed again" a_job_routed_by_a_stale_copy dispatch/routing.rs \
    $'drop(entrance);\n    if let Err(refused) = pushed {' 'drop(entrance); if let (Err(refused), false) = (pushed, true) {'
mutant "rule 5: a parked job is routed when a leaf opens" $simulator control/manager.rs \
    'routing::route_parked_if_possible(shared);' ''
mutant "rule 5: a job is parked under the registry's lock" a_job_submitted_as_the_last_leaf_dies dispatch/routing.rs \
    'let mut parked = shared.parked.lock();' 'drop(registry); let mut parked = shared.parked.lock();'

mutant "rule 6: a result must win the ticket" $simulator job/claim.rs \
    'self.swap(attempt, Claim::DONE)' 'self.abort(); true'
mutant "rule 6: a cancellation wins the ticket in one step" a_result_a_deadline_and job/claim.rs \
    'self.claim.compare_exchange(seen.0, Claim::DONE.0, Ordering::SeqCst, Ordering::SeqCst).is_ok()' \
    '(self.claim() == seen).then(|| self.claim.store(Claim::DONE.0, Ordering::SeqCst)).is_some()'

mutant "rule 7: an election follows the leader's going" $simulator leadership/office.rs \
    'term.node() == root' 'false'
mutant "rule 7: an election follows a participant's going" $simulator leadership/office.rs \
    'ballot.poll.network.ids().contains(&root.0)' 'false'
mutant "rule 7: an election follows a join, if there is neither leader nor election" $simulator state/registry.rs \
    'self.office.handle_root_joined();' ''
mutant "rule 7: a message of an older election is dropped" $simulator control/campaign.rs \
    'ballot.epoch < shared.election_epoch()' 'false'
mutant "rule 7: a win is published only for the current epoch" a_root_that_is_killed_as_it_wins leadership/office.rs \
    'self.is_electing(epoch).then(' 'true.then('

mutant "dead worker: it is replaced" a_crashed_worker_is_replaced control/worker.rs \
    'node.replace(worker)' 'node.strike_off(worker)'
mutant "dead worker: its job runs again" $simulator job/options.rs \
    '(_, JobError::Crashed { .. }) => true' '(_, JobError::Crashed { .. }) => false'
mutant "dead leaf: its root reassigns its jobs" $simulator control/manager.rs \
    'routing::recover(shared, dead, shared.intake.held_among(page.take(), dead).into_iter(), false);' ''
mutant "dead leaf: its root is told" $simulator state/registry.rs \
    'root.send(Message::Down(node.holder()));' ''
mutant "dead leaf: its root is hungry again" $simulator state/registry.rs \
    'change(leaves);' 'let was_full = leaves.len() == self.layout.max_children; change(leaves); if was_full { return; }'
mutant "dead root: its leaves join again" $simulator state/registry.rs \
    'leaf.send(Message::Down(root.holder()));' ''
mutant "dead root: a leaf that becomes a root reassigns its jobs" $simulator control/manager.rs \
    'routing::reassign_pending(shared, self.node.holder(), given_up);' ''
mutant "dead leaf and root: the job is sent again" $simulator control/timekeeper.rs \
    'routing::recover(shared, dead, lost.into_iter(), true);' ''
mutant "dead leaf and root: a slow job is not sent again" $simulator control/timekeeper.rs \
    'routing::recover(shared, dead, lost.into_iter(), true);' \
    'for job in shared.intake.unfinished_where(|job| job.claim().holder().0 > 0 && !job.is_done()) {
         routing::recover(shared, job.claim().holder(), [job].into_iter(), true);
     }'
mutant "dead node: its result is dropped" $simulator dispatch/attempt.rs \
    '!life.is_dead() && job.finish(claim)' 'job.finish(claim)'
mutant "dead node: it costs no attempt" $simulator dispatch/attempt.rs \
    'if !life.is_dead() {' 'if true {'
mutant "dead node: it starts no job" a_dead_node_starts_no_job dispatch/taking.rs \
    'if node.is_serving() {' 'if true {'

mutant "wake-up: a worker looks once more before it sleeps" a_job_wakes_a_worker node/board.rs \
    'if state.has_work() && (' 'if false && ('
mutant "wake-up: the last searcher stays awake" the_last_searcher_does_not_leave node/board.rs \
    'state.searching == 1' 'false'
mutant "wake-up: a deputy ends the term of a pacer that has stopped" no_job_waits_behind_a_pacer node/pace.rs \
    'self.pacer.store(NOBODY, Relaxed);' ''
mutant "ordering: a slot publishes what its job wrote" orderings::a_job_sees_what job/slot.rs \
    'self.filled.load(Ordering::Acquire)' 'self.filled.load(Ordering::Relaxed)'
mutant "wake-up: the last searcher passes the search on" no_job_waits_behind node/board.rs \
    $'state.searching -= 1;\n        state.keep_up_the_search()' 'state.searching -= 1; Wake(None)'
mutant "wake-up: a finished job wakes a submitter" a_full_mesh_wakes state/intake.rs \
    'self.waiters.load(SeqCst) > 0' 'false'
mutant "shutdown: a closed mesh accepts no job" a_submit_that_races_shutdown state/intake.rs \
    'state.phase != Phase::Open || self.full' 'self.full'
mutant "shutdown: a closed mesh lets no submitter wait for room" shutdown_wakes_a_submitter state/intake.rs \
    'return Err(Error::ShutDown);' ''
mutant "shutdown: a drain hears of a job that is set aside" a_drain_ends_once state/shared.rs \
    'if self.intake.is_draining() {' 'if false {'

mutant "children: they are picked before the claim is taken" a_stopped_parent_ends node/family.rs \
    'let picks: Vec<_> =' 'let is_taken = take_claim(); let take_claim = || is_taken; let picks: Vec<_> ='
mutant "children: a late one waits for the mark" a_stopped_parent_ends node/family.rs \
    'let _state = self.0.lock();' ''

mutant "task: a stopped attempt wakes its future" $simulator dispatch/outcome.rs \
    'node.stops.wake(Some(job.id()));' ''
mutant "task: a stopped future is not polled" $simulator dispatch/flight.rs \
    'if run.is_cancelled() {' 'if false {'
mutant "task: a step waits for all its inputs" $simulator api/steps.rs \
    'state.missing == 0' 'true'
mutant "task: a step fails with its input" $simulator api/steps.rs \
    'Some(error) => gate.fail(error),' 'Some(_) => drop(gate),'
mutant "task: a group cancels its jobs" $simulator api/group.rs \
    '_ = job.cancel()' 'drop(job)'
