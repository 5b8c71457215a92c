//! The admin routes. Each claim is made of every store.

use std::collections::BTreeSet;
use std::thread;

use serde_json::{Value, json};

use crate::client::Reply;
use crate::cluster::Nats;
use crate::server::{ADMIN, ASYNC, FOR_EVER, Server, eventually};
use crate::support::Folder;

/// `mail` fails with its payload as its error output until the gate is open, and then echoes.
const HANDLERS: &str = r#"
[handlers.mail]
command = ["sh", "-c", "if [ -e open ]; then cat; else cat >&2; exit 3; fi"]
attempts = 2
retry_on_error = true
"#;

pub enum Store {
    Memory,
    File(Folder),
    Cluster(Nats),
}

impl Store {
    pub fn flags(&self) -> String {
        match self {
            Store::Memory => "--store memory".to_owned(),
            Store::File(folder) => format!("--store {}", folder.path("jobs.db").display()),
            Store::Cluster(nats) => format!("--nats {}", nats.url()),
        }
    }

    pub fn server(&self, config: &str) -> Server {
        Server::start(&format!("{} --workers 2", self.flags()), &format!("{HANDLERS}{config}"))
    }
}

/// Makes a test of each claim for each store that is named.
macro_rules! for_stores {
    ($($store:ident)*: $claims:tt) => { $(crate::admin::for_stores! { @store $store $claims })* };
    (@store memory $claims:tt) => { crate::admin::for_stores! { @tests memory [] Store::Memory, $claims } };
    (@store sqlite $claims:tt) => { crate::admin::for_stores! { @tests sqlite [] Store::File(Folder::new()), $claims } };
    (@store cluster $claims:tt) => {
        crate::admin::for_stores! { @tests cluster [#[ignore = "needs NATS_SERVER"]] Store::Cluster(Nats::start()), $claims }
    };
    (@tests $module:ident $attributes:tt $store:expr, { $($claim:ident)* }) => {
        mod $module {
            use super::*;
            $(crate::admin::for_stores! { @test $attributes $store, $claim })*
        }
    };
    (@test [$($attribute:tt)*] $store:expr, $claim:ident) => {
        #[test]
        $($attribute)*
        fn $claim() {
            super::$claim(&$store);
        }
    };
}
pub(crate) use for_stores;

for_stores!(memory sqlite cluster: {
    a_failed_job_is_found_read_and_retried_once
    the_failure_of_a_request_that_waited_is_kept_too
    jobs_are_listed_in_pages_and_cancelled_by_id_or_filter
    failures_are_grouped_and_a_group_is_retried
    a_paused_handler_accepts_jobs_and_starts_none
    a_schedule_shows_its_runs_and_can_be_run_now
    a_bad_request_is_told_its_cause
    job_data_needs_the_admin_token
    a_job_takes_a_delay_and_a_priority
});

impl Server {
    #[track_caller]
    pub fn admin(&self, line: &str) -> Reply {
        self.ask(&line.replacen(' ', " /admin", 1), &[ADMIN], "")
    }

    /// The jobs of all pages, once they are so many.
    #[track_caller]
    pub fn listed(&self, query: &str, count: usize) -> Vec<Value> {
        eventually(|| {
            let (mut jobs, mut after) = (Vec::new(), Some(String::new()));
            while let Some(next) = after {
                let page = self.admin(&format!("GET /jobs?{query}&after={next}")).json(200);
                jobs.extend(page["jobs"].as_array().unwrap().iter().cloned());
                after = page["next"].as_str().map(str::to_owned);
            }
            Some(jobs).filter(|jobs| jobs.len() == count)
        })
    }

    #[track_caller]
    pub fn once(&self, id: &str, state: &str) -> Value {
        eventually(|| Some(self.admin(&format!("GET /jobs/{id}")).json(200)).filter(|job| job["state"] == state))
    }
}

pub fn id_of(job: &Value) -> String {
    job["id"].as_str().unwrap().to_owned()
}

fn a_failed_job_is_found_read_and_retried_once(store: &Store) {
    let server = store.server("");
    server.collect(&server.ticket("mail", "<b>letter</b>")).problem(422, "failed");
    let id = id_of(&server.listed("state=failed&handler=mail", 1)[0]);
    let (job, error) = (server.once(&id, "failed"), "the command exited with status 3\n<b>letter</b>");
    assert_eq!([&job["payload"], &job["error"], &job["attempts"]], [&json!("<b>letter</b>"), &json!(error), &json!(2)]);
    let attempts: Vec<_> =
        job["errors"].as_array().unwrap().iter().map(|it| json!([it["attempt"], it["error"]])).collect();
    assert_eq!(attempts, [json!([1, error]), json!([2, error])]);
    let payload = server.admin(&format!("GET /jobs/{id}/payload"));
    assert_eq!((payload.text(200), payload.header("x-content-type-options")), ("<b>letter</b>", "nosniff"));

    server.open_gate();
    let click = || id_of(&server.admin(&format!("POST /jobs/{id}/retry")).json(201));
    let clicks = thread::scope(|scope| [(); 8].map(|()| scope.spawn(click)).map(|click| click.join().unwrap()));
    let again = &clicks[0];
    assert_eq!(BTreeSet::from_iter(&clicks).len(), 1);
    assert_eq!(server.once(again, "succeeded")["retry_of"], id);
    assert_eq!((&click(), &server.listed("state=failed", 1)[0]["retried_as"]), (again, &json!(again)));
    server.listed("", 2);
    server.admin(&format!("POST /jobs/{again}/retry")).problem(409, "cannot_retry");
    server.admin(&format!("GET /jobs/{again}/payload")).problem(404, "no_payload");
}

fn the_failure_of_a_request_that_waited_is_kept_too(store: &Store) {
    let server = store.server("");
    server.ask("POST /jobs/mail", &[], b"\xff\x00").problem(422, "failed");
    let id = id_of(&server.listed("state=failed", 1)[0]);
    let job = server.once(&id, "failed");
    assert_eq!([&job["payload"], &job["payload_hex"], &job["attempts"]], [&json!(null), &json!("ff00"), &json!(2)]);
    assert_eq!(server.admin(&format!("GET /jobs/{id}/payload")).body, b"\xff\x00");
    server.open_gate();
    server.once(&id_of(&server.admin(&format!("POST /jobs/{id}/retry")).json(201)), "succeeded");
}

fn jobs_are_listed_in_pages_and_cancelled_by_id_or_filter(store: &Store) {
    let server = store.server("");
    let running = server.ticket("sleep", FOR_EVER);
    let id = id_of(&server.listed("state=running", 1)[0]);
    for handler in ["echo", "mail", "echo", "echo", "echo", "echo"] {
        server.ask(&format!("POST /jobs/{handler}?delay=1h"), &[ASYNC], "").text(202);
    }
    let scheduled = server.listed("state=scheduled&handler=echo&limit=2", 5);
    assert_eq!(scheduled.iter().map(id_of).collect::<BTreeSet<_>>().len(), 5);
    assert!(scheduled.iter().rev().map(|job| job["accepted"].as_str().unwrap()).is_sorted());
    assert!(scheduled[0]["due"].as_str() > scheduled[0]["accepted"].as_str());

    assert!(
        server.ask("POST /admin/jobs/cancel", &[ADMIN], "handler=echo").problem(400, "bad_request").contains("query")
    );
    assert_eq!(server.admin("POST /jobs/cancel?handler=echo").json(200), json!({ "cancelled": 5 }));
    assert_eq!(server.listed("state=scheduled", 1)[0]["handler"], "mail");
    server.admin(&format!("DELETE /jobs/{id}")).text(204);
    server.collect(&running).problem(409, "cancelled");
    server.admin(&format!("DELETE /jobs/{id}")).problem(409, "finished");
    assert!(server.listed("state=failed", 6).iter().all(|job| job["error_kind"] == "cancelled"));
}

fn failures_are_grouped_and_a_group_is_retried(store: &Store) {
    let server = store.server("");
    for payload in ["user 1", "user 22", "full", "user 333"] {
        server.collect(&server.ticket("mail", payload)).problem(422, "failed");
    }
    let groups = || {
        let all = server.admin("GET /failures").json(200);
        assert_eq!((&all["total"], &all["complete"]), (&json!(4), &json!(true)));
        all["groups"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["error"], it["count"], it["retried"]]))
            .collect::<Value>()
    };
    let [users, full] = ["user #", "full"].map(|end| format!("the command exited with status 3 … {end}"));
    assert_eq!(groups(), json!([[users, 3, 0], [full, 1, 0]]));
    let query: String = users.bytes().map(|byte| format!("%{byte:02x}")).collect();
    server.listed(&format!("error={query}&limit=2"), 3);

    server.open_gate();
    let retry = || server.admin(&format!("POST /jobs/retry?handler=mail&error={query}")).json(200);
    assert_eq!([retry(), retry()], [json!({ "retried": 3, "skipped": 0 }), json!({ "retried": 0, "skipped": 3 })]);
    server.listed("state=succeeded", 3);
    assert_eq!(groups(), json!([[full, 1, 0], [users, 3, 3]]));
    let figures = &server.until(|mesh| mesh["by_handler"]["mail"]["succeeded"] == 3)["by_handler"]["mail"];
    assert_eq!(figures["failed"], 4, "{figures}");
    assert!(figures["mean_latency"].as_f64() > Some(0.0), "{figures}");
    eventually(|| {
        let rates = server.get("/dashboard/activity").json(200)["handlers"].take();
        (rates["mail"]["failed"].as_f64() > Some(0.0) && rates["echo"]["failed"] == 0.0).then_some(())
    });
}

