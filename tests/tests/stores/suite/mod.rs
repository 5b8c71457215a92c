//! What every store must do. A store's tests include this module, and call `tests!` with an expression that makes a `Rig`.

pub mod failures;
pub mod jobs;
pub mod nesting;
pub mod operating;
pub mod sharing;
mod support;

use rootmesh_core::Store;

/// An empty store.
pub trait Rig {
    type Store: Store;
    const HAS_PRIORITIES: bool;
    const HAS_STEPS: bool = false;

    /// A way to it for one more mesh.
    fn store(&self) -> Self::Store;
}

macro_rules! tests {
    ($rig:expr $(, #[$attribute:meta])?) => {
        suite::tests! { @each [$(#[$attribute])?] $rig;
            jobs::every_job_gets_its_own_result_and_an_id_that_no_other_has
            jobs::a_job_outlives_the_mesh_that_submitted_it
            jobs::a_key_gives_one_job_in_every_mesh_and_refuses_another_payload
            jobs::a_job_keeps_its_identity_from_one_attempt_to_the_next
            jobs::a_delayed_job_starts_no_sooner
            jobs::a_deadline_ends_a_job_that_nobody_runs
            jobs::a_receipt_answers_in_every_mesh_and_a_wrong_one_in_none
            jobs::the_most_urgent_job_goes_first_or_priorities_are_refused
            failures::a_failed_job_is_kept_whole_and_can_be_retried
            failures::a_job_in_back_off_holds_no_place_and_keeps_its_attempts_through_a_restart
            failures::a_snoozed_job_spends_no_attempt
            failures::the_failure_hook_hears_of_a_dropped_ticket
            failures::a_shutdown_hands_a_running_job_back_at_no_cost
            #[cfg_attr(windows, ignore = "sends a signal")]
            failures::a_job_that_a_stop_signal_ends_is_handed_back_only_if_its_host_stops
            operating::a_call_on_a_job_that_cannot_serve_it_says_why
            operating::a_pause_from_another_mesh_holds_back_one_handler_and_costs_no_attempt
            operating::jobs_are_listed_by_state_and_handler_in_pages
            operating::a_cancellation_from_another_mesh_ends_a_job_that_waits_or_runs
            operating::the_backlog_of_each_handler_shows
            nesting::a_job_may_wait_for_a_child_in_the_store_on_one_worker_and_under_a_cap
            nesting::many_jobs_that_wait_for_the_store_share_a_bounded_number_of_threads
            nesting::a_workflow_outlives_its_mesh_or_is_refused_by_name
            nesting::a_step_whose_input_has_failed_fails_with_it
            nesting::a_job_may_wait_for_a_workflow_during_a_stop
            nesting::async_jobs_outnumber_the_workers_and_finish_their_children_during_a_stop
            nesting::a_group_covers_the_children_of_its_jobs
            sharing::the_meshes_share_a_handlers_cap_and_its_waiting_jobs_hold_up_no_other
            sharing::the_meshes_share_a_handlers_rate
            sharing::a_register_is_written_only_after_its_latest_revision
            sharing::one_mesh_leads_at_a_time_and_fences_off_the_last
            sharing::each_slot_runs_once_across_a_change_of_leader
        }
    };
    (@each $attributes:tt $rig:expr; $($(#[$own:meta])? $topic:ident::$name:ident)*) => {
        $(suite::tests! { @one $attributes $rig; $(#[$own])? $topic::$name })*
    };
    (@one [$($attribute:tt)*] $rig:expr; $(#[$own:meta])? $topic:ident::$name:ident) => {
        #[test]
        $(#[$own])?
        $($attribute)*
        fn $name() {
            suite::$topic::$name(&$rig);
        }
    };
}
pub(crate) use tests;