fn a_paused_handler_accepts_jobs_and_starts_none(store: &Store) {
    let server = store.server("");
    server.admin("POST /handlers/echo/pause").text(204);
    let tickets = ["a", "b", "c"].map(|payload| server.ticket("echo", payload));
    let mut waiting = server.begin("POST /jobs/echo", &[], "d");
    // They hold no worker.
    server.collect(&server.ticket("sleep", "1")).text(200);
    let is_held = |echo: &Value| echo["backlog"] == 4 && echo["oldest_age"].as_f64() > Some(0.0);
    let echo = server.until(|mesh| is_held(&mesh["by_handler"]["echo"]))["by_handler"]["echo"].take();
    assert_eq!((&echo["paused"], &echo["succeeded"]), (&json!(true), &json!(0)));
    let metrics = server.get("/metrics").text(200).to_owned();
    assert!(metrics.contains("rootmesh_paused{handler=\"echo\"} 1\n"));
    assert!(metrics.contains("rootmesh_oldest_job_age_seconds{handler=\"sleep\"} 0\n"));
    assert!(!metrics.contains("rootmesh_oldest_job_age_seconds{handler=\"echo\"} 0\n"));

    server.admin("POST /handlers/echo/resume").text(204);
    assert_eq!(tickets.map(|ticket| server.collect(&ticket).text(200).to_owned()), ["a", "b", "c"]);
    assert_eq!(waiting.reply().text(200), "d");
    server.until(|mesh| mesh["by_handler"]["echo"]["oldest_age"].is_null());
}

fn a_schedule_shows_its_runs_and_can_be_run_now(store: &Store) {
    let server =
        store.server("schedule = { cron = '0 0 29 2 *', payload = 'leap' }\n[handlers.echo]\nschedule.every = '50ms'");
    let schedules = || server.admin("GET /schedules").json(200)["schedules"].take();
    let of =
        |handler: &str| schedules().as_array().unwrap().iter().find(|it| it["handler"] == handler).unwrap().clone();
    let often = eventually(|| Some(of("echo")).filter(|often| often["last"].is_string()));
    assert!(often["last"].as_str() < often["next"].as_str(), "{often}");
    assert_eq!(often["times"], "every 50ms", "{often}");
    let rare = of("mail");
    assert!(rare["last"].is_null(), "{rare}");
    assert!(rare["next"].as_str().unwrap().ends_with("-02-29T00:00:00.000Z"), "{rare}");

    let line = format!("POST /admin/schedules/{}/run", id_of(&rare));
    let [job, repeat] = [(); 2].map(|()| id_of(&server.ask(&line, &[ADMIN, "Idempotency-Key: click"], "").json(201)));
    assert_eq!((&server.once(&job, "failed")["payload"], &repeat), (&json!("leap"), &job));
}

fn a_bad_request_is_told_its_cause(store: &Store) {
    let server = store.server("");
    for (line, status, code, cause) in [
        ("GET /jobs?state=dead", 400, "bad_request", "waiting, scheduled"),
        ("GET /jobs?stat=failed", 400, "bad_request", "\"stat\""),
        ("GET /jobs?state=failed&state=running", 400, "bad_request", "twice"),
        ("GET /jobs?limit=0", 400, "bad_request", "limit"),
        ("GET /jobs?limit=many", 400, "bad_request", "limit"),
        ("GET /jobs?after=x", 400, "bad_request", "`next`"),
        ("GET /jobs?state=running&error=x", 400, "bad_request", "only failed"),
        ("GET /jobs/seven", 400, "bad_request", "\"seven\""),
        ("GET /jobs/777", 404, "unknown_job", "777"),
        ("GET /jobs/18446744073709551615/payload", 404, "unknown_job", "18446744073709551615"),
        ("DELETE /jobs/777", 404, "unknown_job", "777"),
        ("POST /jobs/777/retry", 404, "unknown_job", "777"),
        ("POST /jobs/retry?state=running", 400, "bad_request", "failed jobs only"),
        ("POST /jobs/cancel?state=failed", 400, "bad_request", "can be cancelled"),
        ("POST /jobs/cancel?handlr=echo", 400, "bad_request", "\"handlr\""),
        // A blank that was meant to be a name must not select every job.
        ("POST /jobs/cancel?handler=", 400, "bad_request", "empty"),
        ("POST /handlers/male/pause", 404, "unknown_handler", "\"mail\""),
        ("POST /schedules/mail/run", 400, "bad_request", "/admin/schedules"),
        ("POST /schedules/0/run", 404, "unknown_schedule", "has 0"),
    ] {
        let detail = server.admin(line).problem(status, code);
        assert!(detail.contains(cause), "{line}: {detail}");
    }
}

fn job_data_needs_the_admin_token(store: &Store) {
    let server = Server::start_with(&store.flags(), HANDLERS, |command| command.env("ROOTMESH_JOB_TOKEN", "jobs"));
    server.ask("POST /jobs/mail", &[ADMIN, "Idempotency-Key: secret"], "secret").problem(422, "failed");
    let (id, description) = (id_of(&server.listed("state=failed", 1)[0]), server.get("/openapi.json").json(200));
    let paths = description["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/admin/"));
    let methods = paths.flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |method| (method, path)));
    let lines = methods.filter(|(method, _)| *method != "parameters").map(|(method, path)| {
        format!("{} {}", method.to_uppercase(), path.replace("{id}", &id).replace("{name}", "mail"))
    });
    let refusals =
        lines.map(|line| server.ask(&line, &["Authorization: Bearer jobs"], "").problem(401, "unauthorized"));
    assert_eq!(refusals.count(), 12);
    assert_eq!(server.admin("GET /jobs").header("cache-control"), "no-store");
    for open in ["/mesh", "/metrics", "/dashboard/activity"] {
        assert!(!server.get(open).text(200).contains("secret"), "{open}");
    }
}

fn a_job_takes_a_delay_and_a_priority(store: &Store) {
    let server = store.server("");
    let accepted = server.ask("POST /jobs/echo?delay=90s", &[ASYNC], "");
    let headers = ["retry-after", "preference-applied", "vary", "cache-control"];
    assert_eq!(headers.map(|name| accepted.header(name)), ["90", "respond-async", "prefer", "no-store"]);
    server.once(accepted.json(202)["job"].as_str().unwrap(), "scheduled");
    let pending = server.get(accepted.header("location"));
    assert_eq!((pending.status, headers.map(|name| pending.header(name))), (202, ["1", "", "prefer", "no-store"]));
    assert_eq!(server.get("/tickets/none").header("cache-control"), "no-store");

    let urgent = server.ask("POST /jobs/mail?priority=high", &[ASYNC], "");
    if let Store::Cluster(_) = store {
        assert!(urgent.problem(400, "unsupported").contains("priority"));
    } else {
        let id = id_of(&server.listed("state=failed", 1)[0]);
        assert_eq!(server.once(&id, "failed")["options"]["priority"], "high");
    }
    for (query, cause) in [
        ("dealy=1s", "delay, priority"),
        ("delay=5", "30s"),
        ("delay=101y", "100 years"),
        ("priority=1", "low, normal"),
    ] {
        let detail = server.ask(&format!("POST /jobs/echo?{query}"), &[], "").problem(400, "bad_request");
        assert!(detail.contains(cause), "{query}: {detail}");
    }
}
